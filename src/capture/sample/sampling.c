#include "capture/sample/sampling.h"

#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/sample/dither.h"
#include "capture/sample/own_samples.h"
#include "capture/sample/wait_events.h"
#include "kernel/permissions.h"
#include "wire/arch.h"

enum {
	PLAIN_FREQUENCY = 4000,
	UNWINDING_FREQUENCY = 1000,
	DWARF_STACK_SIZE = 8192,
	/*
	 * The kernel fits the copy of the stack around the fields before it, but not those after.
	 */
	ROOM_AFTER_STACK = 4096,
};

/* Every sample begins with these fields, and they are every other record's sample id. */
#define COMMON_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define TIMES_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* Only x86 splits the weight into latencies. */
#define WEIGHT_FIELD (ARCH_HOST == ARCH_X86_64 ? PERF_SAMPLE_WEIGHT_STRUCT : PERF_SAMPLE_WEIGHT)

/* The options that do no more than add a field to each sample. */
static const struct {
	size_t flag;
	uint64_t field;
} optional_fields[] = {
	{ offsetof(struct sampling_options, address), PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
	{ offsetof(struct sampling_options, physical_address), PERF_SAMPLE_PHYS_ADDR },
	{ offsetof(struct sampling_options, data_source), PERF_SAMPLE_DATA_SRC },
	{ offsetof(struct sampling_options, data_page_size), PERF_SAMPLE_DATA_PAGE_SIZE },
	{ offsetof(struct sampling_options, code_page_size), PERF_SAMPLE_CODE_PAGE_SIZE },
	{ offsetof(struct sampling_options, weight), WEIGHT_FIELD },
	{ offsetof(struct sampling_options, transaction), PERF_SAMPLE_TRANSACTION },
	{ offsetof(struct sampling_options, raw), PERF_SAMPLE_RAW },
	{ offsetof(struct sampling_options, cgroup), PERF_SAMPLE_CGROUP },
};

/* The events of a list that the user did not name are marked by a source of their own. */
#define SOURCE_DEFAULT NO_ID

struct configuration {
	const struct sampling_options *options;
	struct sampling_limits limits;
	struct plan *plan;
};

static struct call_graph call_graph_of_run(const struct sampling_options *options)
{
	if (options->off_cpu && options->call_graph.mode == CALL_GRAPH_NONE)
		return (struct call_graph){ .mode = CALL_GRAPH_UNWIND };
	return options->call_graph;
}

static struct error *role_add(struct event_list *events, struct catalogue *catalogue,
			      const char *name, enum event_role role)
{
	TRY(event_list_parse(events, catalogue, name));
	vector_last(&events->events)->role = role;
	return NULL;
}

static bool switch_or(enum event_switch given, bool otherwise)
{
	return given == SWITCH_UNSET ? otherwise : given == SWITCH_ON;
}

struct error *sampling_add_events(const struct sampling_options *options,
				  struct catalogue *catalogue, struct event_list *events)
{
	/* A precise ip is from before the interrupt, and would not match the registers. */
	enum call_graph_mode mode = call_graph_of_run(options).mode;
	bool precise = mode != CALL_GRAPH_UNWIND && mode != CALL_GRAPH_DWARF;

	/* Only time on the CPU can be added to the time off it. */
	if (!events->events.count && options->off_cpu)
		TRY(event_list_parse(events, catalogue, "cpu-clock"));
	if (!events->events.count) {
		TRY(event_list_parse(events, catalogue, "cycles"));
		vector_each(event, &events->events) {
			event->source = SOURCE_DEFAULT;
			event->modifiers.precise_max = precise;
		}
	}
	if (options->off_cpu)
		TRY(wait_events_add(
			events, catalogue,
			switch_or(events->events.items->terms.overwrite, options->overwrite),
			!options->kernel_callchains));
	return role_add(events, catalogue, "dummy:u", ROLE_SIDEBAND);
}

struct sampling_limits sampling_limits_read(void)
{
	struct permissions permissions = permissions_read();

	return (struct sampling_limits){
		.frequency = (uint64_t)kernel_setting("perf_event_max_sample_rate", 100000),
		.user_space_only = permissions.paranoid >= 2 && !permissions.perfmon,
	};
}

static bool is_traced(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT;
}

/* Such an event marks a place in the code or data, and each time that it is hit matters. */
static bool marks_a_place(const struct event *event)
{
	return is_traced(event) || event->attr.type == PERF_TYPE_BREAKPOINT;
}

static struct error *frequency_set(const struct configuration *configuration, uint64_t wanted,
				   struct event_attr *attr)
{
	static const char hint[] = "sysctl kernel.perf_event_max_sample_rate sets the limit";
	uint64_t max = configuration->limits.frequency;

	if (wanted > max && wanted != SAMPLING_FREQUENCY_MAX) {
		if (configuration->options->strict_frequency)
			return error_hint(error_new(ERROR_FAILED,
						    "cannot sample at %" PRIu64
						    " Hz: the kernel allows %" PRIu64,
						    wanted, max),
					  hint);
		notes_add_as(configuration->plan->options.notes, NOTE_FALLBACK, hint,
			     "sampling at %" PRIu64 " Hz, the kernel's limit, and not at %" PRIu64,
			     max, wanted);
	}
	attr->freq = true;
	attr->sample_freq = MIN(wanted, max);
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	return NULL;
}

/* A default rate is near a round number, and never one: see dither.h. */
static uint64_t frequency_choose(const struct configuration *configuration,
				 struct planned_event *planned)
{
	uint64_t nominal = sampling_unwinds(&planned->attr) ? UNWINDING_FREQUENCY : PLAIN_FREQUENCY;
	struct dice dice = dice_seeded();

	/* Overwritten rings are not read in time to follow the samples. */
	planned->rate_is_free =
		!configuration->plan->overwrites && 2 * nominal <= configuration->limits.frequency;
	return SECOND / dither_draw(&dice, SECOND / nominal);
}

static struct error *rate_configure(const struct configuration *configuration,
				    struct planned_event *planned)
{
	const struct sampling_options *options = configuration->options;
	const struct event_terms *terms = &planned->event->terms;
	bool has_own = terms->period || terms->frequency;
	uint64_t period = has_own ? terms->period : options->period;
	uint64_t frequency = has_own ? terms->frequency : options->frequency;
	struct event_attr *attr = &planned->attr;

	if (!period && !frequency)
		period = marks_a_place(planned->event) ? 1 : terms->default_period;
	if (!period && !frequency)
		frequency = frequency_choose(configuration, planned);
	if (frequency)
		return frequency_set(configuration, frequency, attr);
	attr->sample_period = period;
	/*
	 * With this field the kernel samples every hit of a software event, whatever the period,
	 * and gives the hit's own weight, such as the run time of sched_stat_runtime.
	 */
	if (period == 1 && is_traced(planned->event))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	return NULL;
}

static void stack_copy_configure(uint32_t size, struct event_attr *attr)
{
	uint32_t max = SAMPLING_STACK_MAX - (attr->sample_regs_intr ? ROOM_AFTER_STACK : 0);

	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user |= arch_unwind_registers(ARCH_HOST);
	attr->sample_stack_user = MIN(size, max);
}

static struct error *call_graph_configure(const struct sampling_options *options,
					  struct call_graph graph, struct event_attr *attr)
{
	if (graph.mode == CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph.max_stack;
	attr->exclude_callchain_kernel |= options->user_callchains;
	attr->exclude_callchain_user = options->kernel_callchains;
	if (options->kernel_callchains)
		return NULL;
	if (graph.mode == CALL_GRAPH_UNWIND)
		stack_copy_configure(graph.stack_size ?: SAMPLING_STACK_MAX, attr);
	if (graph.mode == CALL_GRAPH_DWARF) {
		stack_copy_configure(graph.stack_size ?: DWARF_STACK_SIZE, attr);
		attr->exclude_callchain_user = true;
	}
	if (graph.mode == CALL_GRAPH_LBR) {
		if (attr->branch_sample_type)
			return error_new(ERROR_USAGE,
					 "--call-graph lbr needs the branch stack for itself, "
					 "so it excludes -b and -j");
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
	return NULL;
}

static struct error *call_graph_of_event(const struct sampling_options *options,
					 const struct event_terms *terms, struct call_graph *graph)
{
	*graph = call_graph_of_run(options);
	if (terms->call_graph)
		TRY(call_graph_parse(terms->call_graph, graph));
	if (terms->max_stack) {
		graph->mode = graph->mode == CALL_GRAPH_NONE ? CALL_GRAPH_FP : graph->mode;
		graph->max_stack = (uint16_t)MIN(terms->max_stack, UINT16_MAX);
	}
	return terms->stack_size ? stack_size_check(terms->stack_size, &graph->stack_size) : NULL;
}

static struct error *fields_configure(const struct sampling_options *options,
				      struct planned_event *planned)
{
	const struct event *event = planned->event;
	struct event_attr *attr = &planned->attr;
	const char *own_branches = event->terms.branch_type;
	struct call_graph graph;

	for (size_t i = 0; i < COUNT_OF(optional_fields); i++) {
		if (*(const bool *)((const char *)options + optional_fields[i].flag))
			attr->sample_type |= optional_fields[i].field;
	}
	attr->branch_sample_type = own_branches ? 0 : options->branches;
	if (own_branches && !text_equal(own_branches, "no"))
		TRY(branch_filter_parse(own_branches, &attr->branch_sample_type));
	attr->sample_regs_user = options->user_registers;
	attr->sample_regs_intr = options->interrupt_registers;
	attr->sample_type |= (is_traced(event) ? PERF_SAMPLE_RAW : 0) |
			     (event->modifiers.retire_latency ? WEIGHT_FIELD : 0) |
			     (attr->branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0) |
			     (attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0) |
			     (attr->sample_regs_intr ? PERF_SAMPLE_REGS_INTR : 0);
	TRY(call_graph_of_event(options, &event->terms, &graph));
	return call_graph_configure(options, graph, attr);
}

/* The leader, unless it is `slots`, which like the top-down events under it can only count. */
static const struct planned_event *group_sampler(const struct plan *plan,
						 const struct planned_event *leader)
{
	const struct planned_event *other = NULL;
	bool is_top_down = false;

	for (uint32_t i = 1; i < leader->event->group_size; i++) {
		const struct planned_event *member = &plan->events.items[leader->leader + i];

		is_top_down |= member->event->needs_leader;
		if (!other && !member->event->needs_leader)
			other = member;
	}
	return is_top_down && other ? other : leader;
}

/* With :S, one event of a group samples, and its samples carry the counts of all. */
static void reading_configure(const struct plan *plan, struct planned_event *planned)
{
	const struct planned_event *leader = &plan->events.items[planned->leader];
	bool whole_group = leader->event->modifiers.sample_read && leader->event->group_size > 1;
	struct event_attr *attr = &planned->attr;

	if (!whole_group && !planned->event->modifiers.sample_read)
		return;
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format |= TIMES_FORMAT | (whole_group ? PERF_FORMAT_GROUP : 0);
	if (whole_group && planned != group_sampler(plan, leader)) {
		planned->rate_is_free = false;
		attr->freq = false;
		attr->sample_period = 0;
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = 0;
	}
}

static struct error *term_refused(const struct event *event, const char *term, const char *why)
{
	return error_hint(
		error_new(ERROR_USAGE, "the term %s of '%s' is not supported", term, event->name),
		"%s", why);
}

static struct error *event_check(const struct event *event)
{
	if (event->tool != TOOL_NONE)
		return error_hint(error_new(ERROR_USAGE, "'%s' cannot be sampled", event->name),
				  "'tacho stat' counts it");
	if (event->terms.time == SWITCH_OFF)
		return term_refused(event, "time=0", "records are put in order by their times");
	if (event->terms.max_events)
		return term_refused(event, "nr", "--max-size bounds a recording");
	return NULL;
}

static struct error *event_configure(const struct configuration *configuration,
				     struct planned_event *planned)
{
	const struct sampling_options *options = configuration->options;
	const struct event *event = planned->event;
	struct event_attr *attr = &planned->attr;

	TRY(event_check(event));
	TRY(fields_configure(options, planned));
	if (!options->no_samples)
		TRY(rate_configure(configuration, planned));
	reading_configure(configuration->plan, planned);
	attr->inherit = switch_or(event->terms.inherit, attr->inherit);
	attr->inherit_stat = options->thread_counts;
	attr->read_format |= options->thread_counts ? TIMES_FORMAT : 0;
	attr->write_backward = switch_or(event->terms.overwrite, options->overwrite);
	planned->clock_may_stand_in = event->source == SOURCE_DEFAULT ||
				      (attr->type == PERF_TYPE_HARDWARE &&
				       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES);
	if (attr->write_backward != configuration->plan->overwrites)
		return term_refused(event, "overwrite", "give it to every event or to none");
	return NULL;
}

static struct call_graph call_graph_of_waits(const struct sampling_options *options)
{
	struct call_graph graph = call_graph_of_run(options);

	graph.mode = graph.mode == CALL_GRAPH_FP ? CALL_GRAPH_FP : CALL_GRAPH_UNWIND;
	return graph;
}

/*
 * A switch happens in the kernel. So --all-user takes only the kernel's frames from its sample, and
 * a user who may not see the kernel gets no sample at all, but still the switch records.
 */
static struct error *off_cpu_configure(const struct configuration *configuration,
				       struct planned_event *planned)
{
	struct call_graph graph = call_graph_of_waits(configuration->options);
	struct event_attr *attr = &planned->attr;

	if (configuration->limits.user_space_only)
		graph.mode = CALL_GRAPH_FP;
	/* The registers still hold the arguments of the system call. */
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = arch_unwind_registers(ARCH_HOST);
	planned->name = OFF_CPU_EVENT_NAME;
	planned->keeps_switches = configuration->options->switch_events;
	planned->threshold = (uint64_t)configuration->options->off_cpu_threshold_ms * MILLISECOND;
	attr->sample_period = 1;
	attr->context_switch = plan_find(configuration->plan, ROLE_LOCK_HELD) == NO_ID;
	attr->write_backward = configuration->plan->overwrites;
	attr->exclude_callchain_kernel =
		attr->exclude_kernel || configuration->limits.user_space_only;
	attr->exclude_kernel = configuration->limits.user_space_only;
	return call_graph_configure(configuration->options, graph, attr);
}

static void runnable_configure(struct planned_event *planned)
{
	planned->name = RUNNABLE_EVENT_NAME;
	if (!is_traced(planned->event))
		return;
	planned->attr.sample_period = 1;
	planned->attr.sample_type |= PERF_SAMPLE_RAW;
	planned->attr.exclude_kernel = false;
}

static struct error *lock_held_configure(const struct sampling_options *options,
					 struct planned_event *planned)
{
	struct event_attr *attr = &planned->attr;

	planned->name = LOCK_HELD_EVENT_NAME;
	attr->sample_period = 1;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = arch_unwind_registers(ARCH_HOST);
	attr->exclude_callchain_kernel = true;
	/* The other two events are not always on: see wait_sparing.h. */
	attr->context_switch = true;
	attr->exclude_kernel = attr->exclude_user = false;
	return call_graph_configure(options, call_graph_of_waits(options), attr);
}

/* Whether the event's samples are meant to be spread over all of a thread's CPU time. */
static bool measures_cpu_time(const struct plan *plan, const struct planned_event *planned)
{
	const struct event_attr *attr = &planned->attr;
	bool is_cycles = attr->type == PERF_TYPE_HARDWARE &&
			 (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;

	return (attr_is_clock(attr) || is_cycles) && attr->freq && !attr->write_backward &&
	       !(attr->sample_type & PERF_SAMPLE_READ) && !planned->event->modifiers.privilege &&
	       !plan->options.all_user && !plan->options.all_kernel;
}

/* The first such name is chosen. It has an event for each kind of core. */
static void coverage_configure(struct plan *plan)
{
	const struct event *first = NULL;

	vector_each(planned, &plan->events) {
		if (!target_has_tasks(plan->target) || !measures_cpu_time(plan, planned) ||
		    (first && (first->source != planned->event->source ||
			       first->attr.type != planned->attr.type ||
			       first->attr.config >> 32 == planned->attr.config >> 32)))
			continue;
		first = first ?: planned->event;
		planned->covers_cpu_time = true;
		planned->attr.context_switch = true;
	}
}

static void sideband_configure(const struct sampling_options *options, const struct plan *plan,
			       struct event_attr *sideband)
{
	sideband->mmap = sideband->mmap2 = sideband->comm = sideband->comm_exec = sideband->task =
		true;
	sideband->build_id = !options->no_build_ids;
	sideband->mmap_data = options->data_mappings;
	sideband->namespaces = options->namespaces;
	sideband->cgroup = options->cgroup;
	vector_each(planned, &plan->events) {
		const struct event_attr *attr = &planned->attr;

		sideband->inherit |= attr->inherit;
		sideband->ksymbol |= !attr->exclude_kernel && !options->no_bpf;
		/* perf's unwinder finds .eh_frame through its mapping, which is not executable. */
		sideband->mmap_data |= attr->sample_stack_user && !sampling_unwinds(attr);
	}
}

static void common_configure(const struct sampling_options *options, struct plan *plan)
{
	bool with_cpu = options->cpu || options->raw || options->off_cpu ||
			!target_has_tasks(plan->target) || plan->target->cpus.numbers.count;

	vector_each(planned, &plan->events)
		with_cpu |= is_traced(planned->event);
	vector_each(planned, &plan->events) {
		struct event_attr *attr = &planned->attr;

		attr->sample_type = COMMON_FIELDS | (with_cpu ? PERF_SAMPLE_CPU : 0);
		attr->read_format = PERF_FORMAT_ID | READ_FORMAT_LOST;
		attr->sample_id_all = true;
		attr->use_clockid = true;
		attr->clockid = plan->clock;
	}
}

struct error *sampling_configure(const struct sampling_options *options,
				 struct sampling_limits limits, struct plan *plan)
{
	struct configuration configuration = { options, limits, plan };
	struct planned_event *first = &plan->events.items[plan_find(plan, ROLE_CHOSEN)];

	if (options->frequency && options->period)
		return error_new(ERROR_USAGE, "-F and -c exclude each other");
	if (options->user_callchains && options->kernel_callchains)
		return error_new(ERROR_USAGE,
				 "--user-callchains and --kernel-callchains exclude each other");
	plan->max_frequency = limits.frequency;
	plan->clock = options->clock.chosen ? options->clock.id : CLOCK_MONOTONIC;
	plan->overwrites = switch_or(first->event->terms.overwrite, options->overwrite);
	common_configure(options, plan);
	vector_each(planned, &plan->events) {
		if (planned->event->role == ROLE_CHOSEN)
			TRY(event_configure(&configuration, planned));
		else if (planned->event->role == ROLE_OFF_CPU)
			TRY(off_cpu_configure(&configuration, planned));
		else if (planned->event->role == ROLE_RUNNABLE)
			runnable_configure(planned);
		else if (planned->event->role == ROLE_LOCK_HELD)
			TRY(lock_held_configure(options, planned));
	}
	if (options->switch_events && !options->off_cpu) {
		first->attr.context_switch = true;
		first->keeps_switches = true;
	}
	coverage_configure(plan);
	vector_each(planned, &plan->events)
		own_samples_configure(plan, planned);
	sideband_configure(options, plan, &plan->events.items[plan_find(plan, ROLE_SIDEBAND)].attr);
	return NULL;
}
