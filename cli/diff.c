#include <errno.h>

#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/pager.h"
#include "render/report/changes.h"
#include "render/report/grid.h"

struct diff_settings {
	struct input_options input;
	struct changes_style style;
	unsigned group_keys;
	int verbose;
	bool json;
};

struct diff {
	struct input_options options[SIDE_COUNT];
	struct input *inputs[SIDE_COUNT];
	struct profile profiles[SIDE_COUNT];
	struct comparison comparison;
	struct notes notes;
};

static struct error *sort_parse(void *field, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;
	unsigned *group_keys = field;
	const struct key *key;

	TRY_ALLOCATE(copy);
	*group_keys = 0;
	for (const char *name; (name = strsep(&rest, ","));) {
		TRY(key_find(name, false, &key));
		if (key->kind != KEY_TEXT ||
		    (key->group_keys != GROUP_KEY_COMM &&
		     key->group_keys != GROUP_KEY_COMMAND_LINE &&
		     key->group_keys != GROUP_KEY_DSO && key->group_keys != GROUP_KEY_FUNCTION))
			return error_hint(
				error_new(ERROR_USAGE, "rows cannot be matched by '%s'", name),
				"the keys that last from one run to the next are comm, cmdline, "
				"dso and "
				"sym");
		*group_keys |= key->group_keys;
	}
	return NULL;
}

#define AT(kind, member) OPTION_AT(kind, struct diff_settings, member)
#define ALL_SHOWN "every row has both amounts, their difference and their ratio"

static const struct cli_option diff_options[] = {
	{ 's', "sort", "KEY,...",
	  "the keys that group rows: any of comm, cmdline, dso and sym (default: dso,sym)",
	  AT(CUSTOM, group_keys), .parse = sort_parse },
	{ 'b', "baseline-only", NULL, "only rows that have samples in the first recording",
	  AT(FLAG, style.only_in_baseline) },
	{ 'p', "period", NULL, "show nanoseconds, not milliseconds", AT(FLAG, style.raw_periods) },
	{ 't', "field-separator", "TEXT", "put this between columns, and show plain numbers",
	  AT(TEXT, style.separator) },
	{ 0, "json", NULL, "print the comparison as JSON", AT(FLAG, json) },
	{ 0, "full-names", NULL, "do not shorten long template names", AT(FLAG, style.full_names) },
	{ 'v', "verbose", NULL, "show objects with their directories, and names in full",
	  AT(COUNT, verbose) },
	{ 'q', "quiet", NULL, "print no comment lines", AT(FLAG, style.quiet) },
	{ 'f', "force", NULL, "also read files that belong to another user",
	  AT(FLAG, input.force) },
	{ 'C', NULL, "NAME,...", "the same as --comms", AT(TEXT, input.filter.comms) },
	{ 'm', "modules", NULL, "kernel modules are always named", IGNORED },
	{ 'c', "compute", "METHOD", ALL_SHOWN, REFUSED },
	{ 'F', "formula", NULL, ALL_SHOWN, REFUSED },
	{ 0, "percentage", "BASE", "amounts are compared, not shares", REFUSED },
	{ 'o', "order", "COLUMN", "rows are ordered by their change; --json suits any other order",
	  REFUSED },
	{ 'D', "dump-raw-trace", NULL, "'tacho script' prints samples and other records", REFUSED },
	{ 0, "cycles-hist", NULL, "'tacho report -b' shows the cycles of branches", REFUSED },
	{ 0, "stream", NULL, "'tacho flame --diff' compares stacks", REFUSED },
	{ 0 },
};

static void diff_free(struct diff *diff)
{
	comparison_free(&diff->comparison);
	notes_free(&diff->notes);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		profile_free(&diff->profiles[side]);
		input_close(diff->inputs[side]);
	}
}

static void emptiness_note(const struct session *session, enum side side, struct notes *notes)
{
	const char *seeming = side == SIDE_BEFORE ? "new" : "gone";

	if (session->quality.samples == 0)
		notes_add(notes, NULL, "it has no samples, so every row seems %s", seeming);
	else
		notes_add(notes, "give both names of what was renamed, as in -d old,new",
			  "no sample passes the filters, so every row seems %s", seeming);
}

static struct error *side_read(struct diff *diff, const struct diff_settings *settings,
			       enum side side)
{
	struct profile *profile = &diff->profiles[side];
	AUTO_NOTES struct notes notes = { 0 };
	struct input *input;

