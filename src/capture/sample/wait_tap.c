#include "capture/sample/wait_tap.h"

#include "capture/sample/own_samples.h"
#include "wire/sample.h"
#include "wire/wait_records.h"

/* A watcher that is held up in /proc misses the switches past this many. */
enum { MAX_SWITCHES = 1 << 18 };

struct error *wait_tap_open(struct wait_tap *tap, const struct plan *plan, struct sampler *sampler,
			    const struct recording *recording)
{
	const struct recorded_event *runnable =
		recording->events.items[plan_find(plan, ROLE_RUNNABLE)];
	uint32_t lock_held = plan_find(plan, ROLE_LOCK_HELD);

	*tap = (struct wait_tap){ recording->events.items[plan_find(plan, ROLE_OFF_CPU)],
				  .lock_held = lock_held == NO_ID ?
						       NULL :
						       recording->events.items[lock_held],
				  .sparing = { plan, sampler }, .lock = PTHREAD_MUTEX_INITIALIZER };
	if (runnable->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	tap->waking = runnable;
	TRY(tracepoint_parse(recording, runnable, &tap->format));
	tap->woken = tracepoint_field(&tap->format, "pid");
	return NULL;
}

void wait_tap_add(struct wait_tap *tap, struct thread_switch change)
{
	if (!tap->is_watched || change.tid <= 0)
		return;
	pthread_mutex_lock(&tap->lock);
	if (tap->switches.count < MAX_SWITCHES)
		error_discard(vector_push(&tap->switches, change));
	pthread_mutex_unlock(&tap->lock);
}

void wait_tap_collect(struct wait_tap *tap, thread_switches *switches)
{
	thread_switches spare = *switches;

	spare.count = 0;
	pthread_mutex_lock(&tap->lock);
	*switches = tap->switches;
	tap->switches = spare;
	pthread_mutex_unlock(&tap->lock);
}

static void waking_add(const struct wait_tap *tap, struct backpressure *backpressure,
		       const struct record *record)
{
	struct waking_record waking = { { SOURCE_RECORD_WAKING, .size = sizeof(waking) } };
	struct sample sample;

	if (queue_backlog(backpressure->queue) >= backpressure->limit / 2 ||
	    !sample_decode(record, &tap->waking->attr, &sample))
		return;
	waking.tid = (int32_t)field_integer(tap->woken, sample.raw);
	if (!sample_is_from_interrupt(record, &tap->waking->attr))
		waking.waker_tid = MAX(sample.sample_id.tid, 0);
	queue_add(backpressure->queue,
		  &(struct source_record){ &waking.header, .time = sample.sample_id.time });
}

static void sample_see(struct wait_tap *tap, const struct recorded_event *event,
		       const struct record *record)
{
	struct sample sample;

	if (event == tap->off_cpu && sample_decode(record, &event->attr, &sample))
		wait_sparing_see_wait(&tap->sparing, &sample);
	if (event == tap->lock_held && sample_decode(record, &event->attr, &sample))
		wait_sparing_see_release(&tap->sparing, &sample);
}

static enum thread_change change_of(const struct record *record)
{
	if (record->type == PERF_RECORD_EXIT)
		return THREAD_EXITS;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return THREAD_RUNS;
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_IS_PREEMPTED :
								    THREAD_BLOCKS;
}

bool wait_tap_take(struct wait_tap *tap, struct backpressure *backpressure,
		   const struct record *record, const struct sample_id *sample_id)
{
	const struct origin *origin = id_remap_find(backpressure->id_remap, sample_id->id);
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;

	if (!origin)
		return false;
	if (record->type == PERF_RECORD_SAMPLE && origin->event == tap->waking) {
		waking_add(tap, backpressure, record);
		return true;
	}
	if (record->type == PERF_RECORD_SAMPLE && tap->lock_held)
		sample_see(tap, origin->event, record);
	is_switch &= origin->event == (tap->lock_held ?: tap->off_cpu);
	if (is_switch && sample_id->tid > 0)
		wait_sparing_see_switch(&tap->sparing, sample_id->tid, sample_id->time,
					change_of(record) == THREAD_RUNS);
	if (is_switch || record->type == PERF_RECORD_EXIT)
		wait_tap_add(tap, (struct thread_switch){ sample_id->pid, sample_id->tid,
							  sample_id->time, change_of(record) });
	return false;
}

void wait_tap_free(struct wait_tap *tap)
{
	tracepoint_free(&tap->format);
	vector_free(&tap->switches);
}
