/* checks NAME: uses one part of the public library, and prints what test_library.py
 * checks. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../examples/check.h"

__attribute__((noinline)) static void fault(int times)
{
	volatile char *page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (times-- > 0) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
	munmap((void *)page, 1);
}

static void show(const char *label, struct tacho_counters *counters)
{
	const struct tacho_reading *reading;

	check(tacho_counters_read(counters));
	printf("%s", label);
	for (size_t i = 0; (reading = tacho_counters_get(counters, i)); i++)
		printf(" %" PRId64, reading->counted ? (int64_t)reading->value : -1);
	putchar('\n');
}

static void show_error(const char *label, struct tacho_error *error)
{
	if (error)
		printf("%s %d %.*s | %s\n", label, tacho_error_cause(error),
		       (int)strcspn(tacho_error_message(error), "\n"), tacho_error_message(error),
		       tacho_error_hint(error));
	else
		printf("%s none\n", label);
	tacho_error_free(error);
}

static void switching(void)
{
	struct tacho_counters *counters;

	check(tacho_counters_open("page-faults,minor-faults,duration_time", NULL, &counters));
	fault(1000);
	show("opened", counters);
	check(tacho_counters_start(counters));
	fault(1000);
	check(tacho_counters_switch(counters, 1, false));
	fault(2000);
	check(tacho_counters_stop(counters));
	fault(4000);
	show("stopped", counters);
	check(tacho_counters_reset(counters));
	check(tacho_counters_switch(counters, 1, true));
	fault(5000);
	show("reset", counters);
	tacho_counters_close(counters);
}

static pthread_barrier_t barrier;

static void *fault_on_cue(void *unused)
{
	pthread_barrier_wait(&barrier);
	fault(3000);
	return unused;
}

static void scopes(void)
{
	struct tacho_counters_options options = { sizeof(options), TACHO_THIS_PROCESS };
	struct tacho_counters *process, *thread;
	pthread_t earlier, later;

	pthread_barrier_init(&barrier, NULL, 3);
	pthread_create(&earlier, NULL, fault_on_cue, NULL);
	check(tacho_counters_open("page-faults", &options, &process));
	check(tacho_counters_open("page-faults", NULL, &thread));
	check(tacho_counters_start(process));
	check(tacho_counters_start(thread));
	pthread_create(&later, NULL, fault_on_cue, NULL);
	fault_on_cue(NULL);
	pthread_join(earlier, NULL);
	pthread_join(later, NULL);
	show("process", process);
	show("thread", thread);
	tacho_counters_close(process);
	tacho_counters_close(thread);
}

static void *show_from_another_thread(void *counters)
{
	show("another", counters);
	return NULL;
}

static void handed_over(void)
{
	struct tacho_counters *counters;
	pthread_t other;

	check(tacho_counters_open("user_time", NULL, &counters));
	for (int round = 0; round < 2; round++) {
		check(tacho_counters_reset(counters));
		check(tacho_counters_start(counters));
		while (tacho_counters_get(counters, 0)->value < 30000000) {
			for (volatile int i = 0; i < 1000000; i++)
				continue;
			check(tacho_counters_read(counters));
		}
	}
	show("before", counters);
	pthread_create(&other, NULL, show_from_another_thread, counters);
	pthread_join(other, NULL);
	show("after", counters);
	tacho_counters_close(counters);
}

static void own_samples(void)
{
	struct tacho_sampler_options options = { sizeof(options), .flags = TACHO_STACKS,
						 .period = 1 };
	struct tacho_sampler *sampler;
	const struct tacho_sample *sample;
	int in_fault = 0, in_start = 0;

	check(tacho_sampler_open("page-faults:u", &options, &sampler));
	fault(10);
	check(tacho_sampler_stop(sampler));
	while (check(tacho_samples_next(tacho_sampler_samples(sampler), &sample)), sample) {
		for (size_t i = 0; i < sample->frame_count; i++) {
			const char *function = sample->frames[i]->function;

			in_fault += function && strcmp(function, "fault") == 0;
			in_start += function && strcmp(function, "profiler_start") == 0;
		}
	}
	printf("fault %d\nstart %d\n", in_fault, in_start);
	tacho_sampler_close(sampler);
}

static bool has_frame(const struct tacho_sample *sample, const char *function)
{
	for (size_t i = 0; i < sample->frame_count; i++)
		if (sample->frames[i]->function &&
		    strcmp(sample->frames[i]->function, function) == 0)
			return true;
	return false;
}

__attribute__((noinline)) static void nap(void)
{
	usleep(100000);
	fault(1);
}

static void off_cpu(void)
{
	struct tacho_sampler_options options = { sizeof(options),
						 .flags = TACHO_STACKS | TACHO_OFF_CPU };
	struct tacho_sampler *sampler;
	const struct tacho_sample *sample;
	uint64_t asleep = 0;

	check(tacho_sampler_open("cpu-clock", &options, &sampler));
	nap();
	check(tacho_sampler_stop(sampler));
	while (check(tacho_samples_next(tacho_sampler_samples(sampler), &sample)), sample)
		if (strcmp(sample->event, "offcpu-time") == 0 && has_frame(sample, "nap"))
			asleep += sample->period;
	printf("asleep %" PRIu64 "\n", asleep);
	tacho_sampler_close(sampler);
}

/* Samples a shell command, and counts the samples in functions named "first". */
static void forgetting(const char *command)
{
	struct tacho_sampler *sampler;
	const struct tacho_sample *sample;
	size_t named = 0, peak = 0;
	int cue[2];
	char byte;

	if (pipe2(cue, O_CLOEXEC) < 0)
		exit(1);
	pid_t child = fork();
	if (child == 0)
		_exit(read(cue[0], &byte, 1) != 1 || execlp("sh", "sh", "-c", command, NULL));
	struct tacho_sampler_options options = { sizeof(options), TACHO_PROCESS, child,
						 .flags = TACHO_FORGET, .period = 1 };
	check(tacho_sampler_open("page-faults:u", &options, &sampler));
	if (write(cue[1], "", 1) < 0)
		exit(1);
	struct tacho_samples *samples = tacho_sampler_samples(sampler);
	while (!tacho_samples_ended(samples)) {
		poll(&(struct pollfd){ tacho_sampler_descriptor(sampler), POLLIN }, 1, -1);
		while (check(tacho_samples_next(samples, &sample)), sample)
			named += has_frame(sample, "first");
		struct mallinfo2 heap = mallinfo2();
		peak = heap.uordblks + heap.hblkhd > peak ? heap.uordblks + heap.hblkhd : peak;
	}
	waitpid(child, NULL, 0);
	printf("named %zu\npeak %zu\n", named, peak);
	tacho_sampler_close(sampler);
}

