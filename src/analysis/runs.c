#include "analysis/runs.h"

#include "analysis/schedule.h"
#include "analysis/wait.h"

/* A run that has begun. */
struct open_run {
	struct run run; /* its start is 0 while the thread is off the CPUs, and its end the last
			   sign */
	bool is_seen;
};

struct open_runs {
	VECTOR(struct open_run) list;
	struct id_map by_tid;
};

struct runs {
	struct run_visitor visitor;
	struct schedule_filter everything;
	struct schedule schedule;
	bool has_tracepoints, has_switches, has_waits;
	struct open_runs switched, waiting;
	/* Between waits. These are held back, since a wait is stored only when it is over. */
	VECTOR(struct run) between;
	VECTOR(struct wakeup) wakeups; /* of waits: of no use without runs */
	bool waits_lack_place; /* some have no CPU, or are sums */
};

struct error *runs_open(const struct recording *recording, struct run_visitor visitor,
			struct runs **opened)
{
	struct runs *runs = malloc(sizeof(*runs));
	bool has_records = false;

	TRY_ALLOCATE(*opened = runs);
	*runs = (struct runs){ visitor, .schedule = { recording, &runs->everything } };
	vector_each(event, &recording->events)
		has_records |= (*event)->attr.context_switch;
	/* A task's own tracepoints miss its switches in, and its switch records do not. */
	runs->has_tracepoints = !has_records && !error_discard(schedule_open(&runs->schedule));
	return NULL;
}

bool runs_show(const struct runs *runs, const struct recorded_event *event)
{
	return runs->has_switches && runs->has_tracepoints &&
	       (text_equal(event->name, "sched:sched_switch") ||
		text_equal(event->name, "sched:sched_waking"));
}

static enum run_end end_of_state(char state)
{
	if (state == 'X' || state == 'Z')
		return RUN_EXITS;
	return state == 'R' ? RUN_PREEMPTED : state == 'D' ? RUN_AWAITS_IO : RUN_SLEEPS;
}

static struct error *tracepoint_add(struct runs *runs, const struct item *item)
{
	struct run_visitor *visitor = &runs->visitor;
	struct sched_event event;

	TRY(schedule_add(&runs->schedule, item, &event));
	if (event.kind == SCHED_EVENT_WAKEUP) {
		visitor->wakeup(visitor->context,
				&(struct wakeup){ event.target->tid, MAX(item->task->tid, 0),
						  event.cpu, event.time, event.target->comm });
	} else if (event.kind == SCHED_EVENT_SWITCH && event.is_timed && event.current->tid) {
		runs->has_switches = true;
		visitor->run(visitor->context,
			     &(struct run){ event.current->tid, event.cpu, event.time - event.run,
					    event.time, end_of_state(event.state),
					    event.current->comm });
	}
	return NULL;
}

/* A thread is running when it first does something. */
static struct error *open_find(struct open_runs *runs, const struct item *item, int32_t cpu,
			       struct open_run **found)
{
	uint32_t index;

	TRY(id_map_index(&runs->by_tid, (uint32_t)item->task->tid, &runs->list, &index,
			 (struct open_run){ { item->task->tid } }));

	struct open_run *open = *found = &runs->list.items[index];

	if (!open->is_seen)
		open->run.start = item->time;
	open->is_seen = true;
	open->run.comm = item->task->name;
	open->run.cpu = (uint32_t)cpu;
	open->run.end = item->time;
	return NULL;
}

static struct error *switch_add(struct runs *runs, const struct item *item, int32_t cpu)
{
	const struct record *record = item->record;
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	struct open_run *open;

	runs->has_switches |= is_switch;
	TRY(open_find(&runs->switched, item, cpu, &open));
	if (is_switch && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		open->run.start = item->time;
	} else if (is_switch || record->type == PERF_RECORD_EXIT) {
		open->run.reason = !is_switch ? RUN_EXITS :
				   record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
						RUN_PREEMPTED :
						RUN_SLEEPS;
		if (runs->has_switches && open->run.start && open->run.start < open->run.end)
			runs->visitor.run(runs->visitor.context, &open->run);
		open->run.start = 0;
	}
	return NULL;
}

static struct error *between_add(struct runs *runs, struct run run, enum run_end reason)
{
	run.reason = reason;
	return run.start && run.start < run.end ? vector_push(&runs->between, run) : NULL;
}

/* A wait has the CPU that its thread left. */
static struct error *wait_add(struct runs *runs, const struct item *item, int32_t cpu)
{
	struct open_run *open;
	struct wait_facts facts;

