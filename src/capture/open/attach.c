/*
 * A thread that starts during an attach has inherited its creator's events or has not, and /proc
 * does not say which. Opening events on it may count it twice; skipping it may lose it, and all
 * that it starts. So the attach goes in rounds of listing and opening, until a listing holds only
 * threads that are known to be covered: roots, on which events were opened, and their heirs.
 *
 * Most processes start no thread meanwhile, and the roots are all there is. If one does, every root
 * that has run since is opened again with probes (capture/open/inherit_probe.h), which show whether
 * a thread is an heir. Wherever doubt remains, the root is closed: that takes the events from all
 * its heirs too, and the next round opens on them afresh.
 */
#include "capture/open/attach.h"

#include <errno.h>

#include "base/clock.h"
#include "base/id_map.h"
#include "capture/open/inherit_probe.h"
#include "kernel/permissions.h"
#include "kernel/proc.h"

#define ATTACH_PATIENCE (10 * SECOND)
#define SETTLE_PATIENCE (100 * MILLISECOND)
/* Far more time on a CPU than creating a thread takes. */
#define SETTLE_RUN_TIME (500 * MICROSECOND)

enum {
	SETTLE_PAUSE_US = 200,
	/* A listing can skip threads while others exit, so one clean round proves too little. */
	CLEAN_ROUNDS = 2,
};

struct root {
	int tid;
	size_t first_fd_slot, end_fd_slot;
	int ran_probe; /* shows whether the thread has run, or -1 */
	bool has_probes, closed;
};

struct attach {
	struct event_fds *fds;
	const struct attach_request *request;
	VECTOR(struct root) roots;
	/* From a tid to the root whose events it has: all of them, or possibly some. */
	struct id_map covered, suspected;
	struct number_set unreachable; /* gone, or not this user's to measure */
	struct number_set unsettled; /* threads that may be halfway through creating another */
	struct inherit_probe *inherit_probe; /* NULL until it is needed */
	bool with_ran_probes;
	bool changed; /* in this round */
	struct error *denial; /* the first thread that was refused */
};

static uint32_t open_root_in(const struct attach *attach, const struct id_map *map, int tid)
{
	uint32_t root = id_map_get(map, (uint64_t)tid);

	return root < attach->roots.count && !attach->roots.items[root].closed ? root : NO_ID;
}

static bool is_covered(const struct attach *attach, int tid)
{
	return open_root_in(attach, &attach->covered, tid) != NO_ID;
}

static void root_close(struct attach *attach, uint32_t index)
{
	struct root *root = &attach->roots.items[index];

	fd_slot_close_range(attach->fds, root->first_fd_slot, root->end_fd_slot);
	if (attach->inherit_probe)
		inherit_probe_forget(attach->inherit_probe, index);
	ran_probe_close(&root->ran_probe);
	root->closed = attach->changed = true;
}

static void roots_close(struct attach *attach)
{
	for (uint32_t i = 0; i < attach->roots.count; i++)
		root_close(attach, i);
}

/* A counter that follows its thread to every CPU, and is on from its open, is a ran probe too. */
static bool counters_show_runs(const struct attach *attach)
{
	const struct attach_request *request = attach->request;

	return !attach->fds->options.sampling && request->unbound && request->start == START_ON &&
	       !attach->fds->plan->target->cpus.numbers.count;
}

static bool root_has_run(const struct attach *attach, const struct root *root)
{
	if (!counters_show_runs(attach) || root->first_fd_slot == root->end_fd_slot)
		return ran_probe_has_run(root->ran_probe);
	const struct fd_slot *fd_slot = &attach->fds->fd_slots.items[root->first_fd_slot];

	/* Only the first that was opened: the thread may have run before the others were. */
	for (size_t i = 0; fd_slot->cpu < 0 && i < attach->fds->plan->events.count; i++) {
		if (fd_slot->events[i].fd >= 0)
			return !attach->fds->on[i] || ran_probe_has_run(fd_slot->events[i].fd);
	}
	return true;
}

/* A root without inherit probes can be trusted only if it cannot have started a thread. */
static void roots_close_unwatched(struct attach *attach)
{
	for (uint32_t i = 0; attach->inherit_probe && i < attach->roots.count; i++) {
		const struct root *root = &attach->roots.items[i];

		if (!root->closed && !root->has_probes && root_has_run(attach, root))
			root_close(attach, i);
	}
}

static void ran_probes_close(struct attach *attach)
{
	attach->with_ran_probes = false;
	vector_each(root, &attach->roots)
		ran_probe_close(&root->ran_probe);
}

/* Whether the attach can do without the thread that gave this error. */
static bool is_dispensable(const struct attach *attach, const struct error *error)
{
	enum target_kind kind = attach->fds->plan->target->kind;

	return error->number == ESRCH || (error->kind == ERROR_PERMISSION &&
					  (kind == TARGET_USER || kind == TARGET_ALL_THREADS));
}

