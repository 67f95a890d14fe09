/* A live session on records that the test lays out: its off-CPU stage, and its generations. */
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "session/stages/off_cpu.h"
#include "unit.h"
#include "wire/encode.h"

enum { IN = 0, OUT = PERF_RECORD_MISC_SWITCH_OUT, CLOCK = 0, SWITCHES = 1 };

/* No process has these ids, so nothing is found in /proc. */
enum { SERVER = 0x7000001, WORKER, COMPILER };

struct fixture {
	struct source source;
	struct recording recording;
	struct session *session;
	struct output record;
	struct source_record next;
	uint64_t blocked[4]; /* by ip */
};

static struct error *record_give(struct source *source, struct source_record *records,
				 UNUSED size_t capacity, size_t *count)
{
	struct fixture *fixture = CONTAINER_OF(source, struct fixture, source);

	records[0] = fixture->next;
	*count = TAKE(fixture->next.record) != NULL;
	return NULL;
}

static void record_release(UNUSED struct source *source, UNUSED size_t count)
{
}

static const struct event_attr attr = {
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	.sample_id_all = true,
};

static void fixture_open(struct fixture *fixture, uint64_t threshold)
{
	struct recorded_event *event, *runnable;

	*fixture = (struct fixture){ { &fixture->recording, .live = true, .read = record_give,
				       .release = record_release } };
	assert_ok(recording_add_event(&fixture->recording, &attr, "cpu-clock", &event));
	assert_ok(recording_add_event(&fixture->recording, &attr, "offcpu-time", &event));
	assert_ok(recording_add_id(&fixture->recording, event, 2));
	assert_ok(recording_add_event(&fixture->recording, &attr, "runnable-time", &runnable));
	assert_ok(recording_add_id(&fixture->recording, runnable, 3));
	assert_ok(session_open(&fixture->source, &(struct session_options){ .threads = 1 },
			       &fixture->session));
	assert_ok(off_cpu_add_stage(
		fixture->session,
		&(struct off_cpu_options){ event, runnable, .threshold = threshold }));
}

static void fixture_close(struct fixture *fixture)
{
	session_close(fixture->session);
	recording_free(&fixture->recording);
	output_free(&fixture->record);
}

/* Runs the record that has just been encoded through the session. */
static void feed(struct fixture *fixture, uint32_t event, uint64_t time)
{
	const struct item *item;

	fixture->next = (struct source_record){ (const struct record *)fixture->record.data,
						fixture->recording.events.items[event], time };
	do {
		assert_ok(session_next(fixture->session, &item));
		if (item->kind != ITEM_SAMPLE || item->event->index != SWITCHES)
			continue;
		assert_ptr_equal(item->location,
				 fixture->session->locations.items[item->location->id]);
		assert_ptr_equal(item->task, fixture->session->tasks.items[item->task->id]);
		fixture->blocked[item->sample->ip == IP_UNCAUGHT ? 0 : item->sample->ip] +=
			item->period;
	} while (item->kind != ITEM_WAIT);
	fixture->record.size = 0;
}

static void sample_at(struct fixture *fixture, uint32_t event, struct sample_id who, uint64_t ip)
{
	assert_true(sample_encode(&(struct sample){ who, PERF_RECORD_MISC_USER, ip }, &attr,
				  &fixture->record));
	feed(fixture, event, who.time);
}

static void bare_at(struct fixture *fixture, uint32_t type, uint16_t misc, struct sample_id who)
{
	size_t start = record_begin(type, misc, &fixture->record);

	sample_id_encode(&who, &attr, &fixture->record);
	record_end(start, &fixture->record);
	feed(fixture, SWITCHES, who.time);
}

static void switch_at(struct fixture *fixture, int32_t tid, uint64_t time, uint16_t misc,
		      uint64_t ip)
{
	struct sample_id who = { tid ? SERVER : 0, tid, time };

	if (ip)
		sample_at(fixture, SWITCHES, who, ip);
	bare_at(fixture, PERF_RECORD_SWITCH, misc, who);
}

static void mark_at(struct fixture *fixture, uint32_t type, uint64_t time)
{
	bare_at(fixture, type, 0, (struct sample_id){ .time = time });
}

static void exit_at(struct fixture *fixture, int32_t pid, int32_t tid, uint64_t time)
{
	task_record_encode(&(struct task_record){ .pid = pid, .tid = tid }, PERF_RECORD_EXIT, 0,
			   &attr, NULL, &fixture->record);
	feed(fixture, CLOCK, time);
}

static void rotate(struct fixture *fixture)
{
	struct session *old = fixture->session;

	assert_ok(session_rotate(old, &fixture->session));
	session_close(old);
}

