/*
 * The rules of PMUs that no test machine has. This file wraps the seam: it judges a request as
 * their driver would, and passes what that accepts to the real kernel, with user page faults in the
 * place of a hardware event.
 */
#include <errno.h>
#include <sys/mman.h>

#include "capture/count/rdpmc.h"
#include "capture_fixture.h"
#include "kernel/perf.h"

enum { FD_LIMIT = 4096, MEM_LOADS = 0x1cd, MEM_LOADS_AUX = 0x8203, PAGES = 50 };

/* Gives the errno of a refusal, or 0. */
static int (*driver)(const struct event_attr *attr, int group);
static struct opened {
	uint64_t config;
	bool in_hardware_context, on_thread;
} opened[FD_LIMIT];

static int amd_with_ibs(const struct event_attr *attr, UNUSED int group)
{
	if (attr->precise_ip == 3)
		return EOPNOTSUPP;
	return attr->precise_ip && (attr->exclude_guest || attr->exclude_kernel) ? EINVAL : 0;
}

static int blind_to_guests(const struct event_attr *attr, UNUSED int group)
{
	return !attr->exclude_guest || attr->precise_ip == 3 ? EOPNOTSUPP : 0;
}

static int sapphire_rapids(const struct event_attr *attr, int group)
{
	bool needs_aux = attr->config == MEM_LOADS && (attr->sample_type & PERF_SAMPLE_DATA_SRC);

	return needs_aux && (group < 0 || opened[group].config != MEM_LOADS_AUX) ? ENODATA : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(perf_open) __wrap_perf_open, __real_perf_open;
__typeof__(perf_ioctl) __wrap_perf_ioctl, __real_perf_ioctl;

int __wrap_perf_open(const struct event_attr *attr, int pid, int cpu, int group,
		     unsigned long flags)
{
	struct event_attr passed = *attr;
	bool hardware = attr->type != PERF_TYPE_SOFTWARE;
	int refusal = hardware ? driver(attr, group) : 0;

	if (hardware) {
		passed.type = PERF_TYPE_SOFTWARE;
		passed.config = PERF_COUNT_SW_PAGE_FAULTS;
		passed.exclude_kernel = passed.exclude_hv = true;
	}
	int fd = refusal ? -refusal : __real_perf_open(&passed, pid, cpu, group, flags);
	if (fd < 0)
		return fd;
	assert_in_range(fd, 0, FD_LIMIT - 1);
	if (group >= 0)
		hardware = opened[group].in_hardware_context |= hardware;
	opened[fd] = (struct opened){ attr->config, hardware, cpu < 0 };
	return fd;
}

/* As before April 2023: a thread's ring takes only the events of its own context. */
int __wrap_perf_ioctl(int fd, unsigned long request, uintptr_t argument)
{
	if (request == PERF_EVENT_IOC_SET_OUTPUT && opened[fd].on_thread &&
	    opened[fd].in_hardware_context != opened[argument].in_hardware_context)
		return -EINVAL;
	return __real_perf_ioctl(fd, request, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct error *sample(struct fixture *fixture, const char *events, bool per_thread)
{
	fixture_plan(fixture, TARGET_THREADS, events);
	fixture->target.per_thread = per_thread;
	vector_each(planned, &fixture->plan.events) {
		planned->attr.sample_period = 1;
		planned->attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_DATA_SRC;
	}
	return sampler_open(&fixture->plan, NULL, &fixture->sampler);
}

TEST(the_most_precision_on_amd_is_ibs_where_that_may_be_used)
{
	AUTO_FIXTURE struct fixture whole = { 0 }, user = { 0 };

	driver = amd_with_ibs;
	assert_ok(sample(&whole, "cycles:P", false));
	assert_int_equal(whole.plan.events.items[0].attr.precise_ip, 2);
	assert_false(whole.plan.events.items[0].attr.exclude_guest);
	sampler_close(TAKE(whole.sampler));

	assert_ok(sample(&user, "cycles:uP", false));
	assert_int_equal(user.plan.events.items[0].attr.precise_ip, 0);
	assert_false(user.plan.events.items[0].attr.exclude_guest);
}

TEST(leaving_guests_out_costs_no_precision)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };

	driver = blind_to_guests;
	assert_ok(sample(&fixture, "cycles:P", false));
	assert_int_equal(fixture.plan.events.items[0].attr.precise_ip, 2);
	assert_true(fixture.plan.events.items[0].attr.exclude_guest);
}

TEST(a_load_without_its_auxiliary_event_is_reported_the_group_to_use)
{
	AUTO_FIXTURE struct fixture alone = { 0 }, led = { 0 };

	driver = sapphire_rapids;
	struct error *error = sample(&alone, "r1cd:P", false);
	assert_non_null(error);
	assert_non_null(strstr(error->hint, "/mem-loads-aux/,"));
	assert_non_null(strstr(error->hint, "r1cd"));
	assert_fails(error, ERROR_UNSUPPORTED, "a group that mem-loads-aux leads");
	assert_ok(sample(&led, "{r8203,r1cd:P}", false));
}

struct census {
	struct sampler_ids ids;
	size_t samples[16]; /* by event */
};

static struct error *sample_count(void *context, const struct record *record)
{
	struct census *census = context;

	for (size_t i = 0; record->type == PERF_RECORD_SAMPLE && i < census->ids.count; i++)
		census->samples[census->ids.items[i].event] +=
			census->ids.items[i].id == ((const uint64_t *)record)[1];
	return NULL;
}

TEST(a_threads_hardware_and_software_events_all_reach_a_ring)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	size_t page = (size_t)sysconf(_SC_PAGESIZE);

	driver = sapphire_rapids;
	assert_ok(sample(&fixture, "faults:u,r1:u,r2:u,{minor-faults,r3}:u", true));
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	assert_true(memory != MAP_FAILED);
	assert_ok(sampler_start(fixture.sampler));
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)memory)[i * page] = 1;
	assert_ok(sampler_stop(fixture.sampler));
	munmap(memory, PAGES * page);

	struct census census = { sampler_ids(fixture.sampler) };
	assert_ok(sampler_drain(fixture.sampler, sample_count, &census));
	for (size_t event = 0; event < fixture.plan.events.count; event++)
		assert_true(census.samples[event] >= PAGES);
	assert_int_equal(sampler_rings(fixture.sampler).count, 2);
}

TEST(top_down_events_are_never_read_by_rdpmc)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };

	fixture_plan(&fixture, TARGET_THREADS, "{r400,r8000}:u");
	vector_each(event, &fixture.events.events)
		event->needs_leader = false;
	assert_true(rdpmc_counters_request(&fixture.plan));
	/* As the parser marks it where sysfs has `slots`. */
	vector_last(&fixture.events.events)->needs_leader = true;
	assert_false(rdpmc_counters_request(&fixture.plan));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_most_precision_on_amd_is_ibs_where_that_may_be_used),
		cmocka_unit_test(leaving_guests_out_costs_no_precision),
		cmocka_unit_test(a_load_without_its_auxiliary_event_is_reported_the_group_to_use),
		cmocka_unit_test(a_threads_hardware_and_software_events_all_reach_a_ring),
		cmocka_unit_test(top_down_events_are_never_read_by_rdpmc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
