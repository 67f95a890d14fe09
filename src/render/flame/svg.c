/* A picture with no script and no style sheet, which any viewer or ticket system shows. */
#include <inttypes.h>
#include <math.h>

#include "analysis/comparison.h"
#include "base/escape.h"
#include "render/flame/layout.h"
#include "symbols/demangle.h"

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 12, GRAPH_WIDTH = WIDTH - 2 * MARGIN, HEADER = 58, ROW = 17 };
enum { PADDING = 3, LEGEND = 30 };
#define CHARACTER_WIDTH 6.7
#define MIN_WIDTH 1.0

/* Each frame has a colour between its kind's two, so that neighbours stand apart. */
struct swatch {
	const char *name;
	uint32_t from, to;
};

static const struct swatch kinds[FRAME_KIND_COUNT] = {
	[FRAME_USER] = { "user", 0xf4926a, 0xf9c461 },
	[FRAME_INLINED] = { "inlined", 0xfbd9b8, 0xfae9b4 },
	[FRAME_KERNEL] = { "kernel", 0x86b6ec, 0x9ed2ee },
	[FRAME_JIT] = { "JIT", 0x7fcf9f, 0xb3de8a },
	[FRAME_LANGUAGE] = { "language", 0x72d6c0, 0x7fd6dc },
	[FRAME_UNNAMED] = { "no name", 0xc9c3bb, 0xd9d4cc },
	[FRAME_CUT] = { "cut stack", 0xd9a0e0, 0xd9a0e0 },
	[FRAME_HEADING] = { "thread", 0xdde1e8, 0xdde1e8 },
};

enum { GREW, SHRANK, UNCHANGED };

static const struct swatch changes[] = {
	[GREW] = { "grew", 0xfbd5cd, 0xf0705c },
	[SHRANK] = { "shrank", 0xd0e2f8, 0x5e9fe8 },
	[UNCHANGED] = { "within sampling noise", 0xe3e3e3, 0xe3e3e3 },
};

struct picture {
	const struct flame *flame;
	struct flame_layout layout;
	struct output *output;
	struct output label;
};

static void picture_free(struct picture *picture)
{
	flame_layout_free(&picture->layout);
	output_free(&picture->label);
}

static uint32_t swatch_mix(const struct swatch *swatch, double share)
{
	uint32_t colour = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		double from = swatch->from >> shift & 0xff, to = swatch->to >> shift & 0xff;

		colour |= (uint32_t)(from + (to - from) * share) << shift;
	}
	return colour;
}

static uint32_t change_colour(const struct flame_box *box)
{
	double now = (double)box->weight.period, before = (double)box->base.period;
	struct change change = {
		.weights = { [SIDE_BEFORE] = box->base, [SIDE_AFTER] = box->weight },
		.variance = box->variance
	};

	if (change_is_noise(&change))
		return changes[UNCHANGED].from;
	return swatch_mix(&changes[now > before ? GREW : SHRANK],
			  fmin(1, 1.5 * fabs(now - before) / fmax(now, before)));
}

static enum frame_kind box_kind(const struct flame *flame, const struct flame_box *box)
{
	return box->frame == NO_ID ? FRAME_HEADING : flame->tree.frames.items[box->frame].kind;
}

static uint32_t box_colour(const struct flame *flame, const struct flame_box *box)
{
	if (flame->compares)
		return change_colour(box);
	return swatch_mix(&kinds[box_kind(flame, box)],
			  (double)(hash_bytes(0, box->name, strlen(box->name)) % 256) / 255);
}

static void tooltip_write(const struct picture *picture, const struct flame_box *box)
{
	struct output *output = picture->output;
	double before = (double)box->base.period;
	uint64_t whole = picture->layout.boxes.items[0].weight.period;

	output_text(output, "<title>");
	escape_markup(output, box->name);
	output_format(output, " (%" PRIu64 " samples, %.2f%%", box->weight.samples,
		      100 * (double)box->weight.period / (double)MAX(whole, 1));
	if (picture->flame->compares && before > 0)
		output_format(output, "; %+.1f%% from %" PRIu64 " samples",
			      100 * ((double)box->weight.period / before - 1), box->base.samples);
	else if (picture->flame->compares)
		output_text(output, "; new");
	output_text(output, ")</title>");
}

/* As much of the text as fits the width, in the picture's own fixed-width font. */
static void clipped_write(struct picture *picture, const char *text, double width)
{
	int columns = (int)(width / CHARACTER_WIDTH);
	bool fits = escape_width(text) <= columns;
	AUTO_OUTPUT struct output clipped = { 0 };

	escape_clipped(&clipped, text, fits ? columns : columns - 1);
	escape_markup(picture->output, output_string(&clipped));
	output_text(picture->output, fits ? "</text>" : "&#8230;</text>");
}