static void other_process(void)
{
	struct tacho_counters *counters;
	struct tacho_sampler *sampler;
	const struct tacho_sample *sample;
	int cue[2], samples = 0;
	char byte;

	if (pipe2(cue, 0) < 0) /* NOLINT(android-cloexec-pipe2): nothing is executed */
		exit(1);
	pid_t child = fork();
	if (child == 0) {
		fault(read(cue[0], &byte, 1) == 1 ? 3000 : 0);
		_exit(0);
	}
	struct tacho_counters_options counting = { sizeof(counting), TACHO_PROCESS, child };
	struct tacho_sampler_options sampling = { sizeof(sampling), TACHO_PROCESS, child,
						  .period = 1 };
	check(tacho_counters_open("page-faults", &counting, &counters));
	check(tacho_counters_start(counters));
	check(tacho_sampler_open("page-faults:u", &sampling, &sampler));
	if (write(cue[1], "", 1) < 0)
		exit(1);
	while (!tacho_samples_ended(tacho_sampler_samples(sampler))) {
		poll(&(struct pollfd){ tacho_sampler_descriptor(sampler), POLLIN }, 1, -1);
		while (check(tacho_samples_next(tacho_sampler_samples(sampler), &sample)), sample)
			samples += sample->pid == child && sample->frames[0]->function &&
				   strstr(sample->frames[0]->function, "fault");
	}
	waitpid(child, NULL, 0);
	show("counted", counters);
	printf("sampled %d\n", samples);
	tacho_counters_close(counters);
	tacho_sampler_close(sampler);
}

static void *run_regions(void *regions)
{
	check(tacho_regions_begin(regions, "outer"));
	for (int i = 0; i < 2; i++) {
		check(tacho_regions_begin(regions, "in\nner"));
		fault(1000);
		check(tacho_regions_end(regions, "in\nner"));
	}
	check(tacho_regions_end(regions, "outer"));
	return NULL;
}

