#include "capture/sample/sampling_aux.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/open/diagnosis.h"
#include "event/trace_pmu.h"
#include "kernel/perf_clock.h"

/* The kernel fills one half of an area while the other is read. */
enum { MIN_PAGES = 2 };

/* A tracing event takes no samples. perf's decoder gives its own the fields that the attr has. */
#define DECODED_FIELDS                                                                  \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

struct error *aux_snapshot_parse(const char *text, struct aux_plan *aux)
{
	const char *size = text_after(text ?: "", "e") ?: text ?: "";

	aux->snapshots = true;
	aux->snapshot_at_end = text && size != text;
	aux->snapshot_size = 0;
	if (*size && (!text_to_size(size, &aux->snapshot_size) || !aux->snapshot_size ||
		      aux->snapshot_size > LARGEST_RING))
		return error_new(ERROR_USAGE,
				 "--snapshot takes e, a size up to 4G, or both, not '%s'", text);
	return NULL;
}

struct error *aux_size_parse(const char *text, struct aux_plan *aux)
{
	TRY(ring_size_parse(text, &aux->size));
	if (aux->size < MIN_PAGES * (size_t)getpagesize())
		return error_new(ERROR_USAGE, "an AUX area has at least %d pages, not '%s'",
				 MIN_PAGES, text);
	return NULL;
}

static bool has_trace(const struct event_list *events)
{
	vector_each(event, &events->events) {
		if (event->trace)
			return true;
	}
	return false;
}

/* The sideband's event stays the last. */
struct error *sampling_aux_add_events(const struct sampling_options *options,
				      struct catalogue *catalogue, struct event_list *events)
{
	if (!has_trace(events) && (options->aux.snapshots || options->aux.size))
		return error_hint(
			error_new(ERROR_USAGE, "%s is for a hardware trace, and no event has one",
				  options->aux.snapshots ? "-S" : "the AUX area of -m"),
			"record -e intel_pt// or -e arm_spe//; for samples, there is --overwrite");
	if (!has_trace(events))
		return NULL;
	vector_last(&events->events)->role = ROLE_SWITCHES;
	TRY(event_list_parse(events, catalogue, "dummy:u"));
	vector_last(&events->events)->role = ROLE_SIDEBAND;
	return NULL;
}

static struct error *conflict(const char *option, const struct event *event, const char *hint)
{
	return error_hint(error_new(ERROR_USAGE, "%s does not work with the hardware trace '%s'",
				    option, event->name),
			  "%s", hint);
}

#define HINT_RATE "arm_spe takes a period, with -c or period=, and intel_pt traces everything"
#define HINT_DECODER \
	"perf's decoder makes stacks and branch lists: see --itrace in 'man perf-script'"

/* With other events beside the trace, these options are for those. */
static struct error *lone_trace_check(const struct sampling_options *options,
				      const struct event *event)
{
	if (options->frequency || (options->period && event->trace == TRACE_INTEL_PT))
		return conflict(options->frequency ? "-F" : "-c", event, HINT_RATE);
	if (options->call_graph.mode != CALL_GRAPH_NONE || options->branches)
		return conflict(options->branches ? "-b or -j" : "-g or --call-graph", event,
				HINT_DECODER);
	if (options->user_registers || options->interrupt_registers)
		return conflict("--user-regs or -I", event, "add an event that samples, with -e");
	return options->no_samples ? conflict("-n", event, "leave -n out") : NULL;
}

static struct error *trace_check(const struct sampling_options *options,
				 const struct planned_event *planned)
{
	const struct event *event = planned->event;
	const struct event_terms *terms = &event->terms;

	if (event->trace == TRACE_OTHER)
		return error_hint(error_new(ERROR_UNSUPPORTED,
					    "tacho cannot record the trace of %s", event->pmu),
				  "it records intel_pt and arm_spe; use perf for this one");
	if (options->clock.chosen)
		return conflict("-k", event, "its times match only the kernel's own clock");
	if (options->off_cpu)
		return conflict("--off-cpu", event, "record the two in separate runs");
	if (planned->attr.write_backward)
		return conflict("--overwrite", event, "-S keeps only the newest trace");
	if (planned->attr.sample_type & PERF_SAMPLE_READ)
		return conflict("the modifier S", event, "put the trace outside that group");
	if (terms->frequency || (terms->period && event->trace == TRACE_INTEL_PT))
		return conflict(terms->frequency ? "freq=" : "period=", event, HINT_RATE);
	if (terms->call_graph || terms->max_stack || terms->stack_size || terms->branch_type)
		return conflict("a term for stacks or branches", event, HINT_DECODER);
	return NULL;
}

