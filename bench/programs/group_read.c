/*
 * Prints the nanoseconds that it takes to read a group of three software events: through libtacho,
 * by a bare read(), and through PAPI if that is built in and works. They take turns, and each
 * figure is the median of its turns.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_PAPI
#include <papi.h>
#endif

#include "../../examples/check.h"

enum { TURNS = 301, READS = 2000 };

static struct tacho_counters *counters;
static int leader = -1;

static bool tacho_open(void)
{
	check(tacho_counters_open("{task-clock:u,page-faults:u,minor-faults:u}", NULL, &counters));
	check(tacho_counters_start(counters));
	return true;
}

static void tacho_read(void)
{
	check(tacho_counters_read(counters));
}

static bool bare_open(void)
{
	static const int configs[] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS,
				       PERF_COUNT_SW_PAGE_FAULTS_MIN };

	for (int i = 0; i < 3; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE,
			.size = sizeof(attr),
			.config = configs[i],
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING,
			.exclude_kernel = 1,
		};
		int descriptor = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

		if (descriptor < 0)
			return false;
		leader = i == 0 ? descriptor : leader;
	}
	return true;
}

static void bare_read(void)
{
	uint64_t values[6];

	if (read(leader, values, sizeof(values)) != sizeof(values))
		exit(1);
}

#ifdef WITH_PAPI
static int papi_set = PAPI_NULL;

static bool papi_open(void)
{
	return PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	       PAPI_create_eventset(&papi_set) == PAPI_OK &&
	       PAPI_add_named_event(papi_set, "perf::TASK-CLOCK") == PAPI_OK &&
	       PAPI_add_named_event(papi_set, "perf::PAGE-FAULTS") == PAPI_OK &&
	       PAPI_add_named_event(papi_set, "perf::MINOR-FAULTS") == PAPI_OK &&
	       PAPI_start(papi_set) == PAPI_OK;
}

static void papi_read(void)
{
	long long values[3];

	if (PAPI_read(papi_set, values) != PAPI_OK)
		exit(1);
}
#endif

static struct way {
	const char *name;
	bool (*open)(void);
	void (*read)(void);
	bool works;
	double costs[TURNS];
} ways[] = {
	{ "tacho", tacho_open, tacho_read },
	{ "read", bare_open, bare_read },
#ifdef WITH_PAPI
	{ "PAPI", papi_open, papi_read },
#endif
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(void)
{
	struct way *end = ways + sizeof(ways) / sizeof(ways[0]);

	for (struct way *way = ways; way < end; way++)
		way->works = way->open();
	for (int turn = 0; turn < TURNS; turn++) {
		for (struct way *way = ways; way < end; way++) {
			double start = now();

			for (int i = 0; way->works && i < READS; i++)
				way->read();
			way->costs[turn] = (now() - start) / READS;
		}
	}
	for (struct way *way = ways; way < end; way++) {
		qsort(way->costs, TURNS, sizeof(double), compare);
		if (way->works)
			printf("%s %.1f\n", way->name, way->costs[TURNS / 2]);
	}
	return 0;
}
