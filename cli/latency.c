#include "render/tracing/latency.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/common/feed.h"
#include "cli/common/result_file.h"
#include "event/syntax.h"
#include "probe/functions.h"

#define AT(kind, member) OPTION_AT(kind, struct latency_settings, member)
/* A copy of the stack would cost each call more than its probes do. */
#define NO_STACK "/call-graph=no/"

struct latency_settings {
	struct feed_options feed;
	const char *begin, *end, *key, *output;
	uint64_t slower;
	bool json;
	struct arena arena;
};

static struct error *parse_time(void *field, const char *value)
{
	if (text_to_duration(value, field) && *(uint64_t *)field)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "'%s' is not a time", value),
			  "give a number with ns, us, ms or s, as in 5ms");
}

static const struct cli_option latency_options[] = {
	{ 0, "slower", "TIME", "a call is slow if it takes longer, as in 5ms (default: the top 1%)",
	  AT(CUSTOM, slower), .parse = parse_time },
	{ 0, "time", "SPANS", "of a recording, only these times, as in 'tacho report'",
	  AT(TEXT, feed.input.filter.time) },
	{ 0, "begin", "EVENT", "time the spans from this tracepoint or probe to that of --end",
	  AT(TEXT, begin) },
	{ 0, "end", "EVENT", "the event that ends a span", AT(TEXT, end) },
	{ 0, "key", "FIELD", "pair the two events by this field (default: by their thread)",
	  AT(TEXT, key) },
	{ 0, "json", NULL, "write JSON", AT(FLAG, json) },
	{ 'o', "output", "FILE", "write to this file (default: standard output)",
	  AT(TEXT, output) },
	{ 0 },
};

/* What follows the colon of BINARY:FUNCTION, or else the whole word. C++ has "::" of its own. */
static const char *function_part(const char *word)
{
	const char *colon = strchr(word, ':');

	return colon && colon[1] != ':' ? colon + 1 : word;
}

static struct error *event_add(struct latency_settings *settings, const char *typed,
			       const char *text, struct call_edge *edge)
{
	struct event_options *events = &settings->feed.capture.events;

	TRY_ALLOCATE(text);
	edge->event = (uint32_t)events->list.count;
	return vector_push(&events->list,
			   (struct event_option){ EVENT_OPTION_DERIVED, text, typed });
}

static struct error *pair_add(struct latency_settings *settings, const char *text,
			      struct call_edge *edge)
{
	struct spec *spec = NULL;
	size_t blame;

	TRY(syntax_parse(text, &settings->arena, &spec, &blame));
	if (spec->next || spec->group || spec->term_text.text || spec->modifiers.text ||
	    spec->kind == SPEC_NAME || (spec->kind == SPEC_PAIR && strpbrk(text, "*?[")))
		return error_new(ERROR_USAGE, "'%s' is not one plain tracepoint or probe", text);
	return event_add(settings, text,
			 arena_format(&settings->arena, "%s" NO_STACK " %s", spec->whole.text,
				      spec->fetches.text ?: ""),
			 edge);
}

/* Gives NULL for the kernel, which is the last place to look. */
static struct error *binary_choose(struct latency_settings *settings, const char *program,
				   const char *word, const char **binary)
{
	const struct capture_options *capture = &settings->feed.capture;
	const char *function = function_part(word);

	if (function != word) {
		TRY_ALLOCATE(*binary = arena_text_span(&settings->arena, word,
						       (size_t)(function - 1 - word)));
		*binary = text_equal(*binary, "kernel") ? NULL : *binary;
		return NULL;
	}
	TRY(probe_find_function(&(struct probe_scope){ program, capture->pids ?: capture->tids },
				word, &settings->arena, binary));
	bool found = *binary != NULL;

	if (!found)
		TRY(probe_kernel_has_function(word, &found));
	if (found)
		return NULL;
	return error_hint(
		error_new(ERROR_USAGE, "neither the target nor the kernel has a function '%s'",
			  word),
		"it may be inlined or stripped: 'tacho probe -F -x FILE' lists a file's. One of a "
		"file that is run or loaded later is FILE:FUNCTION");
}