TEST(blocked_time_goes_to_the_stack_at_the_switch)
{
	CLEANUP(fixture_close) struct fixture fixture;

	fixture_open(&fixture, 0);
	switch_at(&fixture, SERVER, 100, OUT, 1);
	switch_at(&fixture, SERVER, 130, IN, 0);
	switch_at(&fixture, SERVER, 200, OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 2);
	switch_at(&fixture, SERVER, 250, IN, 0);
	/* This wait's sample was lost: it must not take the stack of an earlier one. */
	switch_at(&fixture, SERVER, 300, OUT, 0);
	switch_at(&fixture, SERVER, 307, IN, 0);
	switch_at(&fixture, SERVER, 400, OUT, 3);
	/* Neither the idle task nor one that has exited is waiting for anything. */
	switch_at(&fixture, 0, 400, OUT, 2);
	exit_at(&fixture, SERVER, WORKER, 400);
	switch_at(&fixture, WORKER, 400, OUT, 2);
	mark_at(&fixture, SOURCE_RECORD_FLUSH, 450);
	mark_at(&fixture, SOURCE_RECORD_PAUSE, 500);
	switch_at(&fixture, SERVER, 900, IN, 0);
	/* Nor is one that woke after /proc showed it asleep, or one that is seen running. */
	switch_at(&fixture, SERVER, 890, OUT | SOURCE_MISC_ASLEEP, 0);
	mark_at(&fixture, SOURCE_RECORD_FLUSH, 950);
	switch_at(&fixture, SERVER, 1000, OUT, 2);
	sample_at(&fixture, CLOCK, (struct sample_id){ SERVER, SERVER, 1100 }, 1);
	mark_at(&fixture, SOURCE_RECORD_PAUSE, 2000);
	assert_memory_equal(fixture.blocked, ((uint64_t[]){ 7, 30, 0, 100 }),
			    sizeof(fixture.blocked));
}

TEST(waits_and_their_sums_outlast_a_generation)
{
	CLEANUP(fixture_close) struct fixture fixture;

	fixture_open(&fixture, 50);
	switch_at(&fixture, SERVER, 100, OUT, 1);
	switch_at(&fixture, SERVER, 110, IN, 0);
	switch_at(&fixture, SERVER, 200, OUT, 2);
	rotate(&fixture);
	switch_at(&fixture, SERVER, 300, IN, 0);
	switch_at(&fixture, SERVER, 400, OUT, 1);
	switch_at(&fixture, SERVER, 420, IN, 0);
	assert_memory_equal(fixture.blocked, ((uint64_t[]){ 0, 0, 100, 0 }),
			    sizeof(fixture.blocked));
	rotate(&fixture);
	mark_at(&fixture, SOURCE_RECORD_FLUSH, 500);
	assert_int_equal(fixture.blocked[1], 30);
}

static void program_start(struct fixture *fixture, int32_t pid, const char *path)
{
	comm_record_encode(&(struct comm_record){ pid, pid, true, path + 1 }, &attr, NULL,
			   &fixture->record);
	feed(fixture, CLOCK, 1);
	mmap2_record_encode(&(struct mmap_record){ pid, pid, .size = 4096, .protection = PROT_EXEC,
						   .path = path },
			    PERF_RECORD_MISC_USER, &attr, NULL, &fixture->record);
	feed(fixture, CLOCK, 2);
}

TEST(a_generation_knows_only_the_living)
{
	CLEANUP(fixture_close) struct fixture fixture;
	AUTO_OUTPUT struct output records = { 0 };

	fixture_open(&fixture, 0);
	program_start(&fixture, SERVER, "/server");
	program_start(&fixture, COMPILER, "/compiler");
	sample_at(&fixture, CLOCK, (struct sample_id){ COMPILER, COMPILER, 3 }, 1);
	exit_at(&fixture, COMPILER, COMPILER, 4);
	/* The main thread's exit does not end its process. */
	sample_at(&fixture, CLOCK, (struct sample_id){ SERVER, WORKER, 5 }, 1);
	exit_at(&fixture, SERVER, SERVER, 6);
	mark_at(&fixture, SOURCE_RECORD_FLUSH, SECOND);
	rotate(&fixture);

	assert_int_equal(fixture.session->locations.count + fixture.session->tasks.count, 0);
	sample_at(&fixture, CLOCK, (struct sample_id){ SERVER, WORKER, 2 * SECOND }, 1);
	assert_string_equal(fixture.session->dsos.items[0]->path, "/server");
	assert_string_equal(fixture.session->tasks.items[0]->process_name, "server");
	assert_int_equal(fixture.session->quality.samples, 3);
	assert_ok(session_replay(fixture.session, &fixture.recording, &records));
	assert_non_null(memmem(records.data, records.size, "/server", 7));
	assert_null(memmem(records.data, records.size, "compiler", 8));
}

static bool is_service(UNUSED const void *context, const char *path)
{
	return text_after(path, "/system.slice") != NULL;
}

static void only_the_kept_cgroups_are_remembered(UNUSED void **state)
{
	static const char *const paths[] = { "/system.slice/a", "/job-1", "/system.slice/b" };
	CLEANUP(cgroups_free) struct cgroups cgroups = { 0 };

	for (size_t id = 0; id < COUNT_OF(paths); id++) {
		AUTO_OUTPUT struct output record = { 0 };
		size_t start = record_begin(PERF_RECORD_CGROUP, 0, &record);

		output_u64(&record, id);
		record_text_encode(paths[id], &record);
		record_end(start, &record);
		assert_ok(cgroups_add(&cgroups, (const struct record *)record.data));
	}
	assert_ok(cgroups_retain(&cgroups, is_service, NULL));
	assert_int_equal(cgroups.paths.entries.count, 2);
	assert_null(cgroups_find(&cgroups, 1));
	assert_string_equal(cgroups_find(&cgroups, 2), paths[2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocked_time_goes_to_the_stack_at_the_switch),
		cmocka_unit_test(waits_and_their_sums_outlast_a_generation),
		cmocka_unit_test(a_generation_knows_only_the_living),
		cmocka_unit_test(only_the_kept_cgroups_are_remembered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
