#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "perfdata/format.h"
#include "perfdata/write/rewrite.h"
#include "recordings.h"
#include "render/describe.h"

/* What a reader must find after each write, as it would after a SIGKILL at that point. */
static struct {
	bool on;
	uint64_t samples, checks;
} watch;

static void assert_unfinished_with(uint64_t least, uint64_t most)
{
	AUTO(reader_close) struct reader *reader = NULL;
	struct error *error;

	assert_ok(reader_open("out", NULL, &reader));
	uint64_t count = read_counting(reader, &error);
	assert_in_range(count, least, most);
	assert_ok(error);
	assert_true(reader->unfinished);
	assert_string_equal(reader->source.recording->events.items[1]->name, "second");
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
	ssize_t written = syscall(SYS_pwrite64, fd, data, size, offset);

	if (watch.on) {
		assert_unfinished_with(watch.samples, UINT32_MAX);
		watch.checks++;
	}
	return written;
}

static void describe(struct recording *recording)
{
	add_event(recording, "first", 1)->group_name = "pair";
	add_event(recording, "second", 2)->leader = 0;
	recording->hostname = "host";
	recording->machine = "aarch64";
	recording->cpus_available = recording->cpus_online = 2;
	recording->clock = (struct recorded_clock){ 1, 1, 5000, 70 };
	recording->tracing_data = (struct bytes){ (const uint8_t *)"formats", 8 };
	recording->extras.present = true;
	assert_ok(vector_push(&recording->cpus, (struct recorded_cpu){ 0, 0, 4 }));
	assert_ok(vector_push(&recording->cpus, (struct recorded_cpu){ 1, 2, 3 }));
	assert_ok(vector_push(&recording->pmus, (struct recorded_pmu){ 9, "msr" }));
	assert_ok(vector_push(&recording->command_line, "tacho"));
}

static void add_ending(struct recording *recording, size_t names_size)
{
	uint8_t *names = arena_allocate(&recording->arena, 1, names_size);

	names[names_size - 1] = 7;
	recording->extras.names = (struct bytes){ names, names_size };
	notes_add(&recording->extras.notes, "a fix", "100%% a note");
	assert_ok(vector_push(&recording->extras.commands,
			      (struct recorded_command){ 7, 8, "cc -c" }));
	assert_ok(
		vector_push(&recording->build_ids,
			    (struct recorded_build_id){ "/bin/ls", build_id_from("\xab", 1), 2 }));
}

static void assert_described(const struct recording *read, size_t names_size)
{
	assert_int_equal(read->events.count, 2);
	assert_string_equal(read->events.items[0]->group_name, "pair");
	assert_int_equal(read->events.items[1]->leader, 0);
	assert_int_equal(read->arch, ARCH_ARM64);
	assert_int_equal(read->cpus.items[1].die, 2);
	assert_int_equal(read->clock.time, 70);
	assert_string_equal(read->pmus.items[0].name, "msr");
	assert_string_equal(read->tracing_data.data, "formats");
	assert_int_equal(read->build_ids.count, 1);
	assert_string_equal(build_id_format(&read->build_ids.items[0].id).text, "ab");
	assert_int_equal(read->extras.names.size, names_size);
	assert_int_equal(read->extras.names.data[names_size - 1], 7);
	assert_string_equal(read->extras.commands.items[0].text, "cc -c");
	assert_string_equal(read->extras.notes.list.items[0].message, "100% a note");
}

/* Pipe form goes to "out" too, by way of standard output. */
static struct writer *open_writer(const struct recording *recording, bool as_pipe, int compression)
{
	struct writer_options options = { as_pipe ? "-" : "out", compression };
	AUTO_CLOSE int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	AUTO_CLOSE int file =
		as_pipe ? open("out", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
	struct writer *writer;

	if (as_pipe)
		dup2(file, STDOUT_FILENO);
	struct error *error = writer_open(&options, recording, &writer);
	dup2(saved, STDOUT_FILENO);
	assert_ok(error);
	return writer;
}

static struct error *write_sample(struct writer *writer, uint64_t id, uint64_t ip, size_t depth)
{
	AUTO_OUTPUT struct output record = { 0 };

