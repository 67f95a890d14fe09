/*
 * Draws a plot as a static picture: a legend, then one panel under another on the same time axis.
 */
#include "base/clock.h"
#include "base/escape.h"
#include "render/stat/plot.h"

/* In pixels. */
enum {
	WIDTH = 960,
	LEFT = 64,
	RIGHT = WIDTH - 28,
	TITLE_HEIGHT = 40,
	LEGEND_ROW_HEIGHT = 20,
	LEGEND_LETTER_WIDTH = 7,
	PANEL_HEIGHT = 164,
	GRAPH_TOP = 32,
	GRAPH_HEIGHT = 108,
};

enum { MAX_NAMED_PLACES = 32, MAX_TITLE_COLUMNS = 100 };

/* Okabe and Ito's, which stay apart for the colour-blind. With more lines they take dashes. */
static const char *const colours[] = { "#0072b2", "#d55e00", "#009e73", "#cc79a7",
				       "#e69f00", "#56b4e9", "#000000", "#8c8c00" };
static const char *const dashes[] = { "none", "6 3", "2 2", "8 2 2 2" };

static const char style[] = "<style>"
			    "text{font:12px sans-serif;fill:#555}"
			    ".subject{font-size:16px;font-weight:bold;fill:#111}"
			    ".name{font-size:13px;font-weight:bold;fill:#111}"
			    ".grid{stroke:#e4e4e4}"
			    ".line{fill:none;stroke-width:1.5;stroke-linejoin:round}"
			    ".disabled{fill:#808080;fill-opacity:.22}"
			    ".offline{fill:#f0b400;fill-opacity:.25}"
			    "</style>\n";

/* Maps values to pixels, and has a tick at each multiple of `step`. */
struct axis {
	double low, high, step;
	double low_pixel, high_pixel;
};

static double axis_pixel(const struct axis *axis, double value)
{
	return axis->low_pixel + (value - axis->low) / (axis->high - axis->low) *
					 (axis->high_pixel - axis->low_pixel);
}

/* 1, 2 or 5 times a power of ten. */
static double step_choose(double span, int max_steps)
{
	double min = span / max_steps, power = pow(10, floor(log10(min)));

	return power * (min <= power ? 1 : min <= 2 * power ? 2 : min <= 5 * power ? 5 : 10);
}

static struct axis time_axis(const struct stat_plot *plot)
{
	double end = (double)MAX(plot->end, MILLISECOND);

	return (struct axis){ 0, end, step_choose(end, 12), LEFT, RIGHT };
}

static struct axis value_axis(const struct plot_panel *panel)
{
	double highest = panel->highest > panel->lowest ? panel->highest : 1;
	double step = step_choose(highest - panel->lowest, 4);

	return (struct axis){ floor(panel->lowest / step) * step, ceil(highest / step) * step, step,
			      GRAPH_TOP + GRAPH_HEIGHT, GRAPH_TOP };
}

static void value_label_write(struct output *output, double value)
{
	static const char *const prefixes[] = { "", " k", " M", " G", " T", " P" };
	size_t prefix = 0;

	for (; fabs(value) >= 1000 && prefix + 1 < COUNT_OF(prefixes); prefix++)
		value /= 1000;
	output_format(output, "%g%s", value, prefixes[prefix]);
}

static void grid_draw(struct output *output, const struct axis *time, const struct axis *values)
{
	for (int i = 0; i <= (int)lround((values->high - values->low) / values->step); i++) {
		double value = values->low + i * values->step, y = axis_pixel(values, value);

		output_format(output,
			      "<path class='grid' d='M%d %.1fH%d'/>"
			      "<text x='%d' y='%.1f' text-anchor='end'>",
			      LEFT, y, RIGHT, LEFT - 8, y + 4);
		value_label_write(output, value);
		output_text(output, "</text>\n");
	}
	for (int i = 0; i * time->step <= time->high; i++) {
		double x = axis_pixel(time, i * time->step);

		output_format(output,
			      "<path class='grid' d='M%.1f %dv%d'/>"
			      "<text x='%.1f' y='%d' text-anchor='middle'>%g s</text>\n",
			      x, GRAPH_TOP, GRAPH_HEIGHT + 4, x, GRAPH_TOP + GRAPH_HEIGHT + 17,
			      i * time->step / SECOND);
	}
}

static void gap_draw(struct output *output, const struct axis *time, const struct plot_gap *gap)
{
	double start = axis_pixel(time, fmin((double)gap->start, time->high));
	double end = axis_pixel(time, fmin((double)gap->end, time->high));
	bool disabled = gap->cause == PLOT_DISABLED;

	output_format(output, "<rect class='%s' x='%.1f' y='%d' width='%.1f' height='%d'><title>",
		      disabled ? "disabled" : "offline", start, GRAPH_TOP, fmax(end - start, 1),
		      GRAPH_HEIGHT);
	output_format(output, disabled ? "counting disabled" : "CPU %d offline", gap->cause);
	output_text(output, "</title></rect>\n");
}

static void stroke_write(struct output *output, uint32_t place)
{
	output_format(output, "<path class='line' stroke='%s' stroke-dasharray='%s' d='",
		      colours[place % COUNT_OF(colours)],
		      dashes[place / COUNT_OF(colours) % COUNT_OF(dashes)]);
}

