#include "cli/compare/gate.h"

#include <math.h>

#include "base/text.h"
#include "wire/count.h"

/* An event's name may hold '=' too, so the limit follows the last one. */
struct error *gates_parse(void *field, const char *text)
{
	AUTO_FREE char *name = strdup(text);
	double percent = 0;

	TRY_ALLOCATE(name);
	char *limit = strrchr(name, '=');
	bool valid = limit && limit != name && text_ends_with(limit, "%");
	if (valid) {
		*limit++ = '\0';
		limit[strlen(limit) - 1] = '\0';
	}
	if (!valid || !text_to_double(limit, &percent) || !isfinite(percent) || percent <= -100)
		return error_new(ERROR_USAGE,
				 "--fail-above needs a measure and a percentage, such as "
				 "task-clock=5%%, not '%s'",
				 text);
	TRY(vector_push(&((struct gates *)field)->list, (struct gate){ name, percent }));
	name = NULL;
	return NULL;
}

static struct error *measure_unknown(const struct results *results, const char *name)
{
	AUTO_OUTPUT struct output known = { 0 };

	vector_each(measure, &results->measures)
		output_format(&known, "%s%s", known.size ? ", " : "", measure->name);
	return error_hint(error_new(ERROR_USAGE, "--fail-above: '%s' is not measured", name),
			  "choose one of %s, or add the event with -e", output_string(&known));
}

struct error *gates_check(const struct gates *gates, const struct results *results)
{
	vector_each(gate, &gates->list) {
		ptrdiff_t measure = results_find(results, gate->measure);

		if (measure < 0)
			return measure_unknown(results, gate->measure);
		if (results->measures.items[measure].missing)
			return error_new(ERROR_FAILED, "--fail-above: '%s' could not be counted",
					 gate->measure);
	}
	return NULL;
}

static void gate_apply(const struct gate *gate, const struct results *results, size_t command,
		       struct output *failures, struct notes *notes)
{
	struct pairs pairs =
		results_pairs(results, command, (size_t)results_find(results, gate->measure));
	double limit = 1 + gate->percent / 100, ratio = ratio_estimate(pairs).value;
	AUTO_OUTPUT struct output finding = { 0 };

	output_format(&finding, "%s of '%s' ", gate->measure, results->commands[command]);
	if (isnan(ratio))
		output_text(&finding, "has risen from 0");
	else
		output_format(&finding, "has changed by %+.1f%%", 100 * (ratio - 1));
	output_format(&finding, ", above the limit of %g%%", gate->percent);
	if (ratio_exceeds(pairs, limit))
		output_format(failures, "%s%s", failures->size ? "\n" : "",
			      output_string(&finding));
	else if (ratio > limit)
		notes_add(notes, "more runs would decide it", "%s, but within the noise",
			  output_string(&finding));
}

/* An uncounted measure may have any value, so it fails the gate. */
static void gate_apply_to_all(const struct gate *gate, const struct results *results,
			      struct output *failures, struct notes *notes)
{
	size_t measure = (size_t)results_find(results, gate->measure);

	for (size_t command = 0; command < results->command_count; command++) {
		if (results_are_partial(results, command, measure))
			output_format(failures,
				      "%s%s of '%s' was not counted: " COUNT_PARTIAL_CAUSE,
				      failures->size ? "\n" : "", gate->measure,
				      results->commands[command]);
		else if (command > 0 && !results_are_partial(results, 0, measure))
			gate_apply(gate, results, command, failures, notes);
	}
}

struct error *gates_apply(const struct gates *gates, const struct results *results,
			  struct notes *notes)
{
	AUTO_OUTPUT struct output failures = { 0 };

	TRY(gates_check(gates, results));
	vector_each(gate, &gates->list)
		gate_apply_to_all(gate, results, &failures, notes);
	TRY(output_flush(&failures));
	return failures.size ? error_new(ERROR_FAILED, "%s", output_string(&failures)) : NULL;
}

void gates_free(struct gates *gates)
{
	vector_each(gate, &gates->list)
		free(gate->measure);
	vector_free(&gates->list);
}