static struct error *probes_add(struct latency_settings *settings, const char *program,
				struct timed_function *function)
{
	const char *binary, *name = function_part(function->name);

	if (function->is_pair) {
		TRY(pair_add(settings, settings->begin, &function->begin));
		return pair_add(settings, settings->end, &function->end);
	}
	if (!*name || name == function->name + 1)
		return error_new(ERROR_USAGE, "'%s' is neither FUNCTION nor FILE:FUNCTION",
				 function->name);
	TRY(binary_choose(settings, program, function->name, &binary));
	if (strchr(name, '\'') || strchr(binary ?: "", '\''))
		return error_hint(error_new(ERROR_USAGE, "a probe's name cannot hold a quote"),
				  "use the mangled name, or a link to the file");
	const char *place = binary ? arena_format(&settings->arena, "'%s':'%s'", binary, name) :
				     arena_format(&settings->arena, "'%s'", name);
	TRY_ALLOCATE(place);
	for (int on_return = 0; on_return <= 1; on_return++)
		TRY(event_add(settings, function->name,
			      arena_format(&settings->arena, "%c%sprobe:%s" NO_STACK " $call",
					   binary ? 'u' : 'k', on_return ? "ret" : "", place),
			      on_return ? &function->end : &function->begin));
	return NULL;
}

/* Whether the recorded event is that edge: a probe of -e, or a lasting one as perf names it. */
static bool event_is_edge(struct latency_settings *settings, const char *name,
			  const struct timed_function *function, bool is_end)
{
	const char *given = is_end ? settings->end : settings->begin;
	struct spec *spec = NULL, *pair = NULL;
	size_t blame;

	if (error_discard(syntax_parse(name, &settings->arena, &spec, &blame)) ||
	    !spec->second.text)
		return false;
	if (function->is_pair)
		return !error_discard(syntax_parse(given, &settings->arena, &pair, &blame)) &&
		       pair->kind == spec->kind && pair->on_return == spec->on_return &&
		       text_equal(pair->name.text ?: "", spec->name.text ?: "") &&
		       text_equal(pair->second.text ?: "", spec->second.text);
	const char *rest = text_after(spec->second.text, function_part(function->name));

	if (spec->kind == SPEC_PAIR)
		return rest && text_after(spec->name.text, "probe") &&
		       text_equal(rest, is_end ? "__return" : "");
	return rest && (spec->kind == SPEC_UPROBE || spec->kind == SPEC_KPROBE) &&
	       (*rest ? is_end && text_equal(rest, "%return") : spec->on_return == is_end);
}

static struct error *edge_find(struct latency_settings *settings, const struct recording *recording,
			       struct timed_function *function, bool is_end)
{
	struct call_edge *edge = is_end ? &function->end : &function->begin;
	size_t found = 0;

	vector_each(event, &recording->events) {
		if (!event_is_edge(settings, (*event)->name, function, is_end))
			continue;
		edge->event = (*event)->index;
		found++;
	}
	if (found == 1)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "the recording has %s event for the %s of '%s'",
				    found ? "more than one" : "no", is_end ? "end" : "beginning",
				    function->name),
			  "'tacho evlist' shows its events, and --begin and --end choose two");
}

/* Takes the functions from the operands, and leaves the command, which follows "--". */
static struct error *functions_take(struct latency_settings *settings,
				    struct invocation *invocation, struct call_latency *latency)
{
	struct operands *operands = &invocation->operands;
	char **word = invocation->command_line;
	int command_size = 0;

	while (operands->after_dashes && !text_equal(*word++, "--"))
		continue;
	while (operands->after_dashes && word[command_size])
		command_size++;
	for (; operands->count > command_size; operands->count--)
		TRY(vector_push(&latency->functions,
				(struct timed_function){ .name = *operands->words++ }));
	if (!settings->begin != !settings->end || (settings->key && !settings->begin))
		return error_new(ERROR_USAGE, "--begin and --end go together, and --key with them");
	if (settings->begin) {
		const char *name =
			arena_format(&settings->arena, "%s -> %s", settings->begin, settings->end);

		TRY_ALLOCATE(name);
		TRY(vector_push(&latency->functions,
				(struct timed_function){ name, true, settings->key }));
	}
	if (latency->functions.count)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "no function is named"),
			  "the form is: tacho latency FUNCTION... -- COMMAND");
}

