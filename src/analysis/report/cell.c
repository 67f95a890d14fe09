/* The cells of a report: one column of one entry, as a number or as text. */
#include "analysis/report/report.h"

struct cell report_cell(const struct report *report, const struct result_table *table,
			uint32_t entry, const struct column *column, uint32_t member)
{
	struct cell cell = {
		.report = report,
		.key = column->key,
		.entry = &table->histogram.entries.items[entry],
		.frame_key = histogram_frame_key(&table->histogram, entry),
		.counts = histogram_counts(&table->histogram, entry, member),
		.extras = result_table_extras(table, entry, member),
	};

	if (key_takes_value(column->key)) {
		const uint64_t *values = interner_get(&report->details, cell.entry->detail);

		cell.value = values[column->slot];
	}
	return cell;
}

void cell_write(const struct cell *cell, struct output *output)
{
	if (cell->key->write)
		cell->key->write(cell, output);
	else if (cell->key->take_text)
		output_text(output, interner_get(&cell->report->texts, (uint32_t)cell->value));
	else
		output_decimal(output, cell_number(cell), 0);
}