	diff->options[side] = settings->input;
	diff->options[side].path = settings->style.files[side];
	struct error *error = input_open_file(&diff->options[side], &input);
	if (error && error->number == ENOENT && access(diff->options[side].path, F_OK) < 0)
		return error_hint(error, "name both recordings, as in: tacho diff BEFORE AFTER");
	TRY(error);
	diff->inputs[side] = input;
	bool needs_stacks = comparison_needs_stacks(input->source->recording);
	TRY(input_start(input,
			(struct input_needs){ .skip_stacks = !needs_stacks, .skip_lines = true }));
	profile_begin(profile, input->session, false);
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			break;
		TRY(comparison_sample_add(profile, item));
	}
	TRY(profile_flush(profile));
	profile_seal(profile);
	TRY(input_describe(input, &notes));
	if (profile->rows.count == 0)
		emptiness_note(input->session, side, &notes);
	vector_each(note, &notes.list)
		notes_add_as(&diff->notes, note->kind, note->hint, "%s: %s", input->name,
			     note->message);
	return NULL;
}

static struct error *diff_check(struct diff *diff)
{
	if (diff->comparison.events.count > 0)
		return NULL;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		TRY(input_damage(diff->inputs[side]));
		if (diff->profiles[side].rows.count == 0)
			return error_new(ERROR_FAILED, "%s has no samples%s",
					 diff->inputs[side]->name,
					 diff->inputs[side]->session->quality.samples ?
						 " that pass the filters" :
						 "");
	}
	return error_hint(
		error_new(ERROR_FAILED, "%s and %s have no event in common",
			  diff->inputs[SIDE_BEFORE]->name, diff->inputs[SIDE_AFTER]->name),
		"'tacho evlist -i FILE' shows their events; record both with the same -e");
}

static struct error *diff_show(const struct diff *diff, struct diff_settings *settings)
{
	struct changes_style *style = &settings->style;
	struct pager pager = pager_open();
	struct error *error = NULL;

	style->colour = pager.colour;
	style->full_paths = settings->verbose > 0;
	style->full_names |= settings->verbose > 0 || style->separator;
	style->raw_periods |= style->separator != NULL;
	if (settings->json)
		changes_write_json(&diff->comparison, &diff->notes, style, &pager.output);
	else
		error = changes_write_text(&diff->comparison, &diff->notes, style, &pager.output);
	return pager_close(&pager, error);
}

static struct error *pair_compare(struct diff_settings *settings)
{
	CLEANUP(diff_free) struct diff diff = { 0 };

	TRY(side_read(&diff, settings, SIDE_BEFORE));
	TRY(side_read(&diff, settings, SIDE_AFTER));
	TRY(comparison_make(&diff.comparison, diff.profiles, settings->group_keys, &diff.notes));
	TRY(diff_check(&diff));
	TRY(diff_show(&diff, settings));
	return error_first(input_damage(diff.inputs[SIDE_BEFORE]),
			   input_damage(diff.inputs[SIDE_AFTER]));
}

static struct error *diff_run(void *data, struct invocation *invocation)
{
	struct diff_settings *settings = data;
	const char **files = settings->style.files;
	struct operands operands = invocation->operands;
	int next = operands.count > 1;

	if (settings->json && settings->style.separator)
		return error_new(ERROR_USAGE, "--json cannot be combined with -t");
	TRY(separator_check(settings->style.separator));
	files[SIDE_BEFORE] = next ? operands.words[0] : "perf.data.old";
	do {
		files[SIDE_AFTER] = operands.count ? operands.words[next] : "perf.data";
		TRY(pair_compare(settings));
	} while (++next < operands.count);
	return NULL;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "rank functions by how much they changed between two recordings",
	.usage = "[OPTIONS] [[BEFORE] AFTER...]",
	.description =
		"Compares the time, or whatever the event counts, that each function took by "
		"itself in two recordings: by default perf.data.old and perf.data. Each further "
		"recording is compared with the first, in a table of its own. The amounts are "
		"absolute, so a function that did not change does not seem to because another did. "
		"A change that sampling alone could explain is marked as noise, and so is a change "
		"in waits that is within their own spread.\n\n"
		"Functions are matched by name, also when their binary was rebuilt or renamed. The "
		"filters apply to both recordings.",
	.tables =
		(const struct option_table[]){
			{ "Comparison", diff_options },
			{ "Filters", input_filter_options, offsetof(struct diff_settings, input) },
			{ "Names", input_name_options, offsetof(struct diff_settings, input) },
			{ "Weight", input_weight_options, offsetof(struct diff_settings, input) },
			{ 0 },
		},
	.operands = OPERANDS_WORDS,
	.default_settings =
		&(const struct diff_settings){ .group_keys = GROUP_KEY_DSO | GROUP_KEY_FUNCTION },
	.settings_size = sizeof(struct diff_settings),
	.run = diff_run,
};
