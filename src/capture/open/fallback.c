#include "capture/open/fallback.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "capture/open/diagnosis.h"
#include "capture/open/dummy.h"
#include "kernel/permissions.h"
#include "wire/losses.h"

enum { PRECISE_IP_MAX = 3 };

/* Something that an attr can ask for and that Linux 4.18 does not have. */
struct feature {
	const char *since;
	struct event_attr bits; /* in flags, sample_type and read_format */
	uint64_t only_with; /* the sample_type that makes it new, or 0 */
	uint64_t instead; /* the sample_type that takes its place, or 0 */
	const char *loss; /* NULL if the user loses nothing by it */
};

/* Newest first. */
static const struct feature features[] = {
	{ "6.19", { .defer_callchain = 1, .defer_output = 1 } },
	{ "6.12",
	  { .inherit = 1 },
	  .only_with = PERF_SAMPLE_READ,
	  .loss = "threads and processes that start later are not sampled with :S" },
	{ "6.0", { .read_format = READ_FORMAT_LOST } },
	{ "5.12", { .build_id = 1 } },
	{ "5.12",
	  { .sample_type = PERF_SAMPLE_WEIGHT_STRUCT },
	  .instead = PERF_SAMPLE_WEIGHT,
	  .loss = "samples have a plain weight, without instruction or retire latency" },
	{ "5.11",
	  { .sample_type = PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE },
	  .loss = "samples have no page sizes" },
	{ "5.9", { .text_poke = 1 } },
	{ "5.7",
	  { .cgroup = 1, .sample_type = PERF_SAMPLE_CGROUP },
	  .loss = "samples have no cgroup" },
	{ "5.1", { .ksymbol = 1, .bpf_event = 1 } },
};

/* A refused open, and what a fallback needs to mend it. */
struct refusal {
	struct plan *plan;
	struct planned_event *planned;
	struct notes *notes;
};

static bool feature_is_used(const struct feature *feature, const struct event_attr *attr)
{
	return (attr->sample_type & feature->only_with) == feature->only_with &&
	       ((attr->flags & feature->bits.flags) ||
		(attr->sample_type & feature->bits.sample_type) ||
		(attr->read_format & feature->bits.read_format));
}

/* Opening a dummy separates a feature that the kernel lacks from an event that it rejects. */
static bool feature_is_missing(const struct feature *feature)
{
	struct event_attr attr = dummy_attr();

	attr.flags |= feature->bits.flags;
	attr.sample_type = feature->bits.sample_type | feature->only_with | PERF_SAMPLE_TID;
	attr.read_format = feature->bits.read_format;
	return attr_try(&attr, 0, -1) == EINVAL;
}

static bool drop_missing_feature(const struct refusal *refusal)
{
	struct event_attr *attr = &refusal->planned->attr;

	for (const struct feature *feature = features; feature < features + COUNT_OF(features);
	     feature++) {
		if (!feature_is_used(feature, attr) || !feature_is_missing(feature))
			continue;
		attr->flags &= ~feature->bits.flags;
		attr->sample_type =
			(attr->sample_type & ~feature->bits.sample_type) | feature->instead;
		attr->read_format &= ~feature->bits.read_format;
		if (feature->loss)
			notes_add_as(refusal->notes, NOTE_FALLBACK, NULL, "%s: that needs Linux %s",
				     feature->loss, feature->since);
		return true;
	}
	return false;
}

static bool lower_frequency(const struct refusal *refusal)
{
	struct event_attr *attr = &refusal->planned->attr;
	int64_t max = attr->freq ? kernel_setting("perf_event_max_sample_rate", 0) : 0;

	if (max <= 0 || attr->sample_freq <= (uint64_t)max)
		return false;
	notes_add_as(
		refusal->notes, NOTE_FALLBACK, "raise the sysctl kernel.perf_event_max_sample_rate",
		"sampling at %" PRId64 " Hz, the most that the kernel allows, not %" PRIu64 " Hz",
		max, attr->sample_freq);
	attr->sample_freq = (uint64_t)max;
	return true;
}

static bool lower_precision(const struct refusal *refusal)
{
	struct planned_event *planned = refusal->planned;

	if (!planned->event->modifiers.precise_max || !planned->attr.precise_ip)
		return false;
	planned->attr.precise_ip--;
	return true;
}