/* Makes room for a root that the first listing did not count: its events and its probes. */
static void root_make_room(const struct attach *attach)
{
	size_t cpus = attach->request->cpus->numbers.count;

	fds_make_room((cpus + 1) * attach->fds->plan->events.count + INHERIT_STATE_KINDS * cpus);
}

static struct error *root_open_events(struct attach *attach, uint32_t index, int tid)
{
	const struct attach_request *request = attach->request;

	if (attach->inherit_probe || attach->fds->started)
		root_make_room(attach);
	if (attach->inherit_probe)
		TRY(inherit_probe_mark(attach->inherit_probe, index, tid, INHERIT_STATE_FORKED));
	else if (attach->with_ran_probes)
		attach->roots.items[index].ran_probe = ran_probe_open(tid);
	TRY(fd_slot_open_thread(attach->fds, tid, request->cpus, request->unbound, request->start));
	attach->roots.items[index].end_fd_slot = attach->fds->fd_slots.count;
	if (attach->inherit_probe)
		TRY(inherit_probe_mark(attach->inherit_probe, index, tid, INHERIT_STATE_INHERITED));
	TRY(id_map_set(&attach->covered, (uint64_t)tid, index));
	return number_set_add(&attach->unsettled, tid);
}

static struct error *root_open(struct attach *attach, int tid)
{
	size_t first = attach->fds->fd_slots.count;
	uint32_t index = (uint32_t)attach->roots.count;

	attach->changed = true;
	TRY(vector_push(&attach->roots,
			(struct root){ tid, first, first, -1, attach->inherit_probe != NULL }));
	struct error *error = root_open_events(attach, index, tid);
	if (!error)
		return NULL;
	root_close(attach, index);
	if (!is_dispensable(attach, error))
		return error;
	if (error->number == ESRCH)
		error_free(error);
	else
		attach->denial = error_first(attach->denial, error);
	return number_set_add(&attach->unreachable, tid);
}

static struct error *take_inherit_state(void *context, int tid, uint32_t root,
					enum inherit_state inherit_state)
{
	struct attach *attach = context;
	uint32_t other = open_root_in(attach, &attach->covered, tid);

	if (attach->roots.items[root].closed)
		return NULL;
	if (other == NO_ID)
		other = open_root_in(attach, &attach->suspected, tid);
	if (other != NO_ID && other != root) {
		root_close(attach, other);
		root_close(attach, root);
		return NULL;
	}
	return id_map_set(inherit_state == INHERIT_STATE_INHERITED ? &attach->covered :
								     &attach->suspected,
			  (uint64_t)tid, root);
}

static struct error *poll_inherit_probe(struct attach *attach)
{
	bool complete = true;

	if (attach->inherit_probe)
		TRY(inherit_probe_poll(attach->inherit_probe, take_inherit_state, attach,
				       &complete));
	if (!complete)
		roots_close(attach);
	return NULL;
}

/*
 * Waits until each thread has slept, exited or run for a while. By then it has finished any clone
 * that it was in, and the probes that it inherited have reported it.
 */
static struct error *threads_settle(struct attach *attach, struct number_set *tids)
{
	AUTO_VECTOR VECTOR(uint64_t) run_times = { 0 };
	AUTO_CLOSE int siblings = -1;
	uint64_t deadline = 0;

	number_set_remove(tids, gettid());
	TRY(vector_extend(&run_times, tids->numbers.count));
	while (tids->numbers.count && (!deadline || clock_now() < deadline)) {
		size_t kept = 0;

		for (size_t i = 0; i < tids->numbers.count; i++) {
			int tid = tids->numbers.items[i];
			char state = proc_state_among(&siblings, tid);

			if (state != 'R' && state != 'D')
				continue;
			uint64_t now = proc_run_time(tid),
				 first = deadline ? run_times.items[i] : now;
			if (now >= first + SETTLE_RUN_TIME)
				continue;
			run_times.items[kept] = first;
			tids->numbers.items[kept++] = tid;
		}
		tids->numbers.count = kept;
		deadline = deadline ?: clock_now() + SETTLE_PATIENCE;
		TRY(poll_inherit_probe(attach));
		if (kept)
			usleep(SETTLE_PAUSE_US);
	}
	tids->numbers.count = 0;
	return NULL;
}

/* A suspect that has run without showing itself an heir has only some of its root's events. */
static struct error *suspects_resolve(struct attach *attach, const struct number_set *suspects)
{
	AUTO_NUMBER_SET struct number_set waiting = { 0 };

	vector_each(tid, &suspects->numbers)
		TRY(number_set_add(&waiting, *tid));
	TRY(threads_settle(attach, &waiting));
	vector_each(tid, &suspects->numbers) {
		uint32_t root = open_root_in(attach, &attach->suspected, *tid);

		if (root != NO_ID && !is_covered(attach, *tid))
			root_close(attach, root);
	}
	return NULL;
}