	add_sample(&record, id, ip + 1, ip, depth);
	return writer_add(writer, (const void *)record.data);
}

TEST(every_form_survives_a_round_trip)
{
	enum { SAMPLES = 1500, NAMES = 300001, MANY_IDS = 9000 };

	for (uint64_t variant = 0, seed = 4; variant < 4; variant++) {
		AUTO_RECORDING struct recording recording = { 0 };
		AUTO(writer_close)
		struct writer *writer = open_writer(&recording, variant & 1, variant & 2);
		AUTO(reader_close) struct reader *reader = NULL;
		struct error *error;

		describe(&recording);
		assert_ok(writer_start(writer));
		for (uint64_t i = 0; i < SAMPLES; i++) {
			for (uint64_t id = 3; i == SAMPLES / 2 && id <= MANY_IDS; id++)
				assert_ok(recording_add_id(&recording, recording.events.items[1],
							   id));
			assert_ok(write_sample(writer, i < SAMPLES / 2 ? 1 : MANY_IDS, i,
					       random_below(&seed, i % 20 ? 50 : 8000)));
			if (random_below(&seed, 99) == 0)
				assert_ok(writer_end_round(writer));
			if (random_below(&seed, 400) == 0)
				assert_ok(writer_checkpoint(writer));
		}
		add_ending(&recording, NAMES);
		assert_ok(writer_finish(writer));
		assert_ok(reader_open("out", NULL, &reader));
		assert_described(reader->source.recording, NAMES);
		assert_int_equal(read_counting(reader, &error), SAMPLES);
		assert_ok(error);
		assert_described(reader->source.recording, NAMES);
		assert_int_equal(reader->counts.by_event.items[1].samples, SAMPLES / 2);
		assert_false(reader->unfinished);
	}
}

TEST(the_file_is_whole_after_every_write)
{
	for (int compression = 0; compression < 2; compression++) {
		AUTO_RECORDING struct recording recording = { 0 };
		AUTO(writer_close)
		struct writer *writer = open_writer(&recording, false, compression);
		uint64_t seed = 5;

		describe(&recording);
		assert_ok(writer_start(writer));
		watch.on = true;
		for (watch.samples = 0; watch.samples < 60; watch.samples++) {
			uint64_t id = watch.samples < 30 ? 1 : watch.samples;

			assert_ok(recording_add_id(&recording, recording.events.items[0], id));
			assert_ok(write_sample(writer, id, watch.samples,
					       random_below(&seed, id % 4 ? 20 : 600)));
			assert_ok(writer_checkpoint(writer));
		}
		watch.on = false;
		assert_unfinished_with(60, 60);
	}
	assert_true(watch.checks > 400);
}

TEST(a_pipe_that_was_not_ended_is_unfinished)
{
	AUTO_RECORDING struct recording recording = { 0 };
	AUTO(writer_close) struct writer *writer = open_writer(&recording, true, 0);

	describe(&recording);
	assert_ok(write_sample(writer, 1, 0, 1));
	assert_ok(writer_start(writer));
	assert_unfinished_with(1, 1);
}

TEST(a_full_disk_gives_one_error_and_keeps_what_fits)
{
	for (int compression = 0; compression < 2; compression++) {
		AUTO_RECORDING struct recording recording = { 0 };
		AUTO(writer_close)
		struct writer *writer = open_writer(&recording, false, compression);
		struct error *error = NULL;
		struct rlimit usual;

		describe(&recording);
		assert_ok(writer_start(writer));
		signal(SIGXFSZ, SIG_IGN);
		getrlimit(RLIMIT_FSIZE, &usual);
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 700000, usual.rlim_max });
		for (uint64_t i = 0; !error && i < 9999; i++)
			error = write_sample(writer, 1, i, 118);
		setrlimit(RLIMIT_FSIZE, &usual);
		assert_fails(error, ERROR_FAILED, "cannot write 'out'");
		assert_ok(writer_finish(writer));
		assert_unfinished_with(compression ? 500 : 680, 750);
	}
}

static void assert_holds(const char *path, const char *expected)
{
	char text[16];

	assert_true(file_read_line(text, sizeof(text), "%s", path));
	assert_memory_equal(text, expected, strlen(expected));
}

