#include "cli/common/capture_options.h"

#include <pwd.h>

#include "base/clock.h"
#include "base/text.h"
#include "probe/define.h"

#define AT(kind, member) OPTION_AT(kind, struct capture_options, member)

/* Ten years, which keeps a sum of nanoseconds far from wrapping. */
#define LONGEST_DELAY_MS UINT64_C(315360000000)

static struct error *add_event_option(struct event_options *options, int kind, const char *text)
{
	return vector_push(&options->list, (struct event_option){ kind, text });
}

struct error *option_parse_events(void *field, const char *value)
{
	return add_event_option(field, EVENT_OPTION_NAMES, value);
}

static struct error *parse_pfm_event(void *field, const char *value)
{
	return add_event_option(field, EVENT_OPTION_PFM, value);
}

static struct error *parse_filter(void *field, const char *value)
{
	return add_event_option(field, EVENT_OPTION_FILTER, value);
}

static struct error *parse_exclude_perf(void *field, const char *value)
{
	return add_event_option(field, EVENT_OPTION_NOT_SELF, value);
}

static struct error *parse_cgroups(void *field, const char *value)
{
	struct event_options *options = field;

	options->sources_before_cgroups = 0;
	vector_each(option, &options->list)
		options->sources_before_cgroups +=
			option->kind == EVENT_OPTION_NAMES || option->kind == EVENT_OPTION_PFM;
	return vector_push(&options->cgroups.texts, value);
}

static struct error *delay_rejected(const char *value)
{
	return error_hint(error_new(ERROR_USAGE, "--delay cannot be '%s'", value),
			  "give milliseconds, -1 to start disabled, or rising windows such as "
			  "10-20,30-40");
}

static struct error *delay_add_switch(struct delay *delay, const char *text, const char *value)
{
	uint64_t milliseconds;

	if (!text || !text_to_u64(text, &milliseconds) || milliseconds > LONGEST_DELAY_MS ||
	    (delay->switches.count && milliseconds * MILLISECOND <= *vector_last(&delay->switches)))
		return delay_rejected(value);
	return vector_push(&delay->switches, milliseconds * MILLISECOND);
}

static struct error *parse_delay(void *field, const char *value)
{
	struct delay *delay = field;
	AUTO_FREE char *copy = strdup(value);
	int64_t number;

	TRY_ALLOCATE(copy);
	delay->switches.count = 0;
	delay->start_disabled = true;
	if (text_to_i64(value, &number)) {
		delay->start_disabled = number != 0;
		return number > 0 ? delay_add_switch(delay, value, value) : NULL;
	}
	for (char *rest = copy; rest;) {
		char *end = strsep(&rest, ",");

		TRY(delay_add_switch(delay, strsep(&end, "-"), value));
		TRY(delay_add_switch(delay, end, value));
	}
	return NULL;
}

const struct cli_option capture_event_options[] = {
	{ 'e', "event", "EVENTS",
	  "measure these events: names from 'tacho list', with commas between", AT(CUSTOM, events),
	  .parse = option_parse_events },
	{ 0, "filter", "FILTER",
	  "of the tracepoints in the preceding -e, keep only hits whose fields match; of intel_pt, "
	  "trace "
	  "only an address range, as in 'filter main @ FILE'",
	  AT(CUSTOM, events), .parse = parse_filter },
	{ 0, "exclude-perf", NULL,
	  "of the tracepoints in the preceding -e, drop the hits that tacho itself causes",
	  AT(CUSTOM, events), .parse = parse_exclude_perf },
	{ 0, "pfm-events", "EVENTS", "measure these events, named in libpfm4's syntax",
	  AT(CUSTOM, events), .parse = parse_pfm_event },
	{ 0, "event-tables", "DIR", "take vendor event names from this checkout of tables",
	  AT(TEXT, event_tables) },
	{ 0, "pmu-filter", "PMU", "where several PMUs have an event of a name, use only this one's",
	  AT(TEXT, pmu_filter) },
	{ 0, "cputype", "TYPE", "on a hybrid CPU, use only the events of 'core' or of 'atom'",
	  AT(TEXT, pmu_filter) },
	{ 0, "all-user", NULL, "measure user mode only, unless an event's modifiers say otherwise",
	  AT(FLAG, all_user) },
	{ 0, "all-kernel", NULL, "measure kernel mode only, likewise", AT(FLAG, all_kernel) },
	{ 0 },
};

