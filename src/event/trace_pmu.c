#include "event/trace_pmu.h"

#include <inttypes.h>

#include "base/text.h"

enum {
	/* An MTC packet each 8 ticks of the crystal, and a PSB, where decoding can start, each 16
	 * KiB.
	 */
	WANTED_PERIOD = 3,
	/* The longest least interval that the architecture allows a processor to have. */
	SAFE_SPE_INTERVAL = 4096,
};

/* Intel PT's optional terms. */
static const struct {
	const char *term, *capability;
	const char *values; /* the capability that has a bit for each value, or NULL */
} optional_terms[] = {
	{ "cyc", "psb_cyc" },
	{ "cyc_thresh", "psb_cyc", "cycle_thresholds" },
	{ "psb_period", "psb_cyc", "psb_periods" },
	{ "mtc", "mtc" },
	{ "mtc_period", "mtc", "mtc_periods" },
	{ "ptw", "ptwrite" },
	{ "fup_on_ptw", "ptwrite" },
	{ "pwr_evt", "power_event_trace" },
	{ "event", "event_trace" },
	{ "notnt", "tnt_disable" },
};

/* Intel PT's are in hex. 0 if there is no such file. */
static uint64_t capability_of(const struct pmu *pmu, const char *name)
{
	char line[32];

	return sysfs_read_line(line, sizeof(line), SYSFS_PMUS "/%s/caps/%s", pmu->name, name) ?
		       strtoull(line, NULL, 16) :
		       0;
}

uint64_t trace_pmu_mask(const char *pmu, const char *term)
{
	struct pmu_field field;

	if (error_discard(pmu_find_field(&(struct pmu){ .name = pmu }, term, &field)))
		return 0;
	return field.config == 0 ? field.mask : 0;
}

static bool is_given(const struct term *terms, const char *name)
{
	for (; terms; terms = terms->next) {
		if (text_equal(terms->name.text, name) || text_equal(terms->name.text, "config"))
			return true;
	}
	return false;
}

static struct error *default_set(const struct pmu *pmu, const struct term *given, const char *term,
				 uint64_t value, struct event_attr *attr)
{
	struct pmu_field field;

	TRY(pmu_find_field(pmu, term, &field));
	if (!is_given(given, term))
		pmu_field_store(field, value, attr);
	return NULL;
}

/* Of the values whose bits are set: the greatest up to the wanted one, or else the least. */
static uint64_t period_choose(uint64_t values)
{
	uint64_t short_enough = values & ((2 << WANTED_PERIOD) - 1);

	if (short_enough)
		return 63 - (uint64_t)__builtin_clzll(short_enough);
	return values ? (uint64_t)__builtin_ctzll(values) : 0;
}

static struct error *intel_pt_set_defaults(const struct pmu *pmu, const struct term *given,
					   struct event_attr *attr)
{
	uint64_t mtc_periods = capability_of(pmu, "mtc") ? capability_of(pmu, "mtc_periods") : 0;

	TRY(default_set(pmu, given, "tsc", 1, attr));
	TRY(default_set(pmu, given, "mtc", mtc_periods != 0, attr));
	TRY(default_set(pmu, given, "mtc_period", period_choose(mtc_periods), attr));
	if (capability_of(pmu, "psb_cyc"))
		TRY(default_set(pmu, given, "psb_period",
				period_choose(capability_of(pmu, "psb_periods")), attr));
	TRY(default_set(pmu, given, "branch", 1, attr));
	/* Without pt=1 the kernel refuses branch=1, and ignores branch=0. */
	return default_set(pmu, NULL, "pt", !is_given(given, "config"), attr);
}

struct error *trace_pmu_set_defaults(const struct pmu *pmu, const struct term *given,
				     struct event *event)
{
	int64_t interval;

	event->trace = pmu_trace_kind(pmu->name);
	if (event->trace == TRACE_INTEL_PT)
		return intel_pt_set_defaults(pmu, given, &event->attr);
	if (event->trace != TRACE_ARM_SPE)
		return NULL;
	if (!sysfs_read_integer(&interval, SYSFS_PMUS "/%s/caps/min_interval", pmu->name) ||
	    interval <= 0)
		interval = SAFE_SPE_INTERVAL;
	event->terms.default_period = (uint64_t)interval;
	/* Only by its time is a sample matched with its thread and that thread's mappings. */
	return default_set(pmu, given, "ts_enable", 1, &event->attr);
}

static struct error *value_refused(const char *term, uint64_t value, uint64_t values)
{
	AUTO_OUTPUT struct output list = { 0 };

	for (; values; values &= values - 1)
		output_format(&list, "%s%d", list.size ? ", " : "", __builtin_ctzll(values));
	return error_hint(
		error_new(ERROR_UNSUPPORTED, "this processor has no %s=%" PRIu64, term, value),
		"it takes %s", output_string(&list));
}

struct error *trace_pmu_check(const struct pmu *pmu, const struct event_attr *attr)
{
	if (pmu_trace_kind(pmu->name) != TRACE_INTEL_PT)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(optional_terms); i++) {
		const char *term = optional_terms[i].term, *listing = optional_terms[i].values;
		uint64_t mask = trace_pmu_mask(pmu->name, term);

		if (!(attr->config & mask))
			continue;
		if (!capability_of(pmu, optional_terms[i].capability))
			return error_hint(error_new(ERROR_UNSUPPORTED,
						    "this processor's %s cannot do '%s'", pmu->name,
						    term),
					  "leave that term out");
		uint64_t value = (attr->config & mask) >> __builtin_ctzll(mask);
		uint64_t values = listing ? capability_of(pmu, listing) : UINT64_MAX;
		if (value > 63 || !(values >> value & 1))
			return value_refused(term, value, values);
	}
	return NULL;
}