/* When a CPU is added during the run, the target includes what it has started since. */
static struct error *threads_list(const struct attach *attach, struct number_set *tids)
{
	const struct target *target = attach->fds->plan->target;
	AUTO_NUMBER_SET struct number_set pids = { 0 };

	if (!attach->fds->started || !event_fds_inherits(attach->fds) ||
	    target->kind == TARGET_THREADS)
		return target_threads(target, tids);
	TRY(target_processes(target, &pids));
	TRY(proc_add_descendants(&pids));
	vector_each(pid, &pids.numbers)
		TRY(proc_threads(*pid, tids));
	return NULL;
}

/* Without `may_open`, a thread that is no heir only marks the round as changed. */
static struct error *attach_round(struct attach *attach, bool may_open)
{
	AUTO_NUMBER_SET struct number_set tids = { 0 }, suspects = { 0 };

	attach->changed = false;
	TRY(threads_list(attach, &tids));
	roots_close_unwatched(attach);
	vector_each(tid, &tids.numbers) {
		TRY(poll_inherit_probe(attach));
		if (is_covered(attach, *tid) || number_set_has(&attach->unreachable, *tid))
			continue;
		if (open_root_in(attach, &attach->suspected, *tid) != NO_ID)
			TRY(number_set_add(&suspects, *tid));
		else if (may_open)
			TRY(root_open(attach, *tid));
		else
			attach->changed = true;
	}
	return suspects_resolve(attach, &suspects);
}

static struct error *attach_plainly(struct attach *attach, bool *exact)
{
	attach->with_ran_probes = !counters_show_runs(attach);
	struct error *error = attach_round(attach, true);
	if (error ? error->number == EMFILE : !fds_are_left(1)) {
		/* Ran probes only save time, so they give up their fds to the events. */
		error_free(error);
		ran_probes_close(attach);
		error = attach_round(attach, true);
	}
	TRY(error);
	TRY(threads_settle(attach, &attach->unsettled));
	*exact = true;
	for (int round = 0; round < CLEAN_ROUNDS && *exact; round++) {
		TRY(attach_round(attach, false));
		*exact = !attach->changed;
	}
	return NULL;
}

static struct error *attach_with_inherit_probe(struct attach *attach)
{
	uint64_t deadline = clock_now() + ATTACH_PATIENCE;

	TRY(inherit_probe_new(&attach->inherit_probe));
	for (int clean = 0; clean < CLEAN_ROUNDS;) {
		if (clock_now() > deadline)
			return error_new(ERROR_FAILED,
					 "they start faster than they can be followed");
		bool settled = !attach->unsettled.numbers.count;
		TRY(attach_round(attach, true));
		if (!attach->changed)
			TRY(threads_settle(attach, &attach->unsettled));
		clean = settled && !attach->changed ? clean + 1 : 0;
	}
	return NULL;
}

static struct error *attach_all(struct attach *attach)
{
	enum target_kind kind = attach->fds->plan->target->kind;
	bool exact;

	/* With a fixed list of threads, or with nothing inherited, there is no race to win. */
	if (kind == TARGET_THREADS || (kind == TARGET_COMMAND && !attach->fds->started) ||
	    !event_fds_inherits(attach->fds))
		return attach_round(attach, true);
	TRY(attach_plainly(attach, &exact));
	if (exact)
		return NULL;
	struct error *error = attach_with_inherit_probe(attach);
	if (!error)
		return NULL;
	notes_add_error(
		attach->fds->plan->options.notes,
		error_prefix(error, "threads that started during the attach may be missed"));
	roots_close(attach);
	ran_probes_close(attach);
	inherit_probe_free(TAKE(attach->inherit_probe));
	return attach_round(attach, true);
}

static struct error *attach_verdict(struct attach *attach)
{
	vector_each(root, &attach->roots) {
		if (root->closed)
			continue;
		if (attach->denial)
			notes_add_error(
				attach->fds->plan->options.notes,
				error_prefix(TAKE(attach->denial), "some tasks are left out"));
		return NULL;
	}
	if (attach->denial)
		return TAKE(attach->denial);
	return error_new(ERROR_FAILED, "the target has no running thread");
}

struct error *attach_threads(struct event_fds *fds, const struct attach_request *request)
{
	struct attach attach = { .fds = fds, .request = request };
	struct error *error = attach_all(&attach) ?: attach_verdict(&attach);

	if (error)
		roots_close(&attach);
	ran_probes_close(&attach);
	inherit_probe_free(attach.inherit_probe);
	error_free(attach.denial);
	vector_free(&attach.roots);
	id_map_free(&attach.covered);
	id_map_free(&attach.suspected);
	number_set_free(&attach.unreachable);
	number_set_free(&attach.unsettled);
	return error;
}
