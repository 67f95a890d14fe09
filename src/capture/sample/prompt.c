#include "capture/sample/prompt.h"

#include <sys/epoll.h>

#include "base/clock.h"
#include "capture/open/dummy.h"
#include "capture/sample/sampling.h"

#define FIRST_USUAL_GAP (30 * MICROSECOND)

enum {
	/* A CPU is let go after this many samples that needed nothing, if none there ever has. */
	FIRST_PATIENCE = 128,
	/* Otherwise after this many. Each return costs some cut stacks, so it doubles the number.
	 */
	MIN_PATIENCE = 2048,
	MAX_PATIENCE = 1 << 16,
};

struct prompt_cpu {
	struct prompt_reader *reader; /* or NULL */
	const struct ring *ring;
	bool is_armed;
	int switch_fd; /* reports the switches of a whole CPU; 0 if there is none */
	uint64_t patience; /* 0 until a thread has needed the reader here */
};

/* A reading that has yet to be trusted. */
struct verdict {
	int32_t tid;
	uint64_t sampled_at, read_at;
	enum preemption preemption;
	bool in_user_space, has_left_cpu, has_run;
	struct prompt_chain *chain;
};

bool prompt_configure(struct plan *plan)
{
	struct planned_event *first = NULL;
	bool has_switches = false;

	vector_each(planned, &plan->events) {
		has_switches |= planned->attr.context_switch;
		if (!first && sampling_unwinds(&planned->attr))
			first = planned;
	}
	if (!first || plan->overwrites || plan->target->per_thread)
		return false;
	first->attr.context_switch |= !has_switches && target_has_tasks(plan->target);
	return true;
}

/* Where the readers are sampled too, any event but a timer could be caused by their own waking. */
static bool may_wake_reader(const struct plan *plan, const struct planned_event *planned)
{
	const struct target *target = plan->target;
	bool samples_readers =
		target->kind > TARGET_THREADS || number_set_has(&target->ids, getpid());

	return sampling_unwinds(&planned->attr) &&
	       (!samples_readers || attr_is_clock(&planned->attr) ||
		planned->event->pmu_kind == PMU_CORE);
}

/* While a ring's samples wake a reader they would wake the drain too, so it stops watching. */
static void cpu_switch(struct prompt *prompt, int number, bool on)
{
	struct prompt_cpu *cpu = &prompt->cpus.items[number];
	struct sampler_ids ids = sampler_ids(prompt->sampler);

	if (on)
		epoll_ctl(sampler_fd(prompt->sampler), EPOLL_CTL_DEL, cpu->ring->fd, NULL);
	for (const struct sampler_id *id = ids.items; id < ids.items + ids.count; id++) {
		if (id->cpu == number &&
		    may_wake_reader(prompt->plan, &prompt->plan->events.items[id->event]))
			prompt_reader_follow(cpu->reader, id->fd, id->id, id->event, on);
	}
	if (!on)
		rings_watch(sampler_fd(prompt->sampler), cpu->ring);
	cpu->is_armed = on;
	prompt->armed += on ? 1 : -1;
}

/* The events of tasks report their switches throughout. A whole CPU's are costly, and wait for
 * need. */
static void switches_open(struct prompt *prompt, int number)
{
	const struct plan *plan = prompt->plan;
	const struct event_attr *sideband =
		&plan->events.items[plan_find(plan, ROLE_SIDEBAND)].attr;
	struct prompt_cpu *cpu = &prompt->cpus.items[number];
	struct event_attr attr = dummy_attr();

	if (target_has_tasks(plan->target) || cpu->switch_fd > 0)
		return;
	attr.sample_type = sideband->sample_type;
	attr.clockid = plan->clock;
	attr.use_clockid = true;
	attr.sample_id_all = true;
	attr.context_switch = true;
	cpu->switch_fd = perf_open(&attr, -1, number, -1, PERF_FLAG_FD_CLOEXEC);
	if (cpu->switch_fd > 0)
		dummy_ring_connect(cpu->ring, cpu->switch_fd);
}

static struct error *cpu_arm(struct prompt *prompt, const struct sampler_ring *ring)
{
	TRY(vector_extend(&prompt->cpus, (size_t)ring->cpu + 1));
	struct prompt_cpu *cpu = &prompt->cpus.items[ring->cpu];

	if (cpu->is_armed)
		return NULL;
	cpu->ring = &ring->ring;
	cpu->patience = MIN(2 * cpu->patience, MAX_PATIENCE);
	if (!cpu->reader)
		TRY(prompt_reader_open(&(struct prompt_reader_options){ cpu->ring, ring->cpu,
									prompt->id_remap->recording,
									prompt->work,
									prompt->drain_wake },
				       &cpu->reader));
	switches_open(prompt, ring->cpu);
	cpu_switch(prompt, ring->cpu, true);
	return NULL;
}

void prompt_arm(struct prompt *prompt)
{
	struct sampler_rings rings = sampler_rings(prompt->sampler);

	/* A CPU without a reader leaves its stacks marked as cut, so a failure is not an error. */
	for (size_t i = 0; prompt->work && i < rings.count; i++) {
		if (rings.items[i]->use == RING_SAMPLES && rings.items[i]->cpu >= 0)
			error_discard(cpu_arm(prompt, rings.items[i]));
	}
}

