#include "cli/tui/draw.h"

#include <inttypes.h>

#include "analysis/report/code_names.h"

enum { INDENT = 3, FIGURE_WIDTH = 8 };

struct canvas {
	struct browser *browser;
	int row;
	struct output text, scratch; /* of the line in the making */
};

static void canvas_free(struct canvas *canvas)
{
	output_free(&canvas->text);
	output_free(&canvas->scratch);
}

static void line_end(struct canvas *canvas, struct stroke stroke)
{
	stroke.text = output_string(&canvas->text);
	terminal_paint(canvas->browser->terminal, canvas->row++, stroke);
	canvas->text.size = 0;
}

static enum tone tone_of(double percent)
{
	return percent >= LARGE_SHARE	? TONE_HOT :
	       percent > MIDDLING_SHARE ? TONE_WARM :
					  TONE_PLAIN;
}

/* Fills the screen down to its last line. */
static void list_draw(struct canvas *canvas, struct viewport *viewport, size_t count,
		      struct stroke (*spell)(struct canvas *canvas, size_t index))
{
	struct browser *browser = canvas->browser;
	int room = terminal_extent(browser->terminal).rows - 1 - canvas->row;

	browser->height = (size_t)MAX(room, 1);
	viewport_fit(viewport, browser->height, count);
	for (size_t i = viewport->top; i < viewport->top + browser->height; i++) {
		struct stroke stroke = i < count ? spell(canvas, i) : (struct stroke){ 0 };

		if (i == viewport->cursor && i < count)
			stroke = (struct stroke){ .tone = TONE_BAR };
		stroke.shift = viewport->shift;
		line_end(canvas, stroke);
	}
}

static struct stroke page_line_spell(struct canvas *canvas, size_t index)
{
	const struct page *page = browser_front(canvas->browser);
	const struct page_line *line = &page->lines.items[index];

	output_text(&canvas->text, page_text(page, index));
	return (struct stroke){ .tone = line->is_source ? TONE_SOURCE : tone_of(line->percent) };
}

static void page_draw(struct canvas *canvas, struct page *page)
{
	output_text(&canvas->text, output_string(&page->title));
	line_end(canvas, (struct stroke){ .tone = TONE_BAR });
	list_draw(canvas, &page->viewport, page->lines.count, page_line_spell);
}

static const char fold_marks[] = { [FOLD_NONE] = ' ', [FOLD_CLOSED] = '+', [FOLD_OPEN] = '-' };

static struct stroke row_spell(struct canvas *canvas, const struct outline_line *line)
{
	const struct grid *grid = &canvas->browser->outline.grid;
	int figures = 1;

	grid_write_row(grid, line->entry, &canvas->scratch, &canvas->text);
	if (canvas->text.size > 0)
		canvas->text.data[0] = fold_marks[line->fold];
	for (uint32_t i = 0; i < grid->column_count && key_is_measure(grid->columns[i].column->key);
	     i++)
		figures += 2 + grid->columns[i].width;
	return (struct stroke){ .tone = tone_of(line->percent), .toned = figures };
}

static struct stroke frame_spell(struct canvas *canvas, const struct outline_line *line)
{
	const struct report *report = canvas->browser->outline.report;
	const struct report_options *options = &report->plan.options;
	struct output *text = &canvas->text;

	output_repeat(text, ' ', (ptrdiff_t)line->indent * INDENT);
	output_char(text, fold_marks[line->fold]);
	if (line->follows)
		output_repeat(text, ' ', FIGURE_WIDTH);
	else if (options->graph.value == GRAPH_PERCENT)
		percent_format_write(text, line->percent, FIGURE_WIDTH - 1, false);
	else
		output_format(text, " %*" PRIu64, FIGURE_WIDTH - 1,
			      options->graph.value == GRAPH_PERIOD ? line->weight.period :
								     line->weight.samples);
	int figures = (int)text->size;
	output_char(text, ' ');
	name_write_frame(&report->frame_keys.list.items[line->frame_key], options,
			 options->full_names, text);
	return (struct stroke){ .tone = tone_of(line->percent), .toned = figures };
}

