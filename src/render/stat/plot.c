#include "render/stat/plot.h"

#include "base/clock.h"
#include "base/text.h"

/* One value of one row: the count itself, or one of its figures. */
struct plotted {
	const char *name;
	const char *unit, *unit_suffix;
	double value;
};

static struct error *panel_find(struct stat_plot *plot, const struct stat_sheet *sheet,
				const struct stat_row *row, const struct plotted *plotted,
				uint32_t *index)
{
	const char *cgroup = row->event->cgroup;
	AUTO_FREE char *key = text_format("%td %s", row->event - sheet->events, plotted->name);
	struct plot_panel panel = { 0 };

	TRY_ALLOCATE(key);
	TRY(interner_add_text(&plot->panel_keys, key, index));
	if (*index < plot->panels.count)
		return NULL;
	TRY_ALLOCATE(panel.title = arena_format(&plot->arena, "%s%s%s", plotted->name,
						cgroup ? " in " : "", cgroup ? cgroup : ""));
	TRY_ALLOCATE(panel.unit = arena_format(&plot->arena, "%s%s", plotted->unit,
					       plotted->unit_suffix));
	return vector_push(&plot->panels, panel);
}

static struct error *line_find(struct stat_plot *plot, uint32_t panel, const char *place_label,
			       uint32_t *index)
{
	uint32_t place;

	TRY(interner_add_text(&plot->places, place_label, &place));
	return id_map_index(&plot->line_index, id_pair(panel, place), &plot->lines, index,
			    (struct plot_line){ panel, place });
}

/* A value that is NAN has a panel, so that panels keep the order of the rows, but no step. */
static struct error *value_add(struct stat_plot *plot, const struct stat_sheet *sheet,
			       const struct stat_row *row, struct plotted plotted)
{
	uint32_t panel_index, line;

	TRY(panel_find(plot, sheet, row, &plotted, &panel_index));
	if (!isfinite(plotted.value))
		return NULL;
	struct plot_panel *panel = &plot->panels.items[panel_index];
	panel->lowest = fmin(panel->lowest, plotted.value);
	panel->highest = fmax(panel->highest, plotted.value);
	TRY(line_find(plot, panel_index, row->place->label, &line));
	return vector_push(&plot->lines.items[line].steps,
			   (struct plot_step){ plot->end, sheet->time, plotted.value });
}

/* Counts are drawn as rates, since intervals differ in length. */
static struct plotted count_plotted(const struct stat_sheet *sheet, const struct stat_row *row)
{
	const struct stat_event *event = row->event;
	struct plotted plotted = { event->name, event->unit, "",
				   row->state == STAT_COUNTED ? row->value : NAN };

	if (!event->snapshot && !event->is_latency && event->origin != STAT_FROM_CONSTANT) {
		plotted.unit_suffix = *event->unit ? " per second" : "per second";
		plotted.value *= SECOND / (double)sheet->times.elapsed;
	}
	return plotted;
}

static struct error *row_add(struct stat_plot *plot, const struct stat_sheet *sheet,
			     const struct stat_row *row)
{
	if (!row->event->refusal || row->event->is_latency)
		TRY(value_add(plot, sheet, row, count_plotted(sheet, row)));
	for (const struct stat_figure *at = row->figures; at; at = at->next) {
		bool percent = at->notation == STAT_PERCENT || at->notation == STAT_FINE_PERCENT;
		struct plotted plotted = { at->name, percent ? "% " : "",
					   text_equal(at->name, at->unit) ? "" : at->unit,
					   at->unavailable ? NAN : at->value };

		if (at->notation != STAT_RATE)
			TRY(value_add(plot, sheet, row, plotted));
	}
	return NULL;
}

struct error *stat_plot_add(struct stat_plot *plot, const struct stat_sheet *interval)
{
	vector_each(row, &interval->shown)
		TRY(row_add(plot, interval, *row));
	plot->end = MAX(plot->end, interval->time);
	return NULL;
}

struct error *stat_plot_gap(struct stat_plot *plot, int cause, uint64_t time, bool begins)
{
	for (size_t i = plot->gaps.count; i-- > 0;) {
		struct plot_gap *gap = &plot->gaps.items[i];

		if (gap->cause != cause)
			continue;
		if (gap->end != UINT64_MAX)
			break;
		if (!begins)
			gap->end = time;
		return NULL;
	}
	return begins ? vector_push(&plot->gaps, (struct plot_gap){ cause, time, UINT64_MAX }) :
			NULL;
}

void stat_plot_free(struct stat_plot *plot)
{
	vector_each(line, &plot->lines)
		vector_free(&line->steps);
	vector_free(&plot->lines);
	vector_free(&plot->panels);
	vector_free(&plot->gaps);
	id_map_free(&plot->line_index);
	interner_free(&plot->panel_keys);
	interner_free(&plot->places);
	arena_free(&plot->arena);
}