	TRY(open_find(&runs->waiting, item, cpu, &open));
	if (!item_is_wait(item) || !item_wait_facts(item, &facts)) {
		if (item->record->type != PERF_RECORD_EXIT)
			return NULL;
		TRY(between_add(runs, open->run, RUN_EXITS));
		open->run.start = 0;
		return NULL;
	}
	bool is_blocked = recorded_is_off_cpu(item->event);
	bool is_io = facts.kind == WAIT_DISK || facts.kind == WAIT_PAGE_FAULT;

	runs->waits_lack_place |= facts.count > 1;
	open->run.end = wait_start(item);
	TRY(between_add(runs, open->run,
			!is_blocked ? RUN_PREEMPTED :
			is_io	    ? RUN_AWAITS_IO :
				      RUN_SLEEPS));
	open->run.start = open->run.end = item->time;
	if (!is_blocked || facts.is_unfinished || facts.count > 1)
		return NULL;
	return vector_push(&runs->wakeups,
			   (struct wakeup){ item->task->tid, facts.waker_tid, (uint32_t)cpu,
					    item->time, item->task->name });
}

static void opens_forget(struct open_runs *runs)
{
	vector_each(open, &runs->list)
		open->run.start = 0;
}

/* Whether the thread itself made the record, as it ran. A fork is about another thread. */
static bool is_own_act(const struct item *item)
{
	uint32_t type = item->record->type;

	if (item->task->tid <= 0 || !item->event || !item->time)
		return false;
	return item->kind == ITEM_SAMPLE ?
		       item->sample->ip != IP_UNSAMPLED || item_is_wait(item) :
		       type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE ||
			       type == PERF_RECORD_EXIT ||
			       (type == PERF_RECORD_COMM &&
				item->record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

struct error *runs_add(struct runs *runs, const struct item *item)
{
	struct sample_id id;

	if (runs->has_tracepoints)
		return tracepoint_add(runs, item);
	if (item->record->type == PERF_RECORD_LOST || item->record->type == SOURCE_RECORD_BREAK) {
		opens_forget(&runs->switched);
		opens_forget(&runs->waiting);
	}
	if (!is_own_act(item) || !sample_id_decode(item->record, &item->event->attr, &id))
		return NULL;
	runs->has_waits |= item_is_wait(item);
	if (id.cpu < 0) {
		runs->waits_lack_place |= item_is_wait(item);
		return NULL;
	}
	TRY(item_is_wait(item) ? NULL : switch_add(runs, item, id.cpu));
	return wait_add(runs, item, id.cpu);
}

static int run_compare(const void *first, const void *second)
{
	const struct run *a = first, *b = second;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->start, b->start);
}

/* Where runs overlap, the earlier thread was preempted and the recording does not say so. */
static void between_visit(struct runs *runs)
{
	vector_each(open, &runs->waiting.list)
		error_discard(between_add(runs, open->run, RUN_PREEMPTED));
	vector_sort(&runs->between, run_compare);
	vector_each(run, &runs->between) {
		if (run != vector_last(&runs->between) && run[1].cpu == run->cpu &&
		    run[1].start < run->end) {
			run->end = run[1].start;
			run->reason = RUN_PREEMPTED;
		}
		runs->visitor.run(runs->visitor.context, run);
	}
}

void runs_finish(struct runs *runs, struct notes *notes)
{
	vector_each(wakeup, &runs->wakeups) {
		if (runs->has_switches || !runs->waits_lack_place)
			runs->visitor.wakeup(runs->visitor.context, wakeup);
	}
	if (runs->has_switches) {
		vector_each(open, &runs->switched.list) {
			open->run.reason = RUN_PREEMPTED;
			if (open->run.start && open->run.start < open->run.end)
				runs->visitor.run(runs->visitor.context, &open->run);
		}
	} else if (runs->has_waits && !runs->waits_lack_place) {
		between_visit(runs);
	} else if (!runs->schedule.recording->is_stat) {
		notes_add_as(notes, NOTE_INFO,
			     "record with --off-cpu, with --switch-events --sample-cpu, or with "
			     "'tacho sched record'",
			     "the recording does not say when each thread ran on which CPU");
	}
}

void runs_close(struct runs *runs)
{
	if (!runs)
		return;
	schedule_free(&runs->schedule);
	vector_free(&runs->switched.list);
	id_map_free(&runs->switched.by_tid);
	vector_free(&runs->waiting.list);
	id_map_free(&runs->waiting.by_tid);
	vector_free(&runs->between);
	vector_free(&runs->wakeups);
	free(runs);
}
