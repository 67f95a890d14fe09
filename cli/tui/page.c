#include "cli/tui/page.h"

#include "base/escape.h"
#include "render/report/percent_format.h"

enum { PARAGRAPH_WIDTH = 78 };

struct error *page_add_text(struct page *page, struct output *text)
{
	TRY(output_flush(text));
	for (const char *line = output_string(text); *line;) {
		size_t length = strcspn(line, "\n");

		TRY(vector_push(&page->lines,
				(struct page_line){ .start = page->text.size, .target = NO_ID }));
		output_bytes(&page->text, line, length);
		output_char(&page->text, '\0');
		line += length + (line[length] == '\n');
	}
	return output_flush(&page->text);
}

static void paragraph_write(const char *label, const char *text, struct output *output)
{
	output_text(output, label);
	escape_filled(output, text, (int)strlen(label), PARAGRAPH_WIDTH);
	output_char(output, '\n');
}

struct error *page_add_notes(struct page *page, const struct notes *notes)
{
	AUTO_OUTPUT struct output text = { 0 };

	vector_each(note, &notes->list) {
		paragraph_write("* ", note->message, &text);
		if (note->hint)
			paragraph_write("  hint: ", note->hint, &text);
		output_char(&text, '\n');
	}
	return page_add_text(page, &text);
}

struct error *page_add_annotation(struct page *page, const struct annotation *annotation,
				  const struct listing_column *columns,
				  const struct listing_style *style)
{
	AUTO_OUTPUT struct output text = { 0 };

	TRY(listing_write(annotation, columns, style, &text));
	TRY(page_add_text(page, &text));
	size_t first = page->lines.count - 1 - annotation->rows.count;
	for (size_t i = 0; i < annotation->rows.count; i++) {
		const struct annotation_row *row = &annotation->rows.items[i];
		struct page_line *line = &page->lines.items[first + i];

		line->is_source = row->kind == ANNOTATION_SOURCE;
		if (line->is_source)
			continue;
		line->period = row->weights[0].period;
		line->percent = (float)percent_of(line->period, annotation->totals[0].period);
		if (row->target_row != NO_ID)
			line->target = (uint32_t)first + row->target_row;
	}
	return NULL;
}

static bool page_go(struct page *page, size_t line)
{
	if (line != NO_ID)
		page->viewport.cursor = line;
	return line != NO_ID;
}

/* Negative if the first is the hotter. */
static int heat_compare(const struct page *page, size_t a, size_t b)
{
	return COMPARE(page->lines.items[b].period, page->lines.items[a].period) ?: COMPARE(a, b);
}

/* The first line with samples in that direction, beyond `from` unless that is NO_ID. */
static size_t heat_next(const struct page *page, size_t from, int step)
{
	size_t best = NO_ID;

	for (size_t i = 0; i < page->lines.count; i++) {
		if (page->lines.items[i].period > 0 &&
		    (from == NO_ID || heat_compare(page, i, from) * step > 0) &&
		    (best == NO_ID || heat_compare(page, i, best) * step < 0))
			best = i;
	}
	return best;
}

bool page_go_hottest(struct page *page)
{
	return page_go(page, heat_next(page, NO_ID, 1));
}

bool page_go_by_heat(struct page *page, int step)
{
	return page_go(page, heat_next(page, page->viewport.cursor, step)) ||
	       page_go(page, heat_next(page, NO_ID, step));
}

bool page_go_target(struct page *page)
{
	return page_go(page, page->lines.items[page->viewport.cursor].target);
}

bool page_go_match(struct page *page, const char *text)
{
	for (size_t i = 1; i <= page->lines.count; i++) {
		size_t line = (page->viewport.cursor + i) % page->lines.count;

		if (strcasestr(page_text(page, line), text))
			return page_go(page, line);
	}
	return false;
}

void page_close(struct page *page)
{
	output_free(&page->title);
	output_free(&page->text);
	vector_free(&page->lines);
	*page = (struct page){ 0 };
}
