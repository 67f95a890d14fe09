#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/pager.h"
#include "render/describe.h"
#include "wire/attr_text.h"
#include "wire/tracepoint.h"

struct settings {
	struct input_options input;
	bool frequency, group, verbose, trace_fields;
};

static const struct cli_option options[] = {
	{ 'F', "freq", NULL, "add each event's sampling frequency or period",
	  OPTION_AT(FLAG, struct settings, frequency) },
	{ 'g', "group", NULL, "list each group on one line",
	  OPTION_AT(FLAG, struct settings, group) },
	{ 'v', "verbose", NULL, "add every field of the event's attr that is not zero",
	  OPTION_AT(FLAG, struct settings, verbose) },
	{ 0, "trace-fields", NULL, "add the names of each tracepoint's fields",
	  OPTION_AT(FLAG, struct settings, trace_fields) },
	{ 0 },
};

static void write_trace_fields(const struct recording *recording,
			       const struct recorded_event *event, struct output *output)
{
	const char *separator = "trace_fields: ";
	AUTO_TRACEPOINT struct tracepoint tracepoint = { 0 };

	if (event->attr.type != PERF_TYPE_TRACEPOINT) {
		output_text(output, "(not a tracepoint)");
		return;
	}
	if (error_discard(tracepoint_parse(recording, event, &tracepoint)))
		output->failure = ENOMEM;
	vector_each(field, &tracepoint.fields) {
		if (field->is_common)
			continue;
		output_format(output, "%s%s", separator, field->name);
		separator = ",";
	}
	if (*separator != ',')
		output_text(output, "(no trace field)");
}

static void write_event(const struct settings *settings, const struct recording *recording,
			const struct recorded_event *event, struct output *output)
{
	const struct event_attr *attr = &event->attr;
	bool has_details = settings->verbose || settings->frequency;

	escape_terminal(output, event->name);
	output_text(output, has_details ? ": " : "");
	if (settings->verbose)
		attr_write_list(attr, ": ", output);
	else if (settings->frequency)
		output_format(output, "sample_%s=%" PRIu64, attr->freq ? "freq" : "period",
			      attr->sample_period);
	if (settings->trace_fields) {
		output_text(output, has_details ? ", " : ": ");
		write_trace_fields(recording, event, output);
	}
	output_char(output, '\n');
}

static void write_events(const struct settings *settings, const struct recording *recording,
			 struct output *output)
{
	vector_each(event, &recording->events) {
		uint32_t group_size = recording_group_size(recording, *event);

		if (!settings->group || group_size == 1) {
			write_event(settings, recording, *event, output);
		} else if (group_size) {
			describe_group(recording, *event, output);
			output_char(output, '\n');
		}
	}
}

static struct error *run(void *parsed, UNUSED struct invocation *invocation)
{
	const struct settings *settings = parsed;
	AUTO(input_close) struct input *input = NULL;

	if (settings->group && (settings->verbose || settings->frequency))
		return error_hint(error_new(ERROR_USAGE, "--group cannot be used with -v or -F"),
				  "run the command once for each");
	TRY(input_open_file(&settings->input, &input));
	struct reader *reader = input->reader;
	/* A pipe can bring events at any point. */
	bool skims = reader->form == READER_PIPE;
	AUTO(error_free) struct error *damage = NULL;
	damage = skims ? reader_skim(reader) : reader_take_damage(reader);
	struct pager pager = pager_open();
	write_events(settings, input->source->recording, &pager.output);
	TRY(pager_close(&pager, NULL));
	return TAKE(damage);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "list the events in a recording",
	.usage = "[OPTION]...",
	.description = "Prints the name of each event in a recording, one on a line. An event that "
		       "the file does not name is named by its attr.",
	.tables =
		(const struct option_table[]){
			{ "Input", input_file_options, offsetof(struct settings, input) },
			{ "Details", options },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