static void box_write(struct picture *picture, const struct flame_box *box)
{
	uint32_t row = picture->flame->inverted ? box->depth : picture->layout.depth - box->depth;
	double x = MARGIN + box->start * GRAPH_WIDTH, width = box->width * GRAPH_WIDTH;
	double room = width - 2 * PADDING;
	struct output *output = picture->output;
	uint32_t y = HEADER + row * ROW;

	output_text(output, "<g>");
	tooltip_write(picture, box);
	output_format(output,
		      "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
		      "fill=\"#%06x\"/>",
		      x, y, width - fmin(0.7, width / 4), ROW - 1, box_colour(picture->flame, box));
	if (room >= 3 * CHARACTER_WIDTH) {
		picture->label.size = 0;
		demangle_shorten(box->name, (size_t)(room / CHARACTER_WIDTH), &picture->label);
		output_format(output, "<text x=\"%.2f\" y=\"%u\"%s>", x + PADDING, y + ROW - 5,
			      box_kind(picture->flame, box) == FRAME_INLINED ?
				      " font-style=\"italic\"" :
				      "");
		clipped_write(picture, output_string(&picture->label), room);
	}
	output_text(output, "</g>\n");
}

static void header_write(struct picture *picture, size_t height)
{
	const struct flame *flame = picture->flame;
	struct output *output = picture->output, *line = &picture->label;

	output_format(output,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		      "viewBox=\"0 0 %d %zu\" font-family=\"DejaVu Sans Mono, Menlo, monospace\" "
		      "font-size=\"11\" fill=\"#1f2328\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n"
		      "<text x=\"%d\" y=\"26\" font-size=\"15\" font-weight=\"bold\">",
		      WIDTH, height, WIDTH, height, MARGIN);
	clipped_write(picture, flame_text(flame, flame->subject.title), GRAPH_WIDTH * 11.0 / 15);

	output_format(line, "%" PRIu64 " samples", picture->layout.boxes.items[0].weight.samples);
	if (flame->measures.count > 0)
		output_format(line, " of %s", flame_text(flame, flame->measures.items[0].name));
	if (flame->compares)
		output_format(line,
			      ", compared with %s; each stack is as wide as the larger of the two",
			      flame_text(flame, flame->base.title));
	output_text(line, flame->inverted ? "; callers are below" : "");
	output_format(output, "\n<text x=\"%d\" y=\"44\" fill=\"#59636e\">", MARGIN);
	clipped_write(picture, output_string(line), GRAPH_WIDTH);
	output_char(output, '\n');
}

static void legend_write(const struct picture *picture, size_t y)
{
	const struct flame *flame = picture->flame;
	const struct swatch *swatches = flame->compares ? changes : kinds;
	size_t count = flame->compares ? COUNT_OF(changes) : COUNT_OF(kinds), x = MARGIN;
	unsigned shown = flame->compares ? ~0U : 0;

	vector_each(box, &picture->layout.boxes)
		shown |= 1U << box_kind(flame, box);
	for (size_t i = 0; i < count; i++) {
		if (!(shown & 1U << i))
			continue;
		output_format(picture->output,
			      "<rect x=\"%zu\" y=\"%zu\" width=\"10\" height=\"10\" rx=\"2\" "
			      "fill=\"#%06x\"/><text x=\"%zu\" y=\"%zu\">%s</text>\n",
			      x, y - 9, swatch_mix(&swatches[i], 0.5), x + 15, y, swatches[i].name);
		x += 32 + (size_t)((double)strlen(swatches[i].name) * CHARACTER_WIDTH);
	}
}

struct error *flame_write_svg(const struct flame *flame, struct output *output)
{
	CLEANUP(picture_free) struct picture picture = { flame, .output = output };

	TRY(flame_layout_make(&picture.layout, flame, MIN_WIDTH / GRAPH_WIDTH));
	size_t y = HEADER + (size_t)picture.layout.depth * ROW + ROW + LEGEND - MARGIN;
	header_write(&picture, y + flame->notes.list.count * ROW + MARGIN);
	vector_each(box, &picture.layout.boxes)
		box_write(&picture, box);
	legend_write(&picture, y);
	vector_each(note, &flame->notes.list) {
		output_format(output, "<text x=\"%d\" y=\"%zu\" fill=\"#8a5a00\">", MARGIN,
			      y += ROW);
		clipped_write(&picture, note->message, GRAPH_WIDTH);
		output_char(output, '\n');
	}
	output_text(output, "</svg>\n");
	return output_flush(&picture.label);
}
