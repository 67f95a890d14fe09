/* The results of compare, as a table and as JSON. */
#include <math.h>

#include "base/escape.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/compare/results.h"
#include "wire/count.h"

enum { AMOUNT_WIDTH = 9 };

struct line {
	struct summary summary;
	struct ratio ratio;
	bool partial, base_partial;
};

static struct error *line_make(const struct results *results, size_t command, size_t measure,
			       struct line *line)
{
	struct pairs pairs = results_pairs(results, command, measure);

	*line = (struct line){ { NAN, NAN, NAN, NAN },
			       { NAN, NAN, NAN },
			       results_are_partial(results, command, measure),
			       results_are_partial(results, 0, measure) };
	if (line->partial)
		return NULL;
	if (!line->base_partial)
		line->ratio = command ? ratio_estimate(pairs) : (struct ratio){ 1, 1, 1 };
	return summary_make(pairs.other, pairs.count, &line->summary);
}

/* The units in which amounts are shown to people. The last is for any other unit. */
static const struct ladder {
	const char *unit;
	double to_first, step;
	const char *names[5];
} ladders[] = {
	{ "s", 1e9, 1000, { " ns", " us", " ms", " s" } },
	{ "msec", 1e6, 1000, { " ns", " us", " ms", " s" } },
	{ "ns", 1, 1000, { " ns", " us", " ms", " s" } },
	{ "B", 1, 1024, { " B", " KiB", " MiB", " GiB", " TiB" } },
	{ NULL, 1, 1000, { "", " K", " M", " G", " T" } },
};

static const struct ladder *ladder_find(const char *unit)
{
	const struct ladder *ladder = ladders;

	while (ladder->unit && !text_equal(ladder->unit, unit))
		ladder++;
	return ladder;
}

/* To three digits. A negative width pads on the right. */
static void amount_write(struct output *output, double amount, const char *unit, int width)
{
	const struct ladder *ladder = ladder_find(unit);
	AUTO_OUTPUT struct output text = { 0 };
	size_t rung = 0;

	amount *= ladder->to_first;
	for (; amount >= 999.5 && rung + 1 < COUNT_OF(ladder->names) && ladder->names[rung + 1];
	     rung++)
		amount /= ladder->step;
	bool whole = amount >= 99.95 || (rung == 0 && amount == floor(amount));
	if (isnan(amount))
		output_char(&text, '?');
	else
		output_format(&text, "%.*f%s", whole ? 0 : 1 + (amount < 9.995), amount,
			      ladder->names[rung]);
	output_format(output, "%*s", width, output_string(&text));
}

static void ratio_write(struct output *output, struct ratio ratio, bool colour)
{
	bool more = ratio.low > 1, less = ratio.high < 1;

	if (isnan(ratio.value)) {
		output_text(output, "  none, as the first is 0");
		return;
	}
	if (colour && (more || less))
		output_text(output, more ? "\033[31m" : "\033[32m");
	output_format(output, "  %.3fx", ratio.value);
	if (isnan(ratio.low))
		output_text(output, " (too few runs to bound it)");
	else
		output_format(output, " (%.3f to %.3f)%s", ratio.low, ratio.high,
			      more ? " more" :
			      less ? " less" :
				     "");
	if (colour && (more || less))
		output_text(output, "\033[m");
}

/* A unit that no ladder names goes after the measure's name. */
static const char *label_make(struct output *label, const struct measure *measure)
{
	label->size = 0;
	output_text(label, measure->name);
	if (*measure->unit && !ladder_find(measure->unit)->unit)
		output_format(label, " (%s)", measure->unit);
	return output_string(label);
}

static void summary_write(struct output *output, const struct summary *summary, const char *unit)
{
	amount_write(output, summary->mean, unit, AMOUNT_WIDTH + 1);
	output_text(output, " +- ");
	amount_write(output, summary->deviation, unit, -AMOUNT_WIDTH);
	amount_write(output, summary->minimum, unit, AMOUNT_WIDTH);
	output_text(output, " .. ");
	amount_write(output, summary->maximum, unit, -AMOUNT_WIDTH);
	output_format(output, "%8zu", summary->outliers);
}