/*
 * Apple's PMU, and precise events on some others, cannot count a guest. It comes after each lower
 * precision has been tried, because AMD's IBS takes precise_ip 2 only without exclude_guest.
 */
static bool exclude_guest(const struct refusal *refusal)
{
	struct planned_event *planned = refusal->planned;

	if (planned->attr.exclude_guest || planned->event->modifiers.guest_or_host ||
	    planned->event->pmu_kind != PMU_CORE)
		return false;
	planned->attr.exclude_guest = true;
	if (planned->event->modifiers.precise_max && planned->attr.type != PERF_TYPE_SOFTWARE)
		planned->attr.precise_ip = PRECISE_IP_MAX;
	return true;
}

static bool name_ends_in_modifiers(const char *name)
{
	size_t length = strlen(name);

	while (length && strchr("ukhIGHpPSDWeRXb", name[length - 1]))
		length--;
	return length && strchr(":/", name[length - 1]);
}

static bool exclude_kernel(const struct refusal *refusal)
{
	struct planned_event *planned = refusal->planned;
	struct event_attr *attr = &planned->attr;

	if (attr->exclude_kernel || attr->exclude_user || planned->event->modifiers.privilege ||
	    event_is_kernel_only(planned->event))
		return false;
	const char *name = arena_format(&refusal->plan->arena, "%s%s", planned->name,
					name_ends_in_modifiers(planned->name) ? "u" : ":u");
	if (!name)
		return false;
	planned->name = name;
	attr->exclude_kernel = attr->exclude_hv = true;
	attr->branch_sample_type &= ~(uint64_t)(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV);
	if (attr->sample_period && !planned_event_is_sideband(planned))
		notes_add_as(refusal->notes, NOTE_FALLBACK, HINT_SEE_KERNEL,
			     NOTE_KERNEL_NOT_SAMPLED);
	return true;
}

/* New kernels refuse kernel frames to an ordinary user even if no sample is taken in the kernel. */
static bool exclude_kernel_frames(const struct refusal *refusal)
{
	struct event_attr *attr = &refusal->planned->attr;

	if (!attr->exclude_kernel || attr->exclude_callchain_kernel ||
	    !(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return false;
	attr->exclude_callchain_kernel = true;
	return true;
}

static bool substitute_clock(const struct refusal *refusal)
{
	struct planned_event *planned = refusal->planned;
	struct event_attr *attr = &planned->attr;

	if (!planned->clock_may_stand_in || attr->type == PERF_TYPE_SOFTWARE)
		return false;
	notes_add_as(refusal->notes, NOTE_FALLBACK, NULL,
		     "sampling 'cpu-clock' instead of 'cycles': %s",
		     diagnosis_missing_pmu() ?: "this machine's PMU cannot sample");
	planned->name = attr->exclude_kernel ? "cpu-clock:u" :
			attr->exclude_user   ? "cpu-clock:k" :
					       "cpu-clock";
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	return true;
}

/*
 * The retries end: each fallback changes the attr in one direction only, and exclude_guest, which
 * raises the precision again, applies once.
 */
static const struct fallback {
	int numbers[4];
	bool (*apply)(const struct refusal *refusal);
} fallbacks[] = {
	{ { EACCES, EPERM }, exclude_kernel },
	{ { EACCES, EPERM }, exclude_kernel_frames },
	{ { EINVAL }, drop_missing_feature },
	{ { EINVAL }, lower_frequency },
	{ { EINVAL, EOPNOTSUPP, ENOENT }, lower_precision },
	{ { EOPNOTSUPP }, exclude_guest },
	{ { ENOENT, ENXIO, ENODEV, EOPNOTSUPP }, substitute_clock },
};

bool fallback_apply(struct plan *plan, struct planned_event *planned, int number,
		    struct notes *notes)
{
	const struct refusal refusal = { plan, planned, notes };

	for (const struct fallback *row = fallbacks; row < fallbacks + COUNT_OF(fallbacks); row++) {
		for (size_t i = 0; i < COUNT_OF(row->numbers); i++) {
			if (row->numbers[i] == number && row->apply(&refusal))
				return true;
		}
	}
	return false;
}
