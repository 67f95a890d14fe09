#include "analysis/filter.h"

#include "analysis/wait.h"
#include "base/file.h"
#include "base/interner.h"
#include "base/number_set.h"
#include "base/text.h"
#include "session/symbolize.h"
#include "symbols/demangle.h"

enum { LONGEST_NAME_FILE = 64 << 20 };

struct name_list {
	const char *typed; /* NULL selects every name */
	struct interner lines; /* of the files that it names */
};

/* By id. */
enum { UNJUDGED, JUDGED_KEPT, JUDGED_HIDDEN };
struct judgements {
	VECTOR(uint8_t) of;
};

struct filter {
	struct session *session;
	struct filter_options options;
	struct name_list comms, dsos, symbols;
	struct number_set cpus, pids, tids;
	struct time_spans times;
	bool judges_tasks, judges_functions, judges_code;
	struct judgements tasks, locations;
	const struct item *wait; /* the one that is being cut, or NULL */
	struct wait_part part; /* its latest */
};

static struct error *name_list_read(struct name_list *list, const char *path)
{
	AUTO_OUTPUT struct output content = { 0 };
	uint32_t id;

	TRY(file_read(path, LONGEST_NAME_FILE, &content));
	const char *at = text_without_bom(output_string(&content));

	if (!at[strspn(at, " \t\r\n")])
		return error_hint(error_new(ERROR_FAILED, "%s lists no names", path),
				  "write one name on each line");
	while (*(at += strspn(at, "\r\n"))) {
		const char *start = at + strspn(at, " \t"), *line = at;
		const char *end = at += strcspn(at, "\r\n");

		/* Blanks around a name are seldom meant, but a thread's name can be cut at one. */
		TRY(interner_add(&list->lines, line, (size_t)(end - line), &id));
		while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
			end--;
		TRY(interner_add(&list->lines, start, (size_t)(end - start), &id));
	}
	return NULL;
}

static struct error *name_list_parse(struct name_list *list, const char *typed)
{
	list->typed = typed;
	if (!typed)
		return NULL;
	AUTO_FREE char *copy = strdup(typed);
	char *rest = copy;

	TRY_ALLOCATE(copy);
	for (const char *entry; (entry = strsep(&rest, ","));) {
		const char *path = text_after(entry, "file://");

		if (path)
			TRY(name_list_read(list, path));
	}
	return NULL;
}

/* The list is searched and not split, so a name may hold commas, as C++ templates do. */
static bool name_list_has(const struct name_list *list, const char *name)
{
	size_t length = strlen(name);

	if (!list->typed || interner_find(&list->lines, name, length) != NO_ID)
		return true;
	for (const char *at = list->typed;; at++) {
		if (strncmp(at, name, length) == 0 && (at[length] == ',' || at[length] == '\0'))
			return true;
		at = strchr(at, ',');
		if (!at)
			return false;
	}
}

static struct error *numbers_parse(struct number_set *set, const char *text)
{
	return text ? number_set_parse(set, text) : NULL;
}

static bool recording_samples(const struct recording *recording, uint64_t field)
{
	vector_each(event, &recording->events) {
		if ((*event)->attr.sample_type & field)
			return true;
	}
	return recording->events.count == 0;
}

static struct error *filter_check(const struct filter_options *options,
				  const struct recording *recording)
{
	if (options->cpus && !recording_samples(recording, PERF_SAMPLE_CPU))
		return error_hint(error_new(ERROR_FAILED, "the samples do not record their CPU"),
				  "record with --sample-cpu to choose samples by CPU");
	if (options->time && !recording_samples(recording, PERF_SAMPLE_TIME))
		return error_hint(error_new(ERROR_FAILED, "the samples do not record their time"),
				  "record with -T to choose samples by time");
	return NULL;
}

struct error *filter_open(const struct filter_options *options, struct session *session,
			  struct time_span extent, struct filter **filter)
{
	AUTO(filter_close) struct filter *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->session = session;
	made->options = *options;
	made->judges_tasks = options->comms || options->pids || options->tids;
	made->judges_functions = options->symbols || options->symbol_part || options->named_only;
	made->judges_code = options->dsos || made->judges_functions;
	TRY(name_list_parse(&made->comms, options->comms));
	TRY(name_list_parse(&made->dsos, options->dsos));
	TRY(name_list_parse(&made->symbols, options->symbols));
	TRY(numbers_parse(&made->cpus, options->cpus));
	TRY(numbers_parse(&made->pids, options->pids));
	TRY(numbers_parse(&made->tids, options->tids));
	if (options->time)
		TRY(time_spans_parse(&made->times, options->time, extent));
	TRY(filter_check(options, session->recording));
	*filter = TAKE(made);
	return NULL;
}

static bool filter_keeps_task(const struct filter *filter, const struct task *task)
{
	return name_list_has(&filter->comms, task->name) &&
	       number_set_allows(&filter->pids, task->pid) &&
	       number_set_allows(&filter->tids, task->tid);
}