TEST(the_previous_file_moves_only_at_the_start)
{
	AUTO_RECORDING struct recording recording = { 0 };
	struct stat status;

	describe(&recording);
	save("out", "previous", 8);
	save("out.old", "older", 5);
	writer_close(open_writer(&recording, false, 0));
	assert_holds("out", "previous");
	assert_holds("out.old", "older");
	AUTO(writer_close) struct writer *writer = open_writer(&recording, false, 0);
	assert_ok(writer_start(writer));
	assert_holds("out.old", "previous");
	assert_int_equal(stat("out", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	/* No draft is left, or the folder could not be removed. */
	assert_int_equal(unlink("out") || unlink("out.old") || rmdir(*state) || mkdir(*state, 0700),
			 0);
}

TEST(a_link_that_another_user_planted_is_not_followed)
{
	AUTO_RECORDING struct recording recording = { 0 };

	describe(&recording);
	save("victim", "precious", 8);
	struct writer *writer = open_writer(&recording, false, 0);
	assert_int_equal(symlink("victim", "out"), 0);
	assert_ok(writer_finish(writer));
	writer_close(writer);
	assert_holds("victim", "precious");
	assert_int_equal(symlink("victim", "planted") || symlink("planted", "own"), 0);
	recording_free(&recording);
	if (lchown("planted", 65534, 65534) != 0 || geteuid() == 65534)
		skip();
	assert_fails(writer_open(&(struct writer_options){ "own" }, &recording, &writer),
		     ERROR_PERMISSION, "another user");
}

TEST(a_folder_that_is_swapped_for_a_link_is_not_followed)
{
	AUTO_RECORDING struct recording recording = { 0 };
	AUTO(writer_close) struct writer *writer = NULL;

	describe(&recording);
	save("out", "precious", 8);
	assert_int_equal(mkdir("folder", 0700), 0);
	assert_ok(writer_open(&(struct writer_options){ "folder/out" }, &recording, &writer));
	assert_int_equal(rename("folder", "moved") || symlink(".", "folder"), 0);
	assert_fails(writer_finish(writer), ERROR_FAILED, "was moved");
	assert_holds("out", "precious");
	assert_int_equal(unlink("moved/out") || rmdir("moved"), 0);
}

enum { SMALL_SAMPLES = 12, SMALL_SAMPLE_SIZE = 80 };

static struct output small_file(bool as_pipe, int compression)
{
	AUTO_RECORDING struct recording recording = { 0 };
	AUTO(writer_close) struct writer *writer = open_writer(&recording, as_pipe, compression);
	struct output bytes = { 0 };

	describe(&recording);
	add_ending(&recording, 5);
	for (uint64_t i = 0; i < SMALL_SAMPLES; i++)
		assert_ok(write_sample(writer, 1 + i % 2, i, 3));
	assert_ok(writer_finish(writer));
	assert_ok(file_read("out", SIZE_MAX / 2, &bytes));
	return bytes;
}

TEST(a_file_cut_anywhere_gives_its_whole_records_and_an_error)
{
	AUTO_OUTPUT struct output bytes = small_file(false, 0);
	uint64_t data = ((const struct file_header *)bytes.data)->data.offset;

	for (size_t size = bytes.size; size--;) {
		AUTO(reader_close) struct reader *reader = NULL;

		assert_int_equal(truncate("out", (off_t)size), 0);
		struct error *error = reader_open("out", NULL, &reader);
		assert_int_equal(error != NULL, size < data);
		if (!error)
			assert_int_equal(read_counting(reader, &error),
					 MIN((size - data) / SMALL_SAMPLE_SIZE, SMALL_SAMPLES));
		assert_fails(error, ERROR_DAMAGED, size ? "offset" : "empty");
	}
}

TEST(a_mutated_file_is_read_or_called_damaged)
{
	uint64_t seed = 6, damaged = 0;

	for (int variant = 0; variant < 4; variant++) {
		AUTO_OUTPUT struct output bytes = small_file(variant & 1, variant & 2);

		for (int round = 0; round < 500; round++) {
			AUTO(reader_close) struct reader *reader = NULL;
			AUTO_OUTPUT struct output mutant = { 0 };

			output_bytes(&mutant, bytes.data, bytes.size);
			for (int i = 0; i < 4; i++)
				mutant.data[random_below(&seed, bytes.size)] =
					(char)random_next(&seed);
			save("mutant", mutant.data, mutant.size);
			AUTO(error_free) struct error *error = reader_open("mutant", NULL, &reader);
			if (!error) {
				error = reader_skim(reader);
				describe_header(reader, true, &mutant);
			}
			assert_true(!error || error->kind == ERROR_DAMAGED);
			damaged += error != NULL;
		}
	}
	assert_in_range(damaged, 100, 1900);
}

TEST(rewriting_replaces_stack_copies_and_drops_what_is_too_new)
{
	static const uint64_t words[] = { 5, 6, 7 };
	struct rewrite_options options = { .output.path = "out", .unwinds = true };
	AUTO_RECORDING struct recording recording = { 0 };
	AUTO(rewrite_close) struct rewrite *rewrite = NULL;
	AUTO(reader_close) struct reader *reader = NULL;
	AUTO_OUTPUT struct output record = { 0 };
	struct recorded_event *event = add_event(&recording, "deep", 1);
	struct sample sample = { .ip = 9, .stack = { (const uint8_t *)words, sizeof(words) } };
	struct source_record item;
	struct error *error;

	event->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	event->attr.config3 = event->attr.defer_callchain = 1;
	sample_encode(&sample, &event->attr, &record);
	assert_ok(rewrite_open(&recording, &options, &rewrite));
	assert_ok(rewrite_add(rewrite, (const void *)record.data, event, sample.stack));
	assert_ok(rewrite_finish(rewrite));
	assert_ok(reader_open("out", NULL, &reader));
	while (next_record(reader, &item, &error) && !item.event)
		continue;
	assert_int_equal(item.event->attr.size, ATTR_SIZE_PORTABLE);
	assert_int_equal(item.event->attr.flags, plain_attr.flags);
	assert_true(sample_decode(item.record, &item.event->attr, &sample));
	assert_int_equal(sample.stack.size, 0);
	assert_memory_equal(sample.chain, words, sizeof(words));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		folder_test(every_form_survives_a_round_trip),
		folder_test(the_file_is_whole_after_every_write),
		folder_test(a_pipe_that_was_not_ended_is_unfinished),
		folder_test(a_full_disk_gives_one_error_and_keeps_what_fits),
		folder_test(the_previous_file_moves_only_at_the_start),
		folder_test(a_link_that_another_user_planted_is_not_followed),
		folder_test(a_folder_that_is_swapped_for_a_link_is_not_followed),
		folder_test(a_file_cut_anywhere_gives_its_whole_records_and_an_error),
		folder_test(a_mutated_file_is_read_or_called_damaged),
		folder_test(rewriting_replaces_stack_copies_and_drops_what_is_too_new),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
