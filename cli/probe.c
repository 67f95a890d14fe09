/* Probes that last until they are deleted, with perf's names. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/result_file.h"
#include "probe/binaries.h"
#include "probe/define.h"
#include "probe/functions.h"

#define AT(kind, member) OPTION_AT(kind, struct probe_settings, member)

enum { MAX_EVENT_NAME = 63 };

struct probe_settings {
	struct text_list additions, deletions;
	const char *binary, *listed, *functions;
	bool dry_run, force, quiet;
	struct arena arena;
};

static const struct cli_option probe_options[] = {
	{ 'a', "add", "PROBE", "add this probe", AT(LIST, additions) },
	{ 'x', "exec", "FILE", "probe this program or library (default: the kernel)",
	  AT(TEXT, binary) },
	{ 'd', "del", "[GROUP:]EVENT", "delete the probes that match this shell pattern",
	  AT(LIST, deletions) },
	{ 'l', "list", "[GROUP:]EVENT", "list the probes, or those that match", AT(TEXT, listed),
	  .implied = "*" },
	{ 'F', "funcs", "PATTERN", "list the functions, or those that match", AT(TEXT, functions),
	  .implied = "*" },
	{ 'n', "dry-run", NULL, "change nothing, and print what the kernel would be told",
	  AT(FLAG, dry_run) },
	{ 'f', "force", NULL, "if the event's name is taken, add a number to it", AT(FLAG, force) },
	{ 'q', "quiet", NULL, "do not say what was added or deleted", AT(FLAG, quiet) },

	{ 'v', "verbose", NULL, "--dry-run prints the kernel's definitions", REFUSED },
	{ 'D', "definition", "PROBE", "--dry-run prints the kernel's definitions", REFUSED },
	{ 'L', "line", "PLACE", "'tacho annotate' shows a function's lines", REFUSED },
	{ 'V', "vars", "PLACE", "--dry-run with 'FUNCTION $params' shows the parameters", REFUSED },
	{ 'k', "vmlinux", "FILE", "the running kernel's BTF gives its parameters", REFUSED },
	{ 'm', "module", "MODULE", "a loaded module's functions need no option", REFUSED },
	{ 's', "source", "DIRECTORY", "no source file is read", REFUSED },
	{ 0, "cache", NULL, "nothing is cached: -e finds USDT probes in the target", REFUSED },
	{ 0, "bootconfig", NULL, "--dry-run prints the kernel's definitions", REFUSED },
	{ 0, "demangle", NULL, "a probe takes either form of a name, and -F lists symbols",
	  REFUSED },
	{ 0, "demangle-kernel", NULL, "the kernel's functions go by their symbols", REFUSED },
	{ 0, "externs", NULL, "only parameters are found by name", REFUSED },
	{ 0, "range", NULL, "only parameters are found by name", REFUSED },
	{ 0, "filter", "PATTERN", "-F, -l and -d each take a pattern", REFUSED },
	{ 0, "max-probes", "COUNT", "each place is one event, with all its sites", REFUSED },
	{ 0, "no-inlines", NULL, "a function's inlined copies are never probed", REFUSED },
	{ 0, "symfs", "DIRECTORY", "give -x the file's whole path", REFUSED },
	{ 0, "target-ns", "PID", "give -x the path below /proc/PID/root", REFUSED },
	{ 0 },
};

/* Every line of uprobe_events or kprobe_events. */
struct probe_list {
	int fd;
	struct output text;
	VECTOR(struct dynamic_site) sites;
};

#define AUTO_PROBE_LIST CLEANUP(probe_list_close)

static void probe_list_close(struct probe_list *list)
{
	cleanup_close(&list->fd);
	output_free(&list->text);
	vector_free(&list->sites);
}

static struct error *probe_list_open(struct probe_list *list, bool in_kernel)
{
	struct dynamic_site site;
	char *rest;

	TRY(dynamic_list_open(in_kernel, &list->fd));
	TRY(dynamic_list_read(list->fd, &list->text, &rest));
	while (dynamic_site_next(&rest, &site))
		TRY(vector_push(&list->sites, site));
	return NULL;
}

/* The first site of that event, or NULL. */
static const struct dynamic_site *site_find(const struct probe_list *list, const char *system,
					    const char *name)
{
	vector_each(site, &list->sites) {
		if (text_equal(site->system, system) && text_equal(site->name, name))
			return site;
	}
	return NULL;
}