static int descriptors_open(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static void threads_in_regions(void)
{
	struct tacho_regions *regions;
	const struct tacho_region *row;
	const char *table;
	pthread_t threads[4];
	int before = descriptors_open();

	check(tacho_regions_open("page-faults", &regions));
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, run_regions, regions);
	check(tacho_regions_summarize(regions, NULL));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	show_error("unbalanced", tacho_regions_end(regions, "outer"));
	check(tacho_regions_summarize(regions, &table));
	for (size_t i = 0; (row = tacho_regions_get(regions, i)); i++)
		printf("row %d %u %" PRIu64 " %" PRIu64 "\n", row->tid, row->depth, row->calls,
		       row->readings[0]->value);
	fputs(table, stderr);
	tacho_regions_close(regions);
	printf("leaked %d\n", descriptors_open() - before);
}

static void *run_request(void *regions)
{
	check(tacho_regions_begin(regions, "request"));
	check(tacho_regions_begin(regions, "parse"));
	fault(5);
	check(tacho_regions_end(regions, "parse"));
	check(tacho_regions_end(regions, "request"));
	return NULL;
}

static void thread_for_each_request(void)
{
	enum { THREADS = 1000 };
	struct tacho_regions *regions;
	const struct tacho_region *row;
	pthread_t thread;
	size_t right = 0;

	check(tacho_regions_open("page-faults", &regions));
	int before = descriptors_open();
	struct mallinfo2 start = mallinfo2();
	for (int i = 0; i < THREADS; i++) {
		pthread_create(&thread, NULL, run_request, regions);
		pthread_join(thread, NULL);
	}
	struct mallinfo2 end = mallinfo2();
	printf("bytes %zu\n",
	       (end.uordblks + end.hblkhd - start.uordblks - start.hblkhd) / THREADS);
	printf("descriptors %d\n", descriptors_open() - before);
	check(tacho_regions_summarize(regions, NULL));
	for (size_t i = 0; (row = tacho_regions_get(regions, i)); i++)
		right += strcmp(row->name, i % 2 ? "parse" : "request") == 0 &&
			 row->depth == i % 2 && row->calls == 1 && row->readings[0]->value >= 5 &&
			 row->tid == tacho_regions_get(regions, i - i % 2)->tid;
	printf("rows %zu\n", right);
	tacho_regions_close(regions);
}

/* Reads nothing until the sampler says that it has lost some. */
static void falling_behind(void)
{
	struct tacho_sampler_options options = { sizeof(options), .period = 1 };
	struct tacho_sampler *sampler;
	const struct tacho_sample *sample;
	uint64_t faults = 0, kept = 0;

	/* So many events at once fill the queue soon. */
	check(tacho_sampler_open(
		"faults:u,faults:u,faults:u,faults:u,faults:u,faults:u,faults:u,faults:u,"
		"faults:u,faults:u,faults:u,faults:u,faults:u,faults:u,faults:u,faults:u",
		&options, &sampler));
	printf("before %" PRIu64 "\n", tacho_sampler_losses(sampler)->samples);
	for (; faults < 2000000 && !tacho_sampler_losses(sampler)->samples; faults += 1000)
		fault(1000);
	printf("running %" PRIu64 "\n", tacho_sampler_losses(sampler)->samples);
	check(tacho_sampler_stop(sampler));
	while (check(tacho_samples_next(tacho_sampler_samples(sampler), &sample)), sample)
		kept++;
	const struct tacho_losses *lost = tacho_sampler_losses(sampler);
	printf("stopped %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", 16 * faults, kept,
	       lost->samples, lost->samples_in_ring + lost->samples_in_queue);
	tacho_sampler_close(sampler);
}

static void show_limit_after_opening(const char *label)
{
	struct tacho_counters *counters;
	struct rlimit limit;

	check(tacho_counters_open("faults,minor-faults,task-clock", NULL, &counters));
	getrlimit(RLIMIT_NOFILE, &limit);
	printf("%s %" PRIu64 "\n", label, (uint64_t)limit.rlim_cur);
	tacho_counters_close(counters);
}

static void soft_limit(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 256, 1024 });
	show_limit_after_opening("roomy");
	while (fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) >= 0)
		continue;
	show_limit_after_opening("full");
}

