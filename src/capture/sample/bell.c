#include "capture/sample/bell.h"

#include "base/clock.h"
#include "capture/open/dummy.h"
#include "kernel/permissions.h"
#include "kernel/topology.h"

/* Muting takes a system call for each CPU, so it waits to see whether the polling lasts. */
#define MUTING_WAIT (10 * MILLISECOND)

/* Each fork copies the event of every CPU, and on more of them that outweighs the wakes. */
enum { MAX_INHERITED = 16 };
enum { SPARE_FDS = 8 };

struct bell_ring {
	struct ring ring;
	int cpu;
};

static bool ring_open(const struct bell *bell, struct bell_ring *made)
{
	struct event_attr attr = bell->attr;
	int fd = perf_open(&attr, bell->pid, made->cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return false;
	if (ring_map(&made->ring, fd, dummy_ring_size(1), true))
		perf_close(fd);
	else if (rings_watch(bell->epoll, &made->ring))
		dummy_ring_close(&made->ring);
	return made->ring.control;
}

/* A command is held, so it starts no task that the bell would miss. */
static bool target_suits(const struct target *target, size_t cpus)
{
	if (target->kind == TARGET_COMMAND)
		return !target->per_thread && cpus <= MAX_INHERITED;
	return target->kind == TARGET_CPUS && !target->cgroups.count;
}

void bell_open(struct bell *bell, const struct plan *plan, int epoll)
{
	const struct event_attr *sideband =
		&plan->events.items[plan_find(plan, ROLE_SIDEBAND)].attr;
	const struct target *target = plan->target;
	AUTO_NUMBER_SET struct number_set online = { 0 };
	const struct number_set *cpus = target->cpus.numbers.count ? &target->cpus : &online;

	if (error_discard(topology_online_cpus(&online)) ||
	    !target_suits(target, cpus->numbers.count) ||
	    !fds_are_left(cpus->numbers.count + SPARE_FDS) ||
	    error_discard(vector_reserve(&bell->rings, cpus->numbers.count)))
		return;
	bell->epoll = epoll;
	bell->pid = target_has_tasks(target) ? target->ids.numbers.items[0] : -1;
	bell->attr = dummy_attr();
	bell->attr.mmap = bell->attr.comm = bell->attr.task = bell->attr.watermark = true;
	bell->attr.mmap_data = sideband->mmap_data;
	bell->attr.inherit = sideband->inherit;
	bell->attr.wakeup_watermark = 1;
	vector_each(cpu, &cpus->numbers) {
		struct bell_ring made = { .cpu = *cpu };

		if (ring_open(bell, &made))
			bell->rings.items[bell->rings.count++] = made;
	}
}

static struct bell_ring *ring_of_cpu(const struct bell *bell, int cpu)
{
	vector_each(each, &bell->rings) {
		if (each->cpu == cpu)
			return each;
	}
	return NULL;
}

bool bell_is_on_cpu(const struct bell *bell, int cpu)
{
	return ring_of_cpu(bell, cpu);
}

/* A CPU-wide event died when its CPU left. */
void bell_follow_cpu(struct bell *bell, int cpu)
{
	struct bell_ring *dead = bell->pid < 0 ? ring_of_cpu(bell, cpu) : NULL;

	if (!dead)
		return;
	dummy_ring_close(&dead->ring);
	ring_open(bell, dead);
}

static void bell_mute(const struct bell *bell, bool is_muted)
{
	vector_each(each, &bell->rings) {
		if (each->ring.control)
			perf_ioctl(each->ring.fd,
				   is_muted ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	}
}

/* A task that is being created may keep the old state, so unmuting is done twice. */
bool bell_follow_polling(struct bell *bell, bool is_polled, uint64_t time)
{
	enum { UNMUTINGS = 2 };

	if (!is_polled || !bell->mute_at)
		bell->mute_at = is_polled ? time + MUTING_WAIT : 0;
	if (is_polled && time >= bell->mute_at && bell->unmutings_due < UNMUTINGS) {
		bell_mute(bell, true);
		bell->unmutings_due = UNMUTINGS;
	} else if (!is_polled && bell->unmutings_due) {
		bell_mute(bell, false);
		bell->unmutings_due--;
	}
	return bell->unmutings_due;
}

void bell_close(struct bell *bell)
{
	vector_each(each, &bell->rings)
		dummy_ring_close(&each->ring);
	vector_free(&bell->rings);
}
