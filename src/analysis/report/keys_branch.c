/* The keys for the entries of branch stacks. */
#include "analysis/report/code_names.h"
#include "analysis/report/report.h"

/* In the flags of a perf_branch_entry. */
enum {
	BRANCH_MISPREDICTED = 1 << 0,
	BRANCH_PREDICTED = 1 << 1,
	BRANCH_IN_TRANSACTION = 1 << 2,
	BRANCH_ABORTED = 1 << 3,
	BRANCH_CYCLES_SHIFT = 4,
};

static struct error *function_take(struct report *report, const struct location *location,
				   uint64_t *value)
{
	const struct function *function;

	TRY(names_function(report->session, location, &function));
	*value = function->id;
	return NULL;
}

static struct error *line_take(struct report *report, const struct location *location,
			       struct output *text)
{
	const struct report_options *options = &report->plan.options;
	struct frame_key frame_key;

	TRY(frame_key_of_location(report->session, location, true, &frame_key));
	name_write_line(&frame_key, options, options->full_names, text);
	return NULL;
}

static struct error *offset_take(struct report *report, const struct location *location,
				 struct output *text)
{
	struct frame_key frame_key;

	TRY(frame_key_of_location(report->session, location, false, &frame_key));
	name_write_mark(location, 0, text);
	name_write_offset(&frame_key, report->plan.options.full_names, text);
	return NULL;
}

static struct error *dso_take(struct report *report, const struct location *location,
			      struct output *text)
{
	name_write_dso(location->dso, &report->plan.options, text);
	return NULL;
}

/* Defines NAME_from_take() and NAME_to_take(). */
#define DEFINE_BOTH_ENDS(name, result_pointer)                                                    \
	static struct error *name##_from_take(                                                    \
		struct report *report, const struct subject *subject, result_pointer result)      \
	{                                                                                         \
		return name##_take(report, subject->from, result);                                \
	}                                                                                         \
	static struct error *name##_to_take(struct report *report, const struct subject *subject, \
					    result_pointer result)                                \
	{                                                                                         \
		return name##_take(report, subject->to, result);                                  \
	}
DEFINE_BOTH_ENDS(dso, struct output *)
DEFINE_BOTH_ENDS(function, uint64_t *)
DEFINE_BOTH_ENDS(line, struct output *)
DEFINE_BOTH_ENDS(offset, struct output *)

static void function_write(const struct cell *cell, struct output *output)
{
	const struct function *function = cell->report->session->functions.items[cell->value];
	struct location start = { .dso = function->dso, .offset = function->start };

	if (!cell->bare)
		name_write_mark(&start, 0, output);
	name_write_function(function->name, cell_is_whole(cell), output);
}

static struct error *prediction_take(UNUSED struct report *report, const struct subject *subject,
				     struct output *text)
{
	uint64_t flags = subject->branch->flags;

	if (flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED))
		output_char(text, flags & BRANCH_PREDICTED ? 'N' : 'Y');
	else
		output_text(text, "N/A");
	return NULL;
}

static struct error *abort_take(UNUSED struct report *report, const struct subject *subject,
				struct output *text)
{
	output_char(text, subject->branch->flags & BRANCH_ABORTED ? 'A' : '.');
	return NULL;
}

static struct error *transaction_take(UNUSED struct report *report, const struct subject *subject,
				      struct output *text)
{
	output_char(text, subject->branch->flags & BRANCH_IN_TRANSACTION ? 'T' : '.');
	return NULL;
}

static struct error *cycles_take(UNUSED struct report *report, const struct subject *subject,
				 uint64_t *value)
{
	*value = (uint16_t)(subject->branch->flags >> BRANCH_CYCLES_SHIFT);
	return NULL;
}

static void cycles_write(const struct cell *cell, struct output *output)
{
	if (cell->value)
		output_decimal(output, cell->value, 0);
	else
		output_char(output, '-');
}

#define PLACE (KEY_BRANCH | KEY_RAGGED | KEY_MARKED)

const struct key branch_keys[] = {
	{ "dso_from", "Source Shared Object", .flags = KEY_BRANCH, .take_text = dso_from_take },
	{ "dso_to", "Target Shared Object", .flags = KEY_BRANCH, .take_text = dso_to_take },
	{ "symbol_from", "Source Symbol", .flags = PLACE, .take = function_from_take,
	  .write = function_write },
	{ "symbol_to", "Target Symbol", .flags = PLACE, .take = function_to_take,
	  .write = function_write },
	{ "mispredict", "Branch Mispredicted", .flags = KEY_BRANCH, .take_text = prediction_take },
	{ "abort", "Transaction abort", .flags = KEY_BRANCH, .take_text = abort_take },
	{ "in_tx", "Branch in transaction", .flags = KEY_BRANCH, .take_text = transaction_take },
	{ "cycles", "Basic Block Cycles", KEY_FALLING, .flags = KEY_BRANCH, .take = cycles_take,
	  .write = cycles_write },
	{ "srcline_from", "From Source:Line", .flags = KEY_BRANCH, .take_text = line_from_take },
	{ "srcline_to", "To Source:Line", .flags = KEY_BRANCH, .take_text = line_to_take },
	{ "addr_from", "Source Address", .flags = PLACE, .take_text = offset_from_take },
	{ "addr_to", "Target Address", .flags = PLACE, .take_text = offset_to_take },
	{ 0 },
};
