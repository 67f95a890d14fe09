#include "render/annotate/listing.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/text.h"
#include "render/report/percent_format.h"
#include "symbols/demangle.h"

enum { PERCENT_WIDTH = 8, PERIOD_WIDTH = 12, PLACE_WIDTH = 22, TARGET_WIDTH = 60 };
enum { RULE_WIDTH = 100, RAW_BYTES = 10, MAX_HOT_LINES = 10 };

/* A source line, with the samples of all its instructions wherever they are. */
struct hot_line {
	const struct annotation_row *row;
	struct weight weight;
};

struct listing {
	const struct annotation *annotation;
	const struct listing_column *columns;
	const struct listing_style *style;
	struct output *output;
	struct output scratch;
	VECTOR(struct hot_line) hot_lines;
};

static void listing_free(struct listing *listing)
{
	output_free(&listing->scratch);
	vector_free(&listing->hot_lines);
}

static double weight_percent(const struct listing *listing, struct weight part, struct weight whole)
{
	return listing->style->of_samples ? percent_of(part.samples, whole.samples) :
					    percent_of(part.period, whole.period);
}

static double share_of(const struct listing *listing, struct weight weight, uint32_t column)
{
	return weight_percent(listing, weight,
			      listing->style->global ? listing->columns[column].total :
						       listing->annotation->totals[column]);
}

static void colour_set(const struct listing *listing, const char *code)
{
	if (listing->style->colour)
		output_format(listing->output, "\033[%sm", code);
}

static void colour_set_heat(const struct listing *listing, double percent)
{
	colour_set(listing, percent >= LARGE_SHARE ? "31" : percent > MIDDLING_SHARE ? "32" : "");
}

static int figure_width(const struct listing *listing)
{
	return listing->style->figure == FIGURE_PERIOD ? PERIOD_WIDTH : PERCENT_WIDTH;
}

static int figures_width(const struct listing *listing)
{
	return figure_width(listing) * (int)listing->annotation->column_count;
}

static void figure_write(const struct listing *listing, struct weight weight, uint32_t column)
{
	double share = share_of(listing, weight, column);
	enum listing_figure figure = listing->style->figure;

	colour_set_heat(listing, share);
	if (figure == FIGURE_PERCENT)
		output_format(listing->output, "%*.2f", PERCENT_WIDTH, share);
	else
		output_format(listing->output, " %*" PRIu64, figure_width(listing) - 1,
			      figure == FIGURE_SAMPLES ? weight.samples : weight.period);
	colour_set(listing, "");
}

static void place_write(struct listing *listing, const struct annotation_row *row, int width)
{
	struct output *place = &listing->scratch;

	place->size = 0;
	if (row->file)
		output_format(place, "%s:%u",
			      listing->style->full_paths ? row->file : text_base_name(row->file),
			      row->line);
	escape_padded(listing->output, row->file ? output_string(place) : "(no line)", -width);
}

static void name_write(struct listing *listing, const char *name)
{
	listing->scratch.size = 0;
	demangle_shorten(name, TARGET_WIDTH, &listing->scratch);
	escape_terminal(listing->output, output_string(&listing->scratch));
}

/* What follows the share on a line about source. */
static void source_text_write(struct listing *listing, const struct annotation_row *row,
			      const char *text)
{
	colour_set(listing, "36");
	place_write(listing, row, *text || row->inlined ? PLACE_WIDTH : 0);
	colour_set(listing, "0;1");
	output_text(listing->output, *text ? " " : "");
	escape_terminal(listing->output, text);
	colour_set(listing, "");
	if (row->inlined) {
		output_text(listing->output, "  (inlined ");
		name_write(listing, row->inlined);
		output_char(listing->output, ')');
	}
	output_char(listing->output, '\n');
}

static void share_write(const struct listing *listing, struct weight weight)
{
	double share = share_of(listing, weight, 0);

	colour_set_heat(listing, share);
	output_format(listing->output, "%7.2f%%  ", share);
	colour_set(listing, "");
}

/* A source line's share stands right of the colon, so that the column on the left adds up to the
 * whole. */
static void source_write(struct listing *listing, const struct annotation_row *row)
{
	output_format(listing->output, "%*s :", figures_width(listing), "");
	if (row->weights[0].samples)
		share_write(listing, row->weights[0]);
	else
		output_format(listing->output, "%10s", "");
	source_text_write(listing, row, row->text);
}

static void line_write(struct listing *listing, const struct annotation_row *row)
{
	for (uint32_t column = 0; column < listing->annotation->column_count; column++)
		figure_write(listing, row->weights[column], column);
	output_text(listing->output, " : ");
	source_text_write(listing, row, row->text);
}

static const char *branch_mark(const struct listing *listing, const struct annotation_row *row)
{
	if (row->branch != BRANCH_JUMP || row->target_row == NO_ID)
		return " ";
	return &listing->annotation->rows.items[row->target_row] > row ? "v" : "^";
}

