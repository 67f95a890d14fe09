#include "render/stat/format.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"

struct shown_figure figure_show(const struct stat_figure *figure, bool with_prefix)
{
	static const char *const prefixes[] = { "K", "M", "G" };
	static const struct {
		int decimals;
		const char *sign;
	} notations[] = {
		[STAT_THOUSANDTHS] = { 3, "" }, [STAT_HUNDREDTHS] = { 2, " " },
		[STAT_PERCENT] = { 2, "%" },	[STAT_FINE_PERCENT] = { 3, " %" },
		[STAT_RATE] = { 3, "" },	[STAT_TENTHS] = { 1, "" },
		[STAT_FOUR_DIGITS] = { 1, "" },
	};
	struct shown_figure shown = { figure->value, notations[figure->notation].decimals,
				      notations[figure->notation].sign, "",
				      figure->label ?: figure->unit };

	if (figure->notation == STAT_FOUR_DIGITS && shown.value != 0)
		shown.decimals = (int)fmin(fmax(3 - floor(log10(fabs(shown.value))), 1), 12);
	if (figure->notation != STAT_RATE || !with_prefix)
		return shown;
	for (size_t i = 0; i < COUNT_OF(prefixes) && shown.value > 1000; i++) {
		shown.value /= 1000;
		shown.prefix = prefixes[i];
	}
	return shown;
}

const struct stat_figure *figure_next_shown(const struct stat_figure *figure)
{
	while (figure && figure->unasked && figure->unavailable)
		figure = figure->next;
	return figure;
}

const char *row_state_text(const struct stat_row *row)
{
	return row->state == STAT_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}

const char *row_reason(const struct stat_row *row)
{
	if (row->state != STAT_NOT_COUNTED)
		return NULL;
	if (row->partial)
		return "partial: " COUNT_PARTIAL_CAUSE;
	return row->enabled && !row->event->is_latency ?
		       "no counter was ever free for it or its group" :
		       row->event->reason;
}

int row_decimals(const struct stat_row *row)
{
	return floor(row->event->scale) == row->event->scale && !row->event->is_latency ? 0 : 2;
}

double row_percent_running(const struct stat_row *row)
{
	return row->enabled ? 100 * (double)row->running / (double)row->enabled : 100;
}

void sheet_write_time(const struct stat_sheet *sheet, int width, struct output *output)
{
	output_format(output, "%*" PRIu64 ".%09" PRIu64, width, sheet->time / SECOND,
		      sheet->time % SECOND);
}

void comment_write(struct stat_writer *writer, const char *message, const char *hint)
{
	output_text(writer->output, "# tacho: ");
	escape_terminal(writer->output, message);
	if (hint) {
		output_text(writer->output, "; ");
		escape_terminal(writer->output, hint);
	}
	output_char(writer->output, '\n');
}

const struct grouping_layout *grouping_layout(enum stat_grouping grouping)
{
	static const struct grouping_layout layouts[] = {
		[STAT_IN_ALL] = { NULL, "", 0 },
		[STAT_PER_THREAD] = { "thread", "             comm-pid     ", 25 },
		[STAT_PER_CPU] = { "cpu", " CPU       ", 10 },
		[STAT_PER_CORE] = { "core", " core            cpus", 15 },
		[STAT_PER_CACHE] = { "cache", " cache               cpus", 19 },
		[STAT_PER_CLUSTER] = { "cluster", " cluster           cpus", 17 },
		[STAT_PER_DIE] = { "die", " die          cpus", 12 },
		[STAT_PER_SOCKET] = { "socket", " socket cpus", 6 },
		[STAT_PER_NODE] = { "node", " node   cpus", 6 },
	};

	return &layouts[grouping];
}