static struct prompt_cpu *cpu_if_armed(const struct prompt *prompt, int number)
{
	bool is_armed = (size_t)number < prompt->cpus.count && prompt->cpus.items[number].is_armed;

	return is_armed ? &prompt->cpus.items[number] : NULL;
}

void prompt_follow_copy(struct prompt *prompt, int number, int fd, uint64_t id, uint32_t index,
			bool on)
{
	if ((size_t)number < prompt->cpus.count && prompt->cpus.items[number].reader &&
	    may_wake_reader(prompt->plan, &prompt->plan->events.items[index]))
		prompt_reader_follow(prompt->cpus.items[number].reader, fd, id, index,
				     on && cpu_if_armed(prompt, number));
}

void prompt_disarm(struct prompt *prompt, bool all)
{
	if (!prompt->armed)
		return;
	vector_each(cpu, &prompt->cpus) {
		if (cpu->is_armed && (all || prompt_reader_idle_samples(cpu->reader) >
						     (cpu->patience ?: FIRST_PATIENCE)))
			cpu_switch(prompt, (int)(cpu - prompt->cpus.items), false);
	}
	/* A thread can move to any CPU while it is read, so each reports switches until the last.
	 */
	vector_each(cpu, &prompt->cpus) {
		if (prompt->armed || cpu->switch_fd <= 0)
			continue;
		perf_close(cpu->switch_fd);
		cpu->switch_fd = 0;
	}
}

bool prompt_result_of(struct prompt *prompt, const struct ring *ring, const struct record *record,
		      const struct sample_id *sample, struct prompt_result *result)
{
	const struct sampler_ring *source = CONTAINER_OF(ring, struct sampler_ring, ring);
	struct prompt_cpu *cpu = cpu_if_armed(prompt, source->cpu);

	if (!cpu || !prompt_reader_result(cpu->reader, sample, ring->read + record->size, result))
		return false;
	cpu->patience = MAX(cpu->patience, MIN_PATIENCE);
	return true;
}

void prompt_await_verdict(struct prompt *prompt, const struct prompt_result *result,
			  struct prompt_chain *chain)
{
	struct verdict verdict = { result->tid,	       result->time,	      result->read_at,
				   result->preemption, result->in_user_space, .chain = chain };

	if (chain->state == PROMPT_READ && error_discard(vector_push(&prompt->pending, verdict)))
		chain->state = PROMPT_TOO_LATE;
}

/*
 * On a busy machine most preemptions may be late ones, so this follows a low percentile. It rises
 * faster at first, for a slow machine.
 */
static void usual_gap_learn(struct prompt *prompt, uint64_t gap)
{
	enum { EARLY_GAPS = 128 };
	uint64_t usual = prompt->usual_gap ?: FIRST_USUAL_GAP;
	uint64_t rise = usual / (prompt->gaps_seen++ < EARLY_GAPS ? 32 : 256);

	prompt->usual_gap = gap > usual ? usual + rise : usual - usual / 16;
}

/*
 * The kernel does not say whether a thread ran in user space between its sample and its switch. But
 * a preemption by the sample's own wake-up takes about the same time always, and any other comes at
 * a tick or later.
 */
static bool left_at_once(struct prompt *prompt, const struct verdict *verdict, uint16_t misc,
			 uint64_t time)
{
	uint64_t gap = time - verdict->sampled_at;
	bool is_preemption = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	/* From user space, a thread goes to sleep only by running on. */
	if (verdict->preemption == PREEMPTION_NEVER || (verdict->in_user_space && !is_preemption))
		return false;
	if (is_preemption)
		usual_gap_learn(prompt, gap);
	return verdict->preemption == PREEMPTION_SURE ||
	       gap < 7 * (prompt->usual_gap ?: FIRST_USUAL_GAP) / 2;
}

static void verdict_give(const struct verdict *verdict, bool is_trusted)
{
	if (!is_trusted)
		verdict->chain->state = PROMPT_TOO_LATE;
}

void prompt_see_record(struct prompt *prompt, const struct record *record,
		       const struct sample_id *sample_id)
{
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;

	/* Records come in the order of their times, so all that matter to older readings have come.
	 */
	prompt_judge(prompt, sample_id->time - 1, false);
	vector_each(verdict, &prompt->pending) {
		verdict->has_run |= record->type == PERF_RECORD_LOST;
		if (!is_switch || verdict->tid != sample_id->tid)
			continue;
		if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
			verdict->has_run = true;
		else if (!verdict->has_left_cpu)
			verdict->has_run |=
				!left_at_once(prompt, verdict, record->misc, sample_id->time);
		verdict->has_left_cpu = true;
	}
}

bool prompt_judge(struct prompt *prompt, uint64_t time, bool all)
{
	size_t kept = 0;

	vector_each(verdict, &prompt->pending) {
		if (verdict->read_at <= time || all)
			verdict_give(verdict, verdict->read_at <= time && verdict->has_left_cpu &&
						      !verdict->has_run);
		else
			prompt->pending.items[kept++] = *verdict;
	}
	prompt->pending.count = kept;
	return kept > 0;
}

void prompt_free(struct prompt *prompt)
{
	prompt_disarm(prompt, true);
	vector_each(cpu, &prompt->cpus)
		prompt_reader_close(cpu->reader);
	vector_free(&prompt->cpus);
	vector_free(&prompt->pending);
}