static void site_list(const struct dynamic_site *site, const char *event, struct output *output)
{
	output_text(output, "  ");
	escape_padded(output, event, -20);
	output_text(output, " (on ");
	escape_terminal(output, site->place);
	output_text(output, site->is_return ? "%return" : "");
	output_text(output, site->fetches ? " with " : "");
	escape_terminal(output, site->fetches ?: "");
	output_text(output, ")\n");
}

/* Lists or deletes the probes that match, and counts their sites. */
static struct error *matches_visit(struct probe_settings *settings, const char *pattern,
				   bool in_kernel, size_t *count, struct output *output)
{
	AUTO_PROBE_LIST struct probe_list list = { .fd = -1 };
	AUTO(error_free) struct error *error = probe_list_open(&list, in_kernel);

	if (error && error->kind != ERROR_UNSUPPORTED)
		return TAKE(error);
	vector_each(site, &list.sites) {
		const char *event =
			arena_format(&settings->arena, "%s:%s", site->system, site->name);

		TRY_ALLOCATE(event);
		if (dynamic_site_is_transient(site) ||
		    fnmatch(pattern, strchr(pattern, ':') ? event : site->name, 0) != 0)
			continue;
		++*count;
		if (settings->listed)
			site_list(site, event, output);
		if (settings->listed || site != site_find(&list, site->system, site->name))
			continue;
		if (settings->dry_run)
			output_format(output, "-:%s/%s\n", site->system, site->name);
		else
			TRY(dynamic_event_remove(list.fd, site->system, site->name));
		if (!settings->dry_run && !settings->quiet)
			output_format(output, "Removed event: %s\n", event);
	}
	return NULL;
}

static struct error *matches_visit_all(struct probe_settings *settings, const char *pattern,
				       struct output *output)
{
	size_t count = 0;

	TRY(matches_visit(settings, pattern, true, &count, output));
	TRY(matches_visit(settings, pattern, false, &count, output));
	if (count || settings->listed || text_equal(pattern, "*"))
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "no probe matches '%s'", pattern),
			  "'tacho probe -l' lists them");
}

/* Makes a name of the text, as the kernel wants it. Accepts NULL. */
static const char *identifier_make(char *text)
{
	for (char *next = text; next && *next; next++) {
		if (!isascii(*next) || !isalnum(*next) || (next == text && isdigit(*next)))
			*next = '_';
	}
	return text;
}

static struct error *names_settle(struct probe_spec *spec, const char *path, struct arena *arena)
{
	const char *file = text_base_name(path ?: "");
	int kept = MAX_EVENT_NAME - (int)sizeof("__return_99");

	if (!spec->group && spec->kind == PLACE_SDT)
		spec->group = identifier_make(arena_format(arena, "sdt_%s", spec->provider));
	else if (!spec->group)
		spec->group = identifier_make(arena_format(arena, "probe%s%.*s", path ? "_" : "",
							   (int)strcspn(file, ".-"), file));
	if (spec->event)
		spec->event =
			arena_format(arena, "%s%s", spec->event, spec->on_return ? "__return" : "");
	else if (spec->kind == PLACE_LINE)
		spec->event = identifier_make(arena_format(arena, "%.*s_L%u", kept,
							   text_base_name(spec->name),
							   (unsigned)spec->number));
	else
		spec->event = identifier_make(
			arena_format(arena, "%s%.*s%s", spec->kind == PLACE_ADDRESS ? "abs_" : "",
				     kept, spec->name, spec->on_return ? "__return" : ""));
	TRY_ALLOCATE(spec->group && spec->event);
	return NULL;
}

static struct error *definition_add(struct probe_settings *settings, const struct probe_spec *spec,
				    const struct probe_definition *definition,
				    struct output *output)
{
	AUTO_PROBE_LIST struct probe_list list = { .fd = -1 };
	const char *name = spec->event;

	TRY(probe_list_open(&list, spec->in_kernel));
	for (int number = 1; site_find(&list, spec->group, name); number++) {
		if (!settings->force)
			return error_hint(
				error_new(ERROR_FAILED, "the event %s:%s exists", spec->group,
					  name),
				"delete it with -d, name this one as in NAME=PLACE, or use -f");
		TRY_ALLOCATE(name = arena_format(&settings->arena, "%s_%d", spec->event, number));
	}
	TRY(dynamic_event_add(list.fd, definition, spec->group, name));
	if (!settings->quiet)
		output_format(output,
			      "Added new event:\n  %s:%s\n\nUse it as in:\n\n"
			      "\ttacho record -e %s:%s -a sleep 1\n\n",
			      spec->group, name, spec->group, name);
	return NULL;
}

