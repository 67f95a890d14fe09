#include "render/script/dump.h"

#include <inttypes.h>

#include "base/escape.h"
#include "render/script/writer.h"

enum { BYTES_A_LINE = 16 };

static void bytes_write(const uint8_t *bytes, size_t size, struct output *output)
{
	output_format(output, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t line = 0; line < size; line += BYTES_A_LINE) {
		size_t end = MIN(line + BYTES_A_LINE, size);

		output_format(output, ".  %04zx: ", line);
		for (size_t i = line; i < end; i++)
			output_bytes(output,
				     (char[]){ ' ', "0123456789abcdef"[bytes[i] >> 4],
					       "0123456789abcdef"[bytes[i] & 15] },
				     3);
		output_repeat(output, ' ', (ptrdiff_t)(2 + 3 * (line + BYTES_A_LINE - end)));
		for (size_t i = line; i < end; i++)
			output_char(output,
				    (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.'));
		output_char(output, '\n');
	}
}

static void sample_write(const struct item *item, struct output *output)
{
	const struct sample *sample = item->sample;
	uint64_t type = item->event->attr.sample_type;

	output_format(output,
		      "(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		      sample->misc, sample->sample_id.pid, sample->sample_id.tid, sample->ip,
		      sample->period, sample->address);
	if (type & PERF_SAMPLE_CALLCHAIN)
		output_format(output, "... FP chain: nr:%" PRIu64 "\n", sample->chain_length);
	for (uint64_t i = 0; i < sample->chain_length; i++)
		output_format(output, "..... %2" PRIu64 ": %016" PRIx64 "\n", i, sample->chain[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		output_format(output, "... branch stack: nr:%" PRIu64 "\n", sample->branch_count);
	for (uint64_t i = 0; i < sample->branch_count; i++)
		output_format(output, "..... %2" PRIu64 ": %016" PRIx64 " -> %016" PRIx64 "\n", i,
			      sample->branches[i].from, sample->branches[i].to);
	if (type & PERF_SAMPLE_STACK_USER)
		output_format(output, "... ustack: size %zu\n", sample->stack.size);
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		output_format(output, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		output_format(output, " . data_src: 0x%" PRIx64 "\n", sample->data_source);
	for (uint64_t i = 0; i < sample->read.count; i++) {
		struct counter_value value = counter_values_at(&sample->read, i);

		output_format(output, "%s..... id %016" PRIx64 ", value %016" PRIx64 "\n",
			      i ? "" : "... sample_read:\n", value.id, value.value);
	}
	output_text(output, " ... thread: ");
	escape_terminal(output, item->task->name);
	output_format(output, ":%d\n ...... dso: ", item->task->tid);
	escape_terminal(output,
			item->location->dso->object ? item->location->dso->path : "<not found>");
}

void dump_write(const struct item *item, const char *file, uint64_t *position,
		struct output *output)
{
	const struct record *record = item->record;
	struct sample_id id;

	output_format(output, "\n%#" PRIx64 "@", *position);
	escape_terminal(output, file);
	output_format(output, " [%#x]: event: %u\n", record->size, record->type);
	bytes_write((const uint8_t *)record, record->size, output);
	output_char(output, '\n');
	if (item->event && sample_id_decode(record, &item->event->attr, &id) && id.cpu >= 0)
		output_format(output, "%d ", id.cpu);
	output_format(output, "%" PRIu64 " %#" PRIx64 " [%#x]: PERF_RECORD_%s", item->time,
		      *position, record->size, record_type_name(record->type) ?: "UNKNOWN");
	if (item->kind == ITEM_SAMPLE && item->event)
		sample_write(item, output);
	else
		record_write_body(record, output);
	output_char(output, '\n');
	*position += record->size;
}