static struct stroke outline_line_spell(struct canvas *canvas, size_t index)
{
	const struct outline_line *line = &canvas->browser->outline.lines.list.items[index];

	return line->depth == 0 ? row_spell(canvas, line) : frame_spell(canvas, line);
}

static void title_spell(const struct outline *outline, struct output *text)
{
	const struct result_table *table = outline->table;
	struct weight whole = { 0 };

	vector_each(column, &table->totals)
		weight_add(&whole, *column);
	output_format(text, "Samples: %" PRIu64 " of ", whole.samples);
	vector_each(event, &table->events)
		output_format(text, "%s'%s'", event == table->events.items ? "" : ", ",
			      (*event)->name);
	if (outline->report->tables.count > 1)
		output_format(text, " (%zu of %zu)", outline->table_index + 1,
			      outline->report->tables.count);
	output_format(text, ", Event count: %" PRIu64, whole.period);
	if (table->graphs)
		output_text(text, outline_direction(outline) == TOWARD_CALLEES ? ", callees" :
										 ", callers");
}

static void status_draw(struct canvas *canvas)
{
	const struct browser *browser = canvas->browser;
	const struct outline *outline = &browser->outline;
	const struct browser_switches *switches = browser->switches;

	if (browser->status) {
		output_format(&canvas->text, "%s%s%s",
			      switches && switches->frozen ? "[frozen] " : "",
			      switches && switches->zeroes ? "[z] " : "", browser->status);
		line_end(canvas, (struct stroke){ 0 });
	}
	if (outline->zooms.count == 0)
		return;
	output_text(&canvas->text, "Zoom: ");
	zooms_describe(&outline->zooms, &canvas->text);
	output_format(&canvas->text, " (%.2f%% self in %zu row%s)",
		      percent_of(outline->own_period, outline->table->totals.items[0].period),
		      outline->row_count, outline->row_count == 1 ? "" : "s");
	line_end(canvas, (struct stroke){ 0 });
}

static void outline_draw(struct canvas *canvas, struct outline *outline)
{
	title_spell(outline, &canvas->text);
	line_end(canvas, (struct stroke){ .tone = TONE_BAR });
	status_draw(canvas);
	/* The first of the comment lines, without its mark. */
	canvas->scratch.size = 0;
	grid_write_titles(&outline->grid, &canvas->scratch);
	const char *titles = output_string(&canvas->scratch);
	titles += strspn(titles, "#");
	output_format(&canvas->text, " %.*s", (int)strcspn(titles, "\n"), titles);
	line_end(canvas, (struct stroke){ .tone = TONE_BOLD, .shift = outline->viewport.shift });
	list_draw(canvas, &outline->viewport, outline->lines.list.count, outline_line_spell);
}

static void footer_draw(struct canvas *canvas)
{
	struct browser *browser = canvas->browser;
	const struct notes *notes = browser->notes;
	struct output *text = &canvas->text;

	if (browser->is_asking)
		output_format(text, "Search: %s_", output_string(&browser->typed));
	else if (browser->message.size > 0)
		output_text(text, output_string(&browser->message));
	else if (browser_front(browser))
		output_text(text, "? keys  q back  / search");
	else if (notes->list.count > 0)
		output_format(text, "? keys  n notes (%zu): %s", notes->list.count,
			      notes_most_serious(notes)->message);
	else
		output_text(text, "? keys  q quit  Enter open  a annotate  / search  t d zoom");
	line_end(canvas, (struct stroke){ .tone = TONE_BAR });
}

struct error *browser_draw(struct browser *browser)
{
	CLEANUP(canvas_free) struct canvas canvas = { browser };

	if (browser_front(browser))
		page_draw(&canvas, browser_front(browser));
	else
		outline_draw(&canvas, &browser->outline);
	footer_draw(&canvas);
	TRY(output_flush(&canvas.text));
	return terminal_show(browser->terminal);
}