static struct error *feed_start(struct latency_settings *settings, struct invocation *invocation,
				struct call_latency *latency, struct feed **feed)
{
	struct feed_needs needs = {
		"latency",
		"cpu-clock",
		.stacks = true,
		.reads_by_default = true,
		.open_to_owner = true,
		.stdout_is_taken = settings->json && path_is_stdout(settings->output),
	};
	bool is_live = feed_is_live(&settings->feed, &needs, invocation);

	settings->feed.sampling.off_cpu = true;
	for (size_t i = 0; is_live && i < latency->functions.count; i++)
		TRY(probes_add(settings, invocation->operands.words[0],
			       &latency->functions.items[i]));
	TRY(feed_open(&settings->feed, &needs, invocation, feed));
	for (size_t i = 0; !is_live && i < 2 * latency->functions.count; i++)
		TRY(edge_find(settings, (*feed)->recording, &latency->functions.items[i / 2],
			      i % 2));
	return call_latency_open(latency, (*feed)->recording);
}

static struct error *latency_show(const struct call_latency *latency, struct feed *feed,
				  bool as_json, struct output *output)
{
	struct json_writer json = { output };

	if (!as_json) {
		latency_write(latency, output);
		return NULL;
	}
	json_open(&json, NULL, '{');
	latency_write_json(latency, &json);
	return feed_end_json(feed, &json);
}

static struct error *latency_run(void *data, struct invocation *invocation)
{
	struct latency_settings *settings = data;
	CLEANUP(call_latency_free) struct call_latency latency = { .threshold = settings->slower };
	AUTO_RESULT_FILE struct result_file result = { 0 };
	AUTO(feed_close) struct feed *feed = NULL;

	TRY(functions_take(settings, invocation, &latency));
	TRY(feed_start(settings, invocation, &latency, &feed));
	TRY(feed_check_output(feed, settings->output));
	TRY(result_file_open(&result, settings->output));
	for (const struct item *item;;) {
		TRY(feed_next(feed, &item));
		if (!item)
			break;
		TRY(call_latency_add(&latency, feed->session, item));
	}
	TRY(call_latency_conclude(&latency, &feed->notes));
	TRY(result_file_finish(&result,
			       latency_show(&latency, feed, settings->json, &result.output)));
	return feed_finish(feed);
}

static void latency_free_settings(void *data)
{
	struct latency_settings *settings = data;

	feed_options_free(&settings->feed);
	arena_free(&settings->arena);
}

const struct command latency_command = {
	.name = "latency",
	.summary = "time a function's calls, and show what the slow ones did",
	.usage = "[OPTION...] FUNCTION... [-p PID|-a|-i FILE] [-- COMMAND [ARGUMENT...]]\n"
		 "[OPTION...] --begin EVENT --end EVENT [-p PID|-a|-i FILE] [-- COMMAND...]",
	.description =
		"Shows the count, total, median, p99, longest and a histogram of each function's "
		"outermost calls, and where the slow calls spent time that the others did not, on "
		"and off the CPU. It traces live, as root, if a command or a target is given "
		"without -i, and otherwise reads perf.data.\n\n"
		"A FUNCTION is looked for in the target's program, its libraries and then the "
		"kernel. FILE:FUNCTION and kernel:FUNCTION say where. The probes are on the "
		"function's first instruction and on its return instructions, so its stack is left "
		"alone. They add up to some tens of microseconds to each call.",
	.tables = (const struct option_table[]){ { "Options", latency_options },
						 FEED_OPTION_TABLES(struct latency_settings, feed),
						 { 0 } },
	.operands = OPERANDS_WORDS,
	.settings_size = sizeof(struct latency_settings),
	.run = latency_run,
	.free_settings = latency_free_settings,
};
