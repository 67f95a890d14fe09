#include "capture/auxtrace/aux_info.h"

#include "event/trace_pmu.h"
#include "wire/encode.h"

/* How the file tells which thread a CPU ran. */
enum { SWITCHES_NONE = 0, SWITCHES_OF_TASKS = 2, SWITCHES_OF_CPUS = 3 };

static uint64_t pmu_number(const struct event *event, const char *file)
{
	int64_t value;

	return sysfs_read_integer(&value, SYSFS_PMUS "/%s/%s", event->pmu, file) ? (uint64_t)value :
										   0;
}

/* The ticks of the time stamp counter to those of the crystal, which MTC packets count. */
static void crystal_ratio_encode(const struct event *event, struct output *output)
{
	char line[64], *rest;

	if (!sysfs_read_line(line, sizeof(line), SYSFS_PMUS "/%s/tsc_art_ratio", event->pmu))
		*line = '\0';
	output_u64(output, strtoull(line, &rest, 10));
	output_u64(output, *rest == ':' ? strtoull(rest + 1, NULL, 10) : 0);
}

static void intel_pt_encode(const struct plan *plan, const struct event *event,
			    const struct time_conversion *conversion, struct output *output)
{
	const struct target *target = plan->target;

	output_u64(output, AUXTRACE_INTEL_PT);
	output_u64(output, event->attr.type);
	output_u64(output, conversion->shift);
	output_u64(output, conversion->multiplier);
	output_u64(output, conversion->zero);
	output_u64(output, conversion->is_known);
	output_u64(output, trace_pmu_mask(event->pmu, "tsc"));
	output_u64(output, trace_pmu_mask(event->pmu, "noretcomp"));
	output_u64(output, target->per_thread	    ? SWITCHES_NONE :
			   target_has_tasks(target) ? SWITCHES_OF_TASKS :
						      SWITCHES_OF_CPUS);
	output_u64(output, plan->aux.snapshots);
	output_u64(output, !target->per_thread);
	output_u64(output, trace_pmu_mask(event->pmu, "mtc"));
	output_u64(output, trace_pmu_mask(event->pmu, "mtc_period"));
	crystal_ratio_encode(event, output);
	output_u64(output, trace_pmu_mask(event->pmu, "cyc"));
	output_u64(output, pmu_number(event, "max_nonturbo_ratio"));
	output_u64(output, event->filter ? strlen(event->filter) : 0);
	if (event->filter)
		record_text_encode(event->filter, output);
	output_u64(output, pmu_number(event, "caps/event_trace"));
}

/* The first layout, which every perf reads. They take the kind of core from the file's header. */
static void arm_spe_encode(const struct plan *plan, const struct event *event,
			   struct output *output)
{
	output_u64(output, AUXTRACE_ARM_SPE);
	output_u64(output, event->attr.type);
	output_u64(output, !plan->target->per_thread);
}

struct error *aux_info_encode(const struct plan *plan, const struct time_conversion *conversion,
			      struct output *output)
{
	const struct event *event = plan->aux.event;
	size_t start;

	if (conversion->is_known) {
		start = record_begin(RECORD_TIME_CONV, 0, output);
		output_bytes(output, conversion, sizeof(*conversion));
		record_end(start, output);
	}
	start = record_begin(RECORD_AUXTRACE_INFO, 0, output);
	if (event->trace == TRACE_INTEL_PT)
		intel_pt_encode(plan, event, conversion, output);
	else
		arm_spe_encode(plan, event, output);
	record_end(start, output);
	return output_flush(output);
}
