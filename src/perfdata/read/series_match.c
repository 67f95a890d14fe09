#include "perfdata/read/series_match.h"

#include "base/text.h"
#include "wire/tracing.h"

/* A tracepoint's id is each boot's own, and comes before these lines. */
static struct bytes format_lines(const struct recording *recording, const struct event_attr *attr)
{
	static const char start[] = "\nformat:", end[] = "\nprint fmt:";
	struct tracepoint_format format;

	if (!tracing_find(recording->tracing_data, attr->config, &format))
		return (struct bytes){ 0 };
	const uint8_t *from = memmem(format.text.data, format.text.size, start, strlen(start));
	size_t size = from ? format.text.size - (size_t)(from - format.text.data) : 0;
	const uint8_t *to = from ? memmem(from, size, end, strlen(end)) : NULL;

	return (struct bytes){ from, to ? (size_t)(to - from) : size };
}

static bool formats_are_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Samples that have their periods add up at any rate; but cycles are turned into time by it. */
static bool rates_agree(const struct event_attr *a, const struct event_attr *b)
{
	return (a->freq == b->freq && a->sample_period == b->sample_period) ||
	       ((a->sample_type & PERF_SAMPLE_PERIOD) && a->type != PERF_TYPE_HARDWARE);
}

/* NULL if there is none. Each boot numbers its tracepoints and its other PMUs anew. */
static const char *attr_difference(const struct event_attr *a, const struct event_attr *b)
{
	if (MIN(a->type, PERF_TYPE_MAX) != MIN(b->type, PERF_TYPE_MAX) ||
	    (a->type < PERF_TYPE_MAX && a->type != PERF_TYPE_TRACEPOINT && a->config != b->config))
		return "counts something else";
	if (a->exclude_user != b->exclude_user || a->exclude_kernel != b->exclude_kernel)
		return "counts at other privilege levels";
	if ((a->sample_type ^ b->sample_type) & PERF_SAMPLE_CALLCHAIN)
		return "has stacks in only one of them";
	if (a->sample_type != b->sample_type || a->read_format != b->read_format ||
	    a->sample_id_all != b->sample_id_all || a->sample_regs_user != b->sample_regs_user ||
	    a->sample_regs_intr != b->sample_regs_intr ||
	    a->branch_sample_type != b->branch_sample_type)
		return "has other fields in its samples";
	return rates_agree(a, b) ? NULL : "is sampled at another rate";
}

static const char *event_difference(const struct recording *first, const struct recording *other,
				    size_t index)
{
	const struct recorded_event *a = first->events.items[index],
				    *b = other->events.items[index];

	if (a->leader != b->leader)
		return "is in another group";
	if (a->attr.type == PERF_TYPE_TRACEPOINT && b->attr.type == PERF_TYPE_TRACEPOINT &&
	    !formats_are_equal(format_lines(first, &a->attr), format_lines(other, &b->attr)))
		return "has another format";
	return attr_difference(&a->attr, &b->attr);
}

static const char *names_write(const struct recording *recording, struct output *output)
{
	vector_each(event, &recording->events)
		output_format(output, "%s%s", (*event)->index ? ", " : "", (*event)->name);
	return output_string(output);
}

static void difference_write(const struct recording *first, const struct recording *other,
			     struct output *difference)
{
	AUTO_OUTPUT struct output first_names = { 0 }, other_names = { 0 };

	if (!text_equal(names_write(first, &first_names), names_write(other, &other_names)) ||
	    first->events.count != other->events.count)
		output_format(difference, "its events are %s, and not %s",
			      output_string(&other_names), output_string(&first_names));
	else if (first->arch != other->arch)
		output_text(difference, "it is from another architecture");
	for (size_t i = 0; i < first->events.count && !difference->size; i++) {
		const char *how = event_difference(first, other, i);

		if (how)
			output_format(difference, "the event %s %s", first->events.items[i]->name,
				      how);
	}
}

struct error *series_check_match(const struct reader *first, const struct reader *other)
{
	const struct recording *recording = other->source.recording;
	AUTO_OUTPUT struct output difference = { 0 };

	if (recording->is_stat || recording->simpleperf_files.size ||
	    recording->simpleperf_messages.size)
		return error_hint(
			error_new(ERROR_FAILED, "'%s' cannot be part of a series: it %s",
				  other->name,
				  recording->is_stat ? "holds counts" : "is simpleperf's"),
			"read it alone");
	difference_write(first->source.recording, recording, &difference);
	TRY(output_flush(&difference));
	if (difference.size == 0)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "'%s' does not match '%s': %s", other->name,
				    first->name, output_string(&difference)),
			  "read them apart, or record both with the same options; 'tacho evlist "
			  "-v -i FILE' shows a file's events");
}
