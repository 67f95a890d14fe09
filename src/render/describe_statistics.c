#include <inttypes.h>

#include "base/escape.h"
#include "render/describe.h"

/* `total` is 0 for a line without a share. */
static void write_count(struct output *output, const char *name, uint64_t count, uint64_t total)
{
	output_format(output, "%20s events: %10" PRIu64, name, count);
	if (total)
		output_format(output, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	output_char(output, '\n');
}

void describe_statistics(const struct reader *reader, struct output *output)
{
	const struct reader_counts *counts = &reader->counts;

	output_format(output, "\nAggregated stats:%s\n",
		      counts->aux_bytes ? " (AUX data is not decoded)" : "");
	write_count(output, "TOTAL", counts->total, 0);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (counts->by_type[type])
			write_count(output, record_type_name(type), counts->by_type[type],
				    counts->total);
	if (counts->unknown_type)
		write_count(output, "UNKNOWN", counts->unknown_type, counts->total);
	for (size_t i = 0; i < counts->by_event.count; i++) {
		const struct event_counts *event = &counts->by_event.items[i];

		if (!event->samples && !event->lost_samples)
			continue;
		escape_terminal(output, reader->source.recording->events.items[i]->name);
		output_text(output, " stats:\n");
		if (event->samples)
			write_count(output, "SAMPLE", event->samples, 0);
		if (event->lost_samples)
			write_count(output, "LOST_SAMPLES", event->lost_samples, 0);
	}
}