static void mistakes(void)
{
	struct {
		struct tacho_counters_options known;
		uint64_t later;
	} newer = { { sizeof(newer) } };
	struct tacho_counters_options unsized = { 0 }, older = { sizeof(size_t), TACHO_CPUS };
	struct tacho_counters *counters;
	struct tacho_samples *samples;
	struct tacho_regions *regions;

	show_error("no-events", tacho_regions_open(NULL, &regions));
	check(tacho_regions_open("cs:u", &regions));
	show_error("no-name", tacho_regions_begin(regions, NULL));
	printf("note %s\n", tacho_regions_note(regions, 0, NULL));
	tacho_regions_close(regions);
	show_error("misspelt", tacho_counters_open("page-falts", NULL, &counters));
	show_error("unsized", tacho_counters_open("cs", &unsized, &counters));
	show_error("older", tacho_counters_open("faults", &older, &counters));
	show_error("index", tacho_counters_switch(counters, 1, true));
	tacho_counters_close(counters);
	show_error("newer", tacho_counters_open("faults", &newer.known, &counters));
	tacho_counters_close(counters);
	newer.later = 1;
	show_error("newer-used", tacho_counters_open("faults", &newer.known, &counters));
	show_error("not-a-recording", tacho_samples_open("/bin/sh", NULL, &samples));
}

static void short_of_descriptors(void)
{
	struct tacho_counters_options options = { sizeof(options), TACHO_THIS_PROCESS };
	struct tacho_counters *counters;

	for (rlim_t limit = 12; limit > 3; limit--) {
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit });
		printf("%d", (int)limit);
		show_error("", tacho_counters_open("faults,cs", &options, &counters));
		tacho_counters_close(counters);
	}
}

/* Counts a loop, and the read system calls that a hundred readings take. */
static void reading(const char *events)
{
	struct tacho_counters *counters, *calls;

	check(tacho_counters_open(events, NULL, &counters));
	check(tacho_counters_open("syscalls:sys_enter_read", NULL, &calls));
	check(tacho_counters_start(counters));
	check(tacho_counters_start(calls));
	check(tacho_counters_read(counters));
	uint64_t before = tacho_counters_get(counters, 0)->value;
	for (long i = 0; i < 1000000; i++)
		__asm__ volatile("" : "+r"(i));
	check(tacho_counters_read(counters));
	printf("loop %" PRIu64 "\n", tacho_counters_get(counters, 0)->value - before);
	for (int i = 0; i < 98; i++)
		check(tacho_counters_read(counters));
	check(tacho_counters_stop(calls));
	show("reads", calls);
	tacho_counters_close(counters);
	tacho_counters_close(calls);
}

/* Counts a long loop, while this thread is on CPU 0. */
static void on_one_cpu(const char *events)
{
	struct tacho_counters_options options = { sizeof(options), TACHO_THIS_THREAD, .cpus = "0" };
	struct tacho_counters *counters;

	check(tacho_counters_open(events, &options, &counters));
	check(tacho_counters_start(counters));
	for (long i = 100000000; i > 0; i--)
		__asm__ volatile("");
	check(tacho_counters_stop(counters));
	show("loop", counters);
	tacho_counters_close(counters);
}

/* Counts on every CPU while a command changes which there are. */
static void across(const char *command)
{
	struct tacho_counters_options options = { sizeof(options), TACHO_CPUS, .cpus = "1" };
	struct tacho_counters *counters;
	const char *note;

	check(tacho_counters_open("page-faults", &options, &counters));
	check(tacho_counters_start(counters));
	for (int i = 0; i < 2; i++) {
		if (system(command) != 0) /* NOLINT(cert-env33-c): the test's own command */
			exit(1);
		show("faults", counters);
	}
	for (size_t i = 0; (note = tacho_counters_note(counters, i, NULL)); i++)
		printf("note %s\n", note);
	tacho_counters_close(counters);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
		void (*run_with)(const char *argument);
	} checks[] = {
		{ "switching", switching },
		{ "scopes", scopes },
		{ "other-process", other_process },
		{ "regions", threads_in_regions },
		{ "mistakes", mistakes },
		{ "reading", NULL, reading },
		{ "across", NULL, across },
		{ "on-one-cpu", NULL, on_one_cpu },
		{ "handed-over", handed_over },
		{ "own-samples", own_samples },
		{ "off-cpu", off_cpu },
		{ "forgetting", NULL, forgetting },
		{ "descriptors", short_of_descriptors },
		{ "requests", thread_for_each_request },
		{ "losses", falling_behind },
		{ "soft-limit", soft_limit },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(checks) / sizeof(checks[0]); i++) {
		if (strcmp(argv[1], checks[i].name) != 0)
			continue;
		checks[i].run ? checks[i].run() : checks[i].run_with(argv[2]);
		return 0;
	}
	return 129;
}