static struct error *probe_add(struct probe_settings *settings, const char *text,
			       struct output *output)
{
	struct probe_spec spec = { .in_kernel = !settings->binary, .binary = settings->binary };
	AUTO_LOCATED_PROBE struct located_probe probe = { .fd = -1 };

	TRY(probe_parse(text, &settings->arena, &spec));
	TRY(probe_locate(&spec, &(struct probe_scope){ 0 }, &probe));
	TRY(names_settle(&spec, probe.path, &settings->arena));
	if (!settings->dry_run)
		return definition_add(settings, &spec, &probe.definition, output);
	vector_each(site, &probe.definition.sites) {
		AUTO_OUTPUT struct output line = { 0 };

		dynamic_site_write(&probe.definition, spec.group, spec.event, *site, &line);
		escape_terminal(output, output_string(&line));
		output_char(output, '\n');
	}
	return NULL;
}

static int name_compare(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct error *functions_list(struct probe_settings *settings, struct output *output)
{
	CLEANUP(interner_free) struct interner names = { 0 };
	AUTO_VECTOR VECTOR(const char *) matches = { 0 };
	const char *path = NULL;

	if (settings->binary)
		TRY(binary_find(&(struct probe_scope){ 0 }, settings->binary, &settings->arena,
				&path));
	TRY(probe_list_functions(path, &names));
	for (uint32_t i = 0; i < names.entries.count; i++) {
		if (fnmatch(settings->functions, interner_get(&names, i), 0) == 0)
			TRY(vector_push(&matches, interner_get(&names, i)));
	}
	vector_sort(&matches, name_compare);
	vector_each(name, &matches) {
		escape_terminal(output, *name);
		output_char(output, '\n');
	}
	return NULL;
}

static struct error *actions_run(struct probe_settings *settings, struct output *output)
{
	if (settings->functions)
		return functions_list(settings, output);
	if (settings->listed)
		return matches_visit_all(settings, settings->listed, output);
	vector_each(pattern, &settings->deletions.texts)
		TRY(matches_visit_all(settings, *pattern, output));
	vector_each(text, &settings->additions.texts)
		TRY(probe_add(settings, *text, output));
	return NULL;
}

static struct error *probe_run(void *data, struct invocation *invocation)
{
	struct probe_settings *settings = data;
	AUTO_RESULT_FILE struct result_file result = { 0 };
	AUTO_OUTPUT struct output words = { 0 };

	/* As in perf, the operands together are one probe. */
	for (int i = 0; i < invocation->operands.count; i++)
		output_format(&words, "%s ", invocation->operands.words[i]);
	if (words.size)
		TRY(vector_push(&settings->additions.texts, output_string(&words)));
	bool changes = settings->additions.texts.count || settings->deletions.texts.count;

	if (changes + !!settings->listed + !!settings->functions != 1)
		return error_new(ERROR_USAGE,
				 "give probes to add or delete, or else --list or --funcs");
	TRY(result_file_open(&result, NULL));
	struct error *error = actions_run(settings, &result.output);

	/* What was added before a failure stays, so it must be told. */
	return error_first(error, result_file_finish(&result, NULL));
}

static void probe_free_settings(void *data)
{
	struct probe_settings *settings = data;

	vector_free(&settings->additions.texts);
	vector_free(&settings->deletions.texts);
	arena_free(&settings->arena);
}

const struct command probe_command = {
	.name = "probe",
	.summary = "add, list and delete probes that last",
	.usage = "[OPTION...] [-x FILE] [--add] PROBE\n[OPTION...] --del [GROUP:]EVENT\n"
		 "--list [[GROUP:]EVENT]\n[-x FILE] --funcs [PATTERN]",
	.description =
		"Makes a probe into a tracepoint that any tool can use until it is deleted. A "
		"probe "
		"that is named in -e needs no such step, and goes with the run.\n\n"
		"A PROBE is [[GROUP:]EVENT=]PLACE and then the values to fetch. A PLACE is "
		"FUNCTION[+OFFSET], FUNCTION%return, FILE:LINE or sdt_PROVIDER:NAME. A value is "
		"[NAME=]VALUE[:TYPE], where VALUE is a parameter's name, $params, $arg1 and so on, "
		"$retval, %REGISTER or +OFFSET(VALUE), and TYPE is such as u32, s64, x8 or string.",
	.tables = (const struct option_table[]){ { "Options", probe_options }, { 0 } },
	.operands = OPERANDS_WORDS,
	.settings_size = sizeof(struct probe_settings),
	.run = probe_run,
	.free_settings = probe_free_settings,
};