static void instruction_write(struct listing *listing, const struct annotation_row *row)
{
	struct output *output = listing->output;

	for (uint32_t column = 0; column < listing->annotation->column_count; column++)
		figure_write(listing, row->weights[column], column);
	output_format(output, " : %15" PRIx64 ": %c ", row->address, row->is_target ? '>' : ' ');
	for (size_t i = 0; listing->style->raw_bytes && i < MAX(row->code.size, RAW_BYTES); i++)
		output_format(output, i < row->code.size ? "%02x " : "   ",
			      row->code.data[MIN(i, row->code.size - 1)]);
	output_format(output, "%s %s", branch_mark(listing, row), row->text);
	if (row->target) {
		output_text(output, " <");
		name_write(listing, row->target);
		output_char(output, '>');
	}
	if (listing->style->lines && row->file && row->weights[0].samples) {
		output_text(output, "  // ");
		place_write(listing, row, 0);
	}
	output_char(output, '\n');
}

static int line_compare_place(const void *left, const void *right)
{
	const struct annotation_row *a = ((const struct hot_line *)left)->row;
	const struct annotation_row *b = ((const struct hot_line *)right)->row;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	return a->line ? strcmp(a->file, b->file) : 0;
}

static int line_compare_weight(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	if (a->weight.period != b->weight.period)
		return COMPARE(b->weight.period, a->weight.period);
	return line_compare_place(a, b);
}

/* From the source rows if there are any, since they have the text. */
static struct error *hot_lines_find(struct listing *listing)
{
	enum annotation_kind kind =
		listing->style->lines ? ANNOTATION_INSTRUCTION : ANNOTATION_SOURCE;
	size_t count = 0;

	vector_each(row, &listing->annotation->rows)
		kind = row->kind == ANNOTATION_INSTRUCTION ? kind : row->kind;
	vector_each(row, &listing->annotation->rows) {
		if (row->kind == kind && row->weights[0].samples)
			TRY(vector_push(&listing->hot_lines,
					(struct hot_line){ row, row->weights[0] }));
	}
	vector_sort(&listing->hot_lines, line_compare_place);
	struct hot_line *merged = listing->hot_lines.items;
	vector_each(line, &listing->hot_lines) {
		if (count > 0 && line_compare_place(line, &merged[count - 1]) == 0)
			weight_add(&merged[count - 1].weight, line->weight);
		else
			merged[count++] = *line;
	}
	listing->hot_lines.count = count;
	vector_sort(&listing->hot_lines, line_compare_weight);
	listing->hot_lines.count = MIN(count, MAX_HOT_LINES);
	return NULL;
}

static void title_write(const struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	const struct dso *dso = annotation->function->dso;
	struct output *output = listing->output;

	colour_set(listing, "1");
	escape_terminal(output, annotation->function->name);
	colour_set(listing, "");
	output_text(output, " in ");
	escape_terminal(output, listing->style->full_paths ? dso->path : dso->name);
	for (uint32_t i = 0; i < annotation->column_count; i++) {
		output_format(
			output, "%s %" PRIu64 " samples, %.2f%% of ", i ? ";" : ":",
			annotation->totals[i].samples,
			weight_percent(listing, annotation->totals[i], listing->columns[i].total));
		escape_terminal(output, listing->columns[i].event);
	}
	output_char(output, '\n');
	vector_each(note, &annotation->notes.list) {
		output_text(output, "Note: ");
		escape_terminal(output, note->message);
		output_char(output, '\n');
	}
}

static void heading_write(const struct listing *listing)
{
	static const char *const figures[] = { "Percent", "Samples", "Period" };

	output_format(listing->output, "\n%*s | Source%s (percent: %s %s)\n",
		      figures_width(listing), figures[listing->style->figure],
		      listing->annotation->function->dso->is_language ? "" : " and instructions",
		      listing->style->global ? "global" : "local",
		      listing->style->of_samples ? "hits" : "period");
	output_repeat(listing->output, '-', RULE_WIDTH);
	output_char(listing->output, '\n');
}

static void (*const row_writers[])(struct listing *, const struct annotation_row *) = {
	[ANNOTATION_SOURCE] = source_write,
	[ANNOTATION_INSTRUCTION] = instruction_write,
	[ANNOTATION_LINE] = line_write,
};

struct error *listing_write(const struct annotation *annotation,
			    const struct listing_column *columns, const struct listing_style *style,
			    struct output *output)
{
	CLEANUP(listing_free) struct listing listing = { annotation, columns, style, output };

	TRY(hot_lines_find(&listing));
	title_write(&listing);
	output_text(output, listing.hot_lines.count ? "\nHottest lines:\n" : "");
	vector_each(line, &listing.hot_lines) {
		const char *text = line->row->kind == ANNOTATION_INSTRUCTION ? "" : line->row->text;

		share_write(&listing, line->weight);
		source_text_write(&listing, line->row, text + strspn(text, " "));
	}
	heading_write(&listing);
	vector_each(row, &annotation->rows)
		row_writers[row->kind](&listing, row);
	output_char(output, '\n');
	return output_flush(&listing.scratch);
}