static struct error *command_write(const struct results *results, size_t command, bool colour,
				   struct output *output)
{
	AUTO_OUTPUT struct output label = { 0 };
	int width = 0;

	vector_each(measure, &results->measures) {
		if (!measure->missing)
			width = MAX(width, escape_width(label_make(&label, measure)));
	}
	output_format(output, "%s%zu: ", command ? "\n" : "", command + 1);
	escape_terminal(output, results->commands[command]);
	output_format(output, "  (%zu run%s%s)\n  %*s +- %*s%*s .. %*soutliers%s\n",
		      results->rounds, results->rounds == 1 ? "" : "s",
		      results->through_shell ? ", through /bin/sh" : "", width + AMOUNT_WIDTH + 1,
		      "mean", -AMOUNT_WIDTH, "stddev", AMOUNT_WIDTH, "min", -AMOUNT_WIDTH, "max",
		      command ? "  ratio to 1 (95% interval)" : "");
	for (size_t i = 0; i < results->measures.count; i++) {
		const struct measure *measure = &results->measures.items[i];
		struct line line;

		if (measure->missing)
			continue;
		TRY(line_make(results, command, i, &line));
		output_text(output, "  ");
		escape_padded(output, label_make(&label, measure), -width);
		if (line.partial) {
			output_text(output,
				    "  <not counted>  (partial: " COUNT_PARTIAL_CAUSE ")\n");
			continue;
		}
		summary_write(output, &line.summary, measure->unit);
		if (line.base_partial)
			output_text(output, "  none, as the first was not counted");
		else if (command)
			ratio_write(output, line.ratio, colour);
		output_char(output, '\n');
	}
	return NULL;
}

struct error *results_write_table(const struct results *results, bool colour, struct output *output)
{
	for (size_t command = 0; command < results->command_count; command++)
		TRY(command_write(results, command, colour, output));
	return NULL;
}

static void json_line_write(struct json_writer *json, const char *name, const struct line *line)
{
	json_break(json, "\n    ");
	json_open(json, name, '{');
	json_put_double(json, "mean", "%.15g", line->summary.mean);
	json_put_double(json, "stddev", "%.15g", line->summary.deviation);
	json_put_double(json, "min", "%.15g", line->summary.minimum);
	json_put_double(json, "max", "%.15g", line->summary.maximum);
	json_put_double(json, "ratio", "%.15g", line->ratio.value);
	json_put_double(json, "ratio_low", "%.15g", line->ratio.low);
	json_put_double(json, "ratio_high", "%.15g", line->ratio.high);
	json_put_optional(json, "reason", line->partial ? "partial: " COUNT_PARTIAL_CAUSE : NULL);
	json_close(json, '}');
}

struct error *results_write_json(const struct results *results, struct output *output)
{
	struct json_writer json = { output };

	json_open(&json, NULL, '{');
	json_open(&json, "commands", '[');
	for (size_t command = 0; command < results->command_count; command++) {
		json_break(&json, "\n  ");
		json_open(&json, NULL, '{');
		json_put_text(&json, "command", results->commands[command]);
		json_put_u64(&json, "runs", results->rounds);
		json_open(&json, "measures", '{');
		for (size_t i = 0; i < results->measures.count; i++) {
			struct line line;

			if (results->measures.items[i].missing)
				continue;
			TRY(line_make(results, command, i, &line));
			json_line_write(&json, results->measures.items[i].name, &line);
		}
		json_close(&json, '}');
		json_close(&json, '}');
	}
	json_break(&json, "\n");
	json_close(&json, ']');
	json_close(&json, '}');
	output_char(output, '\n');
	return NULL;
}
