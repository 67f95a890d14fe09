#include "cli/top/print.h"

#include <inttypes.h>

#include "base/escape.h"
#include "cli/common/message.h"
#include "render/report/rows.h"
#include "render/report/text.h"

static void heading_write(const struct result_table *table, struct output *output)
{
	uint64_t samples = 0;

	vector_each(column, &table->totals)
		samples += column->samples;
	output_format(output, "# Samples: %" PRIu64 " of ", samples);
	vector_each(event, &table->events) {
		output_text(output, event == table->events.items ? "'" : "', '");
		escape_terminal(output, (*event)->name);
	}
	output_text(output, "'\n");
}

struct error *top_print(const struct report *report, const char *status, const struct notes *notes,
			struct output *output)
{
	struct grid_style style = { .colour = colour_wanted(output->fd) };
	struct grid grid;

	output_text(output, "# tacho top: ");
	escape_terminal(output, status);
	output_text(output, "\n#\n");
	notes_write_comments(notes, output);
	vector_each(table, &report->tables) {
		TRY(grid_measure(&grid, report, table, style));
		heading_write(table, output);
		grid_write_titles(&grid, output);
		TRY(rows_write(&grid, output));
		output_char(output, '\n');
	}
	return output_flush(output);
}