const struct cli_option capture_target_options[] = {
	{ 'a', "all-cpus", NULL, "measure everything on every CPU; the default with no command",
	  AT(FLAG, all_cpus) },
	{ 'C', "cpu", "CPUS", "measure everything on these CPUs, such as 0-3,8", AT(TEXT, cpus) },
	{ 'p', "pid", "PIDS", "attach to these running processes, with all their threads",
	  AT(TEXT, pids) },
	{ 0, "tree", NULL, "with -p, also attach to the descendants that are already running",
	  AT(FLAG, tree) },
	{ 't', "tid", "TIDS", "attach to these running threads", AT(TEXT, tids) },
	{ 'G', "cgroup", "NAMES",
	  "measure only inside cgroups: one for each event in order, or one for all before it",
	  AT(CUSTOM, events), .parse = parse_cgroups },
	{ 'i', "no-inherit", NULL, "leave out the threads and processes that start later",
	  AT(CHOICE, no_inherit) },
	{ 0, "per-thread", NULL,
	  "keep each thread apart: its own counts, or its own ring of samples",
	  AT(FLAG, per_thread) },
	{ 0 },
};

const struct cli_option capture_user_options[] = {
	{ 'u', "uid", "USER", "attach to every process of this user, given by name or number",
	  AT(TEXT, user) },
	{ 0 },
};

const struct cli_option capture_control_options[] = {
	{ 'D', "delay", "MS",
	  "begin after this many milliseconds; with -1, on a control command; or measure only in "
	  "windows "
	  "such as 10-20,30-40",
	  AT(CUSTOM, delay), .parse = parse_delay },
	{ 0, "control", "CHANNEL",
	  "take commands (enable, disable, evlist, snapshot, ping, stop) from fd:CTL[,ACK] or "
	  "fifo:CTL[,ACK]",
	  AT(TEXT, control) },
	{ 0 },
};

struct error *capture_options_catalogue(const struct capture_options *options, struct notes *notes,
					struct catalogue **catalogue)
{
	return catalogue_new(
		&(struct catalogue_options){
			.tables = options->event_tables,
			.pmu_filter = options->pmu_filter,
			.add_probe = probe_add_transient,
			.scope = { options->program, options->pids ?: options->tids },
			.notes = notes },
		catalogue);
}

struct error *capture_options_events(const struct capture_options *options,
				     struct catalogue *catalogue, struct event_list *events)
{
	vector_each(option, &options->events.list) {
		switch (option->kind) {
		case EVENT_OPTION_NAMES:
			TRY(event_list_parse(events, catalogue, option->text));
			break;
		case EVENT_OPTION_DERIVED: {
			struct error *error =
				event_list_parse_derived(events, catalogue, option->text);

			if (error)
				return error_prefix(error, "%s", option->typed);
			break;
		}
		case EVENT_OPTION_PFM:
			TRY(event_list_parse_pfm(events, catalogue, option->text));
			break;
		case EVENT_OPTION_FILTER:
			TRY(event_list_add_filter(events, option->text));
			break;
		case EVENT_OPTION_NOT_SELF:
			TRY(event_list_exclude_process(events, getpid()));
			break;
		}
	}
	return NULL;
}

static struct error *parse_numbers(struct number_set *set, const char *text, const char *option)
{
	struct error *error = number_set_parse(set, text);

	if (!error && !set->numbers.count)
		error = error_new(ERROR_USAGE, "the list is empty");
	return error ? error_prefix(error, "%s", option) : NULL;
}