/* Steps that share a pixel are drawn as their range, which bounds the size of the file. */
static void line_draw(struct output *output, const struct axis *time, const struct axis *values,
		      const struct plot_line *line)
{
	const struct plot_step *step = line->steps.items, *end = step + line->steps.count;
	double drawn = -1;

	stroke_write(output, line->place);
	while (step < end) {
		double left = axis_pixel(time, (double)step->start);
		double low = step->value, high = step->value;

		if (left - drawn >= 0.5)
			output_format(output, "M%.1f %.1f", left, axis_pixel(values, step->value));
		for (step++; step < end && axis_pixel(time, (double)step->end) < left + 1; step++) {
			low = fmin(low, step->value);
			high = fmax(high, step->value);
		}
		if (low < high)
			output_format(output, "V%.1fV%.1f", axis_pixel(values, low),
				      axis_pixel(values, high));
		drawn = axis_pixel(time, (double)step[-1].end);
		output_format(output, "V%.1fH%.1f", axis_pixel(values, step[-1].value), drawn);
	}
	output_text(output, "'/>\n");
}

static void panel_draw(struct output *output, const struct stat_plot *plot, size_t index, int top)
{
	const struct plot_panel *panel = &plot->panels.items[index];
	struct axis time = time_axis(plot), values = value_axis(panel);
	bool empty = true;

	output_format(output, "<g transform='translate(0 %d)'>\n", top);
	grid_draw(output, &time, &values);
	vector_each(gap, &plot->gaps)
		gap_draw(output, &time, gap);
	vector_each(line, &plot->lines) {
		if (line->panel == index)
			line_draw(output, &time, &values, line);
		empty &= line->panel != index;
	}
	output_format(output, "<text x='%d' y='%d'><tspan class='name'>", LEFT, GRAPH_TOP - 9);
	escape_markup(output, panel->title);
	output_text(output, "</tspan><tspan dx='8'>");
	escape_markup(output, empty ? "not counted" : panel->unit);
	output_text(output, "</tspan></text>\n</g>\n");
}

/* Entries flow from left to right, and wrap. */
struct legend {
	struct output output;
	int x, y;
};

/* Writes the label, and gives where its swatch goes. */
static int legend_label(struct legend *legend, const char *label)
{
	int width = 44 + LEGEND_LETTER_WIDTH * escape_width(label);

	if (legend->x + width > RIGHT) {
		legend->x = LEFT;
		legend->y += LEGEND_ROW_HEIGHT;
	}
	output_format(&legend->output, "<text x='%d' y='%d'>", legend->x + 26, legend->y);
	escape_markup(&legend->output, label);
	output_text(&legend->output, "</text>");
	legend->x += width;
	return legend->x - width;
}

static void legend_add_shade(struct legend *legend, const char *class, const char *label)
{
	int x = legend_label(legend, label);

	output_format(&legend->output, "<path class='%s' d='M%d %dh20v-12h-20z'/>\n", class, x,
		      legend->y + 2);
}

static void legend_fill(struct legend *legend, const struct stat_plot *plot)
{
	size_t places = plot->places.entries.count;
	bool disabled = false, offline = false;

	for (uint32_t i = 0; i < MIN(places, MAX_NAMED_PLACES); i++) {
		const char *label = interner_get(&plot->places, i);

		if (!*label)
			continue;
		int x = legend_label(legend, label);
		stroke_write(&legend->output, i);
		output_format(&legend->output, "M%d %dh20'/>\n", x, legend->y - 4);
	}
	if (places > MAX_NAMED_PLACES)
		legend_label(legend, "and more, in the same colours");
	vector_each(gap, &plot->gaps)
		*(gap->cause == PLOT_DISABLED ? &disabled : &offline) = true;
	if (disabled)
		legend_add_shade(legend, "disabled", "counting disabled");
	if (offline)
		legend_add_shade(legend, "offline", "a CPU offline");
}

void stat_plot_draw(const struct stat_plot *plot, const char *subject, struct output *output)
{
	struct legend legend = { .x = RIGHT, .y = TITLE_HEIGHT - 8 };
	AUTO_OUTPUT struct output title = { 0 };

	legend_fill(&legend, plot);
	int top = legend.y + 8, height = top + (int)plot->panels.count * PANEL_HEIGHT + 12;
	output_format(output,
		      "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
		      "viewBox='0 0 %d %d'>\n%s<rect width='100%%' height='100%%' fill='#fff'/>\n"
		      "<text class='subject' x='%d' y='28'>Counts for ",
		      WIDTH, height, WIDTH, height, style, LEFT);
	if (escape_clipped(&title, subject, MAX_TITLE_COLUMNS) < escape_width(subject))
		output_text(&title, "…");
	escape_markup(output, output_string(&title));
	output_format(output, "</text>\n%s", output_string(&legend.output));
	output_free(&legend.output);
	for (size_t i = 0; i < plot->panels.count; i++)
		panel_draw(output, plot, i, top + (int)i * PANEL_HEIGHT);
	output_text(output, "</svg>\n");
}
