#include "analysis/report/plan.h"

#include "base/text.h"
#include "session/event_kind.h"
#include "wire/tracepoint.h"

#define USUAL_PARENT "^sys_|^do_page_fault"

enum { WIDEST_COLUMN = 10000 };

struct key_list {
	const struct key *keys[MAX_COLUMNS];
	uint32_t count;
};

static uint32_t key_list_find(const struct key_list *list, const struct key *key)
{
	uint32_t index = 0;

	while (index < list->count && list->keys[index] != key)
		index++;
	return index;
}

static struct error *key_list_add(struct key_list *list, const struct key *key)
{
	if (key_list_find(list, key) < list->count)
		return NULL;
	if (list->count == MAX_COLUMNS)
		return error_new(ERROR_USAGE, "a report has at most %d columns", MAX_COLUMNS);
	list->keys[list->count++] = key;
	return NULL;
}

static struct error *key_list_add_all(struct key_list *list, const struct key_list *more)
{
	for (uint32_t i = 0; i < more->count; i++)
		TRY(key_list_add(list, more->keys[i]));
	return NULL;
}

/* A tracepoint's field comes after the keys of the same name, and before abbreviations. */
static struct error *key_choose(const struct report_plan *plan, const char *name, bool as_field,
				const struct key **key)
{
	AUTO(error_free) struct error *unknown = key_find(name, as_field, key);
	const struct key *field = NULL;

	if (plan->options.trace_keys && (unknown || !text_equal((*key)->name, name)))
		TRY(trace_key_find(plan->options.trace_keys, plan->recording, name, &field));
	if (!field)
		return TAKE(unknown);
	*key = field;
	return NULL;
}

static struct error *key_list_parse(const struct report_plan *plan, struct key_list *list,
				    const char *text, bool as_fields)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;
	const struct key *key;

	TRY_ALLOCATE(copy);
	for (const char *name; (name = strsep(&rest, ", "));) {
		if (!*name)
			continue;
		TRY(key_choose(plan, name, as_fields, &key));
		if (!plan->children && text_equal(key->name, "overhead_children"))
			key = &absent_children_key;
		TRY(key_list_add(list, key));
	}
	return NULL;
}

static const char *usual_shares(const struct report_plan *plan)
{
	return plan->children ? "overhead_children,overhead" : "overhead";
}

/* What the events of a recording have in common. */
struct survey {
	uint64_t any_field;
	bool any_stacks, only_tracepoints, only_branches;
};

/* A probe in -e is named for a place in the code, and so its samples are shown by their code. */
static bool is_probe_of_run(const struct recorded_event *event)
{
	return text_after(event->name, "uprobe:") || text_after(event->name, "uretprobe:") ||
	       text_after(event->name, "kprobe:") || text_after(event->name, "kretprobe:");
}

static struct survey recording_survey(const struct recording *recording)
{
	struct survey survey = { .only_tracepoints = true, .only_branches = true };

	vector_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;

		survey.any_field |= attr->sample_type;
		survey.any_stacks |= recorded_has_stacks(*event);
		survey.only_tracepoints &= event_has_trace(attr) && !is_probe_of_run(*event);
		survey.only_branches &=
			recorded_is_dummy(*event) ||
			(attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
			 !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK));
	}
	survey.only_branches &= (survey.any_field & PERF_SAMPLE_BRANCH_STACK) != 0;
	return survey;
}

static struct error *recording_lacks(const char *what, const char *flag)
{
	return error_hint(error_new(ERROR_FAILED, "the recording has no %s", what),
			  "record with %s", flag);
}

static struct error *mode_decide(struct report_plan *plan, const struct survey *survey)
{
	struct report_options *options = &plan->options;

	if (options->mode == REPORT_USUAL)
		options->mode = survey->only_branches ? REPORT_BRANCHES : REPORT_SAMPLES;
	if (options->mode == REPORT_BRANCHES && !(survey->any_field & PERF_SAMPLE_BRANCH_STACK))
		return recording_lacks("branch stacks", "-b");
	if (options->mode == REPORT_MEMORY && !(survey->any_field & PERF_SAMPLE_DATA_SRC))
		return recording_lacks("memory accesses", "-d -W");
	if (options->graph.requested && options->graph.style != GRAPH_NONE && !survey->any_stacks)
		return recording_lacks("stacks to draw a call graph from", "-g");

	bool stacks = survey->any_stacks && options->mode != REPORT_BRANCHES;
	plan->children = stacks && !options->no_children && options->mode == REPORT_SAMPLES;
	plan->graphs = stacks && options->graph.style != GRAPH_NONE;
	plan->needs_stacks = plan->children || plan->graphs || options->ignore_callees;
	if (options->graph.order == GRAPH_ORDER_USUAL)
		options->graph.order = plan->children ? GRAPH_CALLER_FIRST : GRAPH_CALLEE_FIRST;
	return NULL;
}