/* One name may stand for a PMU on each kind of core, but a CPU writes one trace at a time. */
static struct error *traces_check(const struct sampling_options *options, struct plan *plan)
{
	const struct event *first = NULL;
	bool has_samples = false;

	vector_each(planned, &plan->events) {
		const struct event *event = planned->event;

		has_samples |= event->role == ROLE_CHOSEN && !event->trace;
		if (!event->trace)
			continue;
		TRY(trace_check(options, planned));
		vector_each(other, &plan->events) {
			if (other < planned && other->event->trace &&
			    (other->event->trace != event->trace ||
			     other->attr.type == planned->attr.type))
				return conflict(other->name, event, "record one trace at a time");
		}
		first = first ?: event;
	}
	plan->aux.event = first;
	return first && !has_samples ? lone_trace_check(options, first) : NULL;
}

static void trace_configure(const struct sampling_options *options, struct planned_event *planned)
{
	const struct event *event = planned->event;
	struct event_attr *attr = &planned->attr;

	attr->sample_type &= DECODED_FIELDS;
	attr->freq = attr->exclude_callchain_kernel = attr->exclude_callchain_user = false;
	attr->sample_regs_user = attr->sample_regs_intr = attr->branch_sample_type = 0;
	attr->sample_stack_user = attr->sample_max_stack = 0;
	attr->sample_period = 1;
	if (event->trace != TRACE_ARM_SPE)
		return;
	attr->sample_period = event->terms.period ?: options->period ?: event->terms.default_period;
	attr->sample_type |= PERF_SAMPLE_DATA_SRC;
	if (attr->config & trace_pmu_mask(event->pmu, "pa_enable"))
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
}

/*
 * Only the switch records tell a decoder whose trace a CPU's is, so they come from one event, which
 * stays on. Timers that vary or add to an event's samples would need switch records of their own.
 */
static void event_configure(const struct sampling_options *options, const struct plan *plan,
			    struct planned_event *planned)
{
	struct event_attr *attr = &planned->attr;

	attr->use_clockid = false;
	attr->clockid = 0;
	attr->sample_type |= PERF_SAMPLE_CPU;
	planned->rate_is_free = planned->covers_cpu_time = false;
	planned->keeps_switches = planned->event->role == ROLE_SWITCHES &&
				  (!plan->target->per_thread || options->switch_events);
	attr->context_switch = planned->keeps_switches;
	if (planned->event->trace)
		trace_configure(options, planned);
}

static struct error *size_settle(struct aux_plan *aux)
{
	enum { USUAL_SIZE = 4 << 20, USUALLY_ENOUGH = 128 << 10 };

	if (aux->size && aux->snapshot_size > aux->size)
		return error_hint(error_new(ERROR_USAGE,
					    "a snapshot of %" PRIu64
					    " bytes does not fit an AUX area of %zu",
					    aux->snapshot_size, aux->size),
				  "give a larger area with -m ,SIZE");
	aux->size_enough = aux->size ?: MAX(aux->snapshot_size, (uint64_t)USUALLY_ENOUGH);
	aux->size = aux->size ?: MAX(aux->snapshot_size, (uint64_t)USUAL_SIZE);
	return NULL;
}

struct error *sampling_aux_configure(const struct sampling_options *options, struct plan *plan)
{
	plan->aux = options->aux;
	TRY(traces_check(options, plan));
	if (!plan->aux.event)
		return NULL;
	TRY(size_settle(&plan->aux));
	vector_each(planned, &plan->events)
		event_configure(options, plan, planned);

	struct event_attr *sideband = &plan->events.items[plan_find(plan, ROLE_SIDEBAND)].attr;

	plan->events.items[plan_find(plan, ROLE_SWITCHES)].attr.inherit = sideband->inherit;
	/* The kernel patches its own code, and says so to whoever watches the CPU that does it. */
	sideband->text_poke = plan->aux.event->trace == TRACE_INTEL_PT &&
			      !plan->aux.event->attr.exclude_kernel &&
			      !target_has_tasks(plan->target);
	plan->clock = CLOCK_MONOTONIC_RAW;
	TRY(diagnosis_of_access());
	return perf_clock_offset(&plan->clock_offset);
}