static struct error *parse_user(const char *text, uint32_t *uid)
{
	const struct passwd *user = getpwnam(text);
	uint64_t number = user ? user->pw_uid : 0;

	if (!user && (!text_to_u64(text, &number) || number >= UINT32_MAX))
		return error_hint(error_new(ERROR_USAGE, "there is no user '%s'", text),
				  "-u takes a name from 'getent passwd', or a number");
	*uid = (uint32_t)number;
	return NULL;
}

/* As in perf, the most particular kind of target wins. */
static struct error *choose_kind(const struct capture_options *options, bool has_command,
				 struct target *target)
{
	if (options->pids || options->tids) {
		target->kind = options->pids ? TARGET_PROCESSES : TARGET_THREADS;
		return parse_numbers(&target->ids, options->pids ?: options->tids,
				     options->pids ? "--pid" : "--tid");
	}
	if (options->user) {
		target->kind = TARGET_USER;
		return parse_user(options->user, &target->uid);
	}
	if (options->cpus)
		target->kind = TARGET_CPUS;
	else if (options->all_cpus || !has_command)
		target->kind = options->per_thread ? TARGET_ALL_THREADS : TARGET_CPUS;
	else
		target->kind = options->events.cgroups.texts.count || options->each_cgroup ?
				       TARGET_CPUS :
				       TARGET_COMMAND;
	return NULL;
}

static struct error *add_cgroups(struct capture_options *options, const char *list,
				 struct target *target)
{
	char *rest = arena_text(&options->arena, list);

	TRY_ALLOCATE(rest);
	while (rest)
		TRY(vector_push(&target->cgroups, strsep(&rest, ",")));
	return NULL;
}

static struct error *check_conflicts(const struct capture_options *options)
{
	bool tasks = options->pids || options->tids || options->user;
	bool cgroups = options->events.cgroups.texts.count || options->each_cgroup;
	const struct {
		bool found;
		const char *pair;
	} conflicts[] = {
		{ options->pids && options->tids, "--pid and --tid" },
		{ options->user && (options->pids || options->tids), "--uid and --pid or --tid" },
		{ options->all_user && options->all_kernel, "--all-user and --all-kernel" },
		{ options->events.cgroups.texts.count && options->each_cgroup,
		  "--cgroup and --for-each-cgroup" },
		{ cgroups && tasks, "cgroups and --pid, --tid or --uid" },
		{ cgroups && options->per_thread, "cgroups and --per-thread" },
		{ options->cpus && options->per_thread, "--cpu and --per-thread" },
	};

	for (size_t i = 0; i < COUNT_OF(conflicts); i++) {
		if (conflicts[i].found)
			return error_hint(error_new(ERROR_USAGE, "%s cannot be used together",
						    conflicts[i].pair),
					  "leave one of them out");
	}
	return NULL;
}

struct error *capture_options_target(struct capture_options *options, bool has_command,
				     struct target *target)
{
	*target = (struct target){ .no_inherit = choice_or(options->no_inherit, false),
				   .per_thread = options->per_thread,
				   .cgroup_sources = options->events.sources_before_cgroups,
				   .each_cgroup = options->each_cgroup != NULL };
	TRY(check_conflicts(options));
	if (options->tree && !options->pids)
		return error_hint(error_new(ERROR_USAGE, "--tree needs -p"),
				  "a command's children are measured without it");
	target->with_descendants = options->tree;
	TRY(choose_kind(options, has_command, target));
	if (options->cpus && target->kind == TARGET_CPUS)
		TRY(parse_numbers(&target->cpus, options->cpus, "--cpu"));
	if (options->each_cgroup)
		TRY(add_cgroups(options, options->each_cgroup, target));
	vector_each(list, &options->events.cgroups.texts)
		TRY(add_cgroups(options, *list, target));
	return target_check(target);
}

void capture_options_free(struct capture_options *options)
{
	vector_free(&options->events.list);
	vector_free(&options->events.cgroups.texts);
	vector_free(&options->delay.switches);
	arena_free(&options->arena);
}
