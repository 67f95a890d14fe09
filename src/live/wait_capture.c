#include "live/wait_capture.h"

#include "kernel/proc.h"
#include "live/wait_look.h"
#include "session/stages/off_cpu.h"
#include "wire/encode.h"

struct error *wait_capture_open(struct wait_capture *waits, const struct plan *plan,
				struct sampler *sampler, struct live_source *live)
{
	if (plan_find(plan, ROLE_OFF_CPU) == NO_ID)
		return NULL;
	waits->plan = plan;
	waits->live = live;
	TRY(wait_tap_open(&waits->tap, plan, sampler, &live->recording));
	/* Overwritten rings give their switches only long afterwards. */
	waits->tap.is_watched = !plan->overwrites;
	waits->look_event = wait_look_event(waits->tap.off_cpu);
	return NULL;
}

struct error *wait_capture_add_stage(struct wait_capture *waits, struct session *session)
{
	if (!waits->plan)
		return NULL;
	const struct planned_event *planned = &waits->plan->events.items[waits->tap.off_cpu->index];
	struct recorded_event **events = waits->live->recording.events.items;
	struct off_cpu_options options = {
		.blocked = waits->tap.off_cpu,
		.runnable = events[plan_find(waits->plan, ROLE_RUNNABLE)],
		.lock_held = waits->tap.lock_held,
		.look = &waits->look_event,
		.threshold = planned->threshold,
		.keeps_switches = planned->keeps_switches,
		.reads_delays = waits->tap.is_watched,
	};

	return off_cpu_add_stage(session, &options);
}

struct error *wait_capture_start(struct wait_capture *waits, struct prompt_walk *walk)
{
	if (!waits->tap.is_watched)
		return NULL;
	struct wait_watcher_options options = { waits->plan, waits->live->drain, &waits->tap,
						&waits->look_event, walk };

	return wait_watcher_start(&options, &waits->watcher);
}

bool wait_capture_is_named(const struct wait_capture *waits, const char *name)
{
	return waits->plan &&
	       planned_event_is_named(&waits->plan->events.items[waits->tap.off_cpu->index], name);
}

/* The stage gets the record before the watcher hears of it, and so before any look. */
static struct error *switch_out_add(struct wait_capture *waits, struct thread_switch change,
				    struct output *record)
{
	uint16_t misc = PERF_RECORD_MISC_SWITCH_OUT | SOURCE_MISC_ASLEEP |
			(change.change == THREAD_BLOCKS ? 0 : PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

	record->size = 0;
	size_t start = record_begin(PERF_RECORD_SWITCH, misc, record);
	sample_id_encode(&(struct sample_id){ change.pid, change.tid, change.time },
			 &waits->tap.off_cpu->attr, record);
	record_end(start, record);
	TRY(output_flush(record));
	drain_insert(waits->live->drain, (struct bytes){ (uint8_t *)record->data, record->size },
		     waits->tap.off_cpu, change.time);
	wait_tap_add(&waits->tap, change);
	return NULL;
}

/* Of a whole machine, nearly every thread is asleep and of no interest, so those are left out. */
struct error *wait_capture_resume(struct wait_capture *waits, uint64_t time)
{
	AUTO_NUMBER_SET struct number_set tids = { 0 };
	AUTO_OUTPUT struct output record = { 0 };

	if (!waits->plan || !target_has_tasks(waits->plan->target))
		return NULL;
	TRY(target_threads(waits->plan->target, &tids));
	vector_each(tid, &tids.numbers) {
		struct task_status status;

		if (!proc_status(*tid, &status) || status.state == 'Z' || status.state == 'X')
			continue;
		enum thread_change change =
			status.state == 'R' ? THREAD_IS_PREEMPTED : THREAD_BLOCKS;
		TRY(switch_out_add(waits, (struct thread_switch){ status.pid, *tid, time, change },
				   &record));
	}
	return NULL;
}

void wait_capture_mark(struct wait_capture *waits, uint32_t type, uint64_t time)
{
	struct record mark = { type, .size = sizeof(mark) };

	if (!waits->plan)
		return;
	drain_insert(waits->live->drain, (struct bytes){ (uint8_t *)&mark, sizeof(mark) }, NULL,
		     time);
	drain_announce(waits->live->drain);
}

void wait_capture_stop(struct wait_capture *waits)
{
	wait_watcher_close(TAKE(waits->watcher));
}

void wait_capture_free(struct wait_capture *waits)
{
	wait_tap_free(&waits->tap);
}