static struct error *task_judge(struct filter *filter, const struct task *task, bool *kept)
{
	TRY(vector_extend(&filter->tasks.of, (size_t)task->id + 1));
	uint8_t *judgement = &filter->tasks.of.items[task->id];
	if (*judgement == UNJUDGED)
		*judgement = filter_keeps_task(filter, task) ? JUDGED_KEPT : JUDGED_HIDDEN;
	*kept = *judgement == JUDGED_KEPT;
	return NULL;
}

static bool function_is_listed(const struct name_list *list, const char *name)
{
	AUTO_OUTPUT struct output shown = { 0 };

	if (name_list_has(list, name))
		return true;
	demangle_shorten(name, USUAL_NAME_WIDTH, &shown);
	return !shown.failure && name_list_has(list, output_string(&shown));
}

static bool function_is_kept(const struct filter *filter, const struct function *function)
{
	const struct filter_options *options = &filter->options;
	bool is_listed = function_is_listed(&filter->symbols, function->name);

	function_other_names_each(name, function)
		is_listed = is_listed || function_is_listed(&filter->symbols, name);
	return is_listed &&
	       (!options->symbol_part || strstr(function->name, options->symbol_part)) &&
	       (!options->named_only || function->kind == FUNCTION_NAMED);
}

static struct error *code_judge(struct filter *filter, const struct location *location, bool *kept)
{
	const struct function *function;

	*kept = name_list_has(&filter->dsos, location->dso->name) ||
		name_list_has(&filter->dsos, location->dso->path);
	if (!*kept || !filter->judges_functions)
		return NULL;
	TRY(names_function(filter->session, location, &function));
	*kept = function_is_kept(filter, function);
	return NULL;
}

static struct error *filter_keeps_code(struct filter *filter, const struct location *location,
				       bool *kept)
{
	*kept = true;
	if (!filter->judges_code)
		return NULL;
	TRY(vector_extend(&filter->locations.of, (size_t)location->id + 1));
	uint8_t *judgement = &filter->locations.of.items[location->id];
	if (*judgement == UNJUDGED) {
		TRY(code_judge(filter, location, kept));
		*judgement = *kept ? JUDGED_KEPT : JUDGED_HIDDEN;
	}
	*kept = *judgement == JUDGED_KEPT;
	return NULL;
}

static bool sample_is_in_time(const struct filter *filter, const struct item *item)
{
	if (!filter->options.time || !item_is_wait(item))
		return time_spans_have(&filter->times, item->time);
	uint64_t start = wait_start(item), end = item->time;
	return time_spans_clip(&filter->times, &start, &end);
}

/* A record that was made up at the start has neither a time nor a CPU, and belongs everywhere. */
static bool item_is_inside(const struct filter *filter, const struct item *item)
{
	struct sample_id sample_id;

	if (item->kind == ITEM_SAMPLE)
		return sample_is_in_time(filter, item) &&
		       number_set_allows(&filter->cpus, item->sample->sample_id.cpu);
	if (item->time == 0 || !item->event)
		return true;
	return time_spans_have(&filter->times, item->time) &&
	       (!filter->options.cpus ||
		!sample_id_decode(item->record, &item->event->attr, &sample_id) ||
		number_set_allows(&filter->cpus, sample_id.cpu));
}

struct error *filter_judge(struct filter *filter, const struct item *item,
			   enum filter_verdict *verdict)
{
	bool kept = true;

	*verdict = FILTER_OUTSIDE;
	if (!item_is_inside(filter, item))
		return NULL;
	if (filter->judges_tasks)
		TRY(task_judge(filter, item->task, &kept));
	if (kept && item->kind == ITEM_SAMPLE)
		TRY(filter_keeps_code(filter, item->location, &kept));
	*verdict = kept ? FILTER_KEPT : FILTER_HIDDEN;
	return NULL;
}

static const struct item *part_from(struct filter *filter, uint64_t start)
{
	uint64_t end = filter->wait->time;

	if (time_spans_clip(&filter->times, &start, &end))
		return wait_cut(filter->wait, start, end, &filter->part);
	filter->wait = NULL;
	return NULL;
}

const struct item *filter_first_part(struct filter *filter, const struct item *item)
{
	filter->wait = filter->options.time && item_is_wait(item) ? item : NULL;
	return filter->wait ? part_from(filter, wait_start(item)) : item;
}

const struct item *filter_next_part(struct filter *filter)
{
	return filter->wait ? part_from(filter, filter->part.item.time) : NULL;
}

const struct time_spans *filter_times(const struct filter *filter)
{
	return &filter->times;
}

void filter_close(struct filter *filter)
{
	if (!filter)
		return;
	interner_free(&filter->comms.lines);
	interner_free(&filter->dsos.lines);
	interner_free(&filter->symbols.lines);
	number_set_free(&filter->cpus);
	number_set_free(&filter->pids);
	number_set_free(&filter->tids);
	time_spans_free(&filter->times);
	vector_free(&filter->tasks.of);
	vector_free(&filter->locations.of);
	free(filter);
}