static const char *usual_sort(const struct report_plan *plan, const struct survey *survey)
{
	if (plan->options.mode == REPORT_BRANCHES)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (plan->options.mode == REPORT_MEMORY)
		return "local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,"
		       "blocked,"
		       "local_ins_lat,local_retire_lat";
	return survey->only_tracepoints ? "trace" : "comm,dso,symbol";
}

static const char *list_names(const char *list)
{
	return list ? list + (list[0] == '+') : "";
}

static struct error *sort_parse(const struct report_plan *plan, const struct survey *survey,
				struct key_list *sort)
{
	const struct report_options *options = &plan->options;
	struct key_list given = { 0 }, shares = { 0 };

	if (!list_replaces(options->sort) && (options->sort || !list_replaces(options->fields)))
		TRY(key_list_parse(plan, &given, usual_sort(plan, survey), false));
	TRY(key_list_parse(plan, &given, list_names(options->sort), false));
	if (options->parent || options->only_with_parent)
		TRY(key_list_parse(plan, &given, "parent", false));
	if (!list_replaces(options->fields))
		TRY(key_list_parse(plan, &shares, usual_shares(plan), false));
	for (uint32_t i = 0; i < shares.count; i++) {
		if (key_list_find(&given, shares.keys[i]) == given.count)
			TRY(key_list_add(sort, shares.keys[i]));
	}
	return key_list_add_all(sort, &given);
}

static struct error *fields_parse(const struct report_plan *plan, struct key_list *fields)
{
	const struct report_options *options = &plan->options;

	if (list_replaces(options->fields))
		TRY(key_list_parse(plan, fields, options->fields, true));
	else
		TRY(key_list_parse(plan, fields, usual_shares(plan), true));
	if (options->show_cpu_modes)
		TRY(key_list_parse(plan, fields, "overhead_sys,overhead_us", true));
	if (options->show_samples)
		TRY(key_list_parse(plan, fields, "sample", true));
	if (options->show_period)
		TRY(key_list_parse(plan, fields, "period", true));
	return key_list_parse(plan, fields, list_names(options->fields), true);
}

static struct error *column_add(struct report_plan *plan, const struct key *key)
{
	if (key->flags & KEY_BRANCH && plan->options.mode != REPORT_BRANCHES)
		return error_hint(error_new(ERROR_USAGE, "the key '%s' is for branches", key->name),
				  "record with -b, and report with -b");
	plan->columns[plan->column_count++] = (struct column){ key, .slot = plan->slot_count };
	plan->slot_count += key_takes_value(key);
	plan->group_keys |= key->group_keys;
	plan->needs_stacks |= (key->flags & KEY_STACK) != 0;
	plan->sums_weights |= key->extra >= EXTRA_WEIGHT;
	plan->sums_modes |= key->extra != EXTRA_NONE && key->extra < EXTRA_WEIGHT;
	if (key->flags & KEY_STACK && !plan->options.parent)
		plan->options.parent = USUAL_PARENT;
	return NULL;
}

static struct error *widths_parse(struct report_plan *plan, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;
	uint64_t width;

	TRY_ALLOCATE(copy);
	for (uint32_t i = 0; rest; i++) {
		if (!text_to_u64(strsep(&rest, ","), &width) || width > WIDEST_COLUMN)
			return error_hint(
				error_new(ERROR_USAGE, "'%s' is not a list of widths", text),
				"write numbers up to %d with commas between; 0 means any",
				WIDEST_COLUMN);
		if (i < plan->column_count)
			plan->columns[i].fixed_width = (int)width;
	}
	return NULL;
}

/* Every sort key is shown after the fields, and every field breaks ties after the sort keys. */
struct error *report_plan_make(struct report_plan *plan, const struct report_options *options,
			       const struct recording *recording)
{
	struct survey survey = recording_survey(recording);
	struct key_list sort = { 0 }, fields = { 0 };

	*plan = (struct report_plan){ .recording = recording, .options = *options };
	TRY(mode_decide(plan, &survey));
	TRY(sort_parse(plan, &survey, &sort));
	TRY(fields_parse(plan, &fields));
	TRY(key_list_add_all(&fields, &sort));
	TRY(key_list_add_all(&sort, &fields));
	if (fields.count == 0)
		return error_new(ERROR_USAGE, "no column is left to show");
	for (uint32_t i = 0; i < fields.count; i++) {
		TRY(column_add(plan, fields.keys[i]));
		plan->order[i] = key_list_find(&fields, sort.keys[i]);
	}
	return options->widths ? widths_parse(plan, options->widths) : NULL;
}

void report_plan_add_notes(const struct report_plan *plan, const struct recording *recording,
			   struct notes *notes)
{
	uint64_t recorded = recording_survey(recording).any_field;

	for (uint32_t i = 0; i < plan->column_count; i++) {
		const struct key *key = plan->columns[i].key;

		if (key->needs && !(recorded & key->needs))
			notes_add(notes, key->remedy, "the samples hold nothing for the key '%s'",
				  key->name);
	}
}
