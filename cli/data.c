/* tacho data convert: a recording in perf's JSON layout. */
#include <inttypes.h>

#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/items.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "cli/identity.h"

struct convert_settings {
	struct input_options input;
	const char *json;
};

static const struct cli_option convert_options[] = {
	{ 0, "to-json", "FILE", "write to this file",
	  OPTION_AT(TEXT, struct convert_settings, json) },
	{ 0, "time", "START,STOP", "only the samples of this span",
	  OPTION_AT(TEXT, struct convert_settings, input.filter.time) },
	{ 'v', "verbose", NULL, "notes on quality are always given", IGNORED },
	{ 0, "to-ctf", "FOLDER", "'tacho export --format perfetto' writes a timeline", REFUSED },
	{ 0, "tod", NULL, "'tacho script -F +tod' prints the time of day", REFUSED },
	{ 0, "all", NULL, "'tacho script -D' prints every record", REFUSED },
	{ 0 },
};

static struct error *convert_run(void *data, UNUSED struct invocation *invocation)
{
	struct convert_settings *settings = data;
	AUTO(input_close) struct input *input = NULL;
	AUTO_RESULT_FILE struct result_file result = { 0 };
	struct samples_json json = { .is_document = true };

	if (!settings->json)
		return error_hint(error_new(ERROR_USAGE, "no format was chosen"),
				  "add --to-json FILE");
	TRY(input_open(&settings->input, (struct input_needs){ .skip_lines = true }, &input));
	TRY(input_check_result(input, settings->json));
	TRY(result_file_open(&result, settings->json));
	write_signals_ignore();
	TRY(result_file_finish(&result, samples_write_json(input, &json, &result.output)));
	message_line("[ %s data convert: Converted '%s' into JSON data '%s' (%" PRIu64
		     " samples) ]",
		     identity_name(), input->name, settings->json, json.count);
	return input_finish(input);
}

static const struct command convert_command = {
	.name = "data convert",
	.summary = "write a recording as JSON",
	.usage = "--to-json FILE [-i FILE]",
	.description = "Writes the header and every sample with its stack, in perf's layout. "
		       "'tacho script --json' prints a line for each sample, with more fields.",
	.tables = (const struct option_table[]){ { "Input", input_file_options,
						   offsetof(struct convert_settings, input) },
						 { "Output", convert_options },
						 { 0 } },
	.settings_size = sizeof(struct convert_settings),
	.run = convert_run,
};

const struct command data_command = {
	.name = "data",
	.summary = "convert a recording",
	.usage = "convert [OPTION]...",
	.description = "'tacho export' has the other formats.",
	.tables = (const struct option_table[]){ { "Input", input_file_options,
						   offsetof(struct convert_settings, input) },
						 { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct convert_settings),
	.subcommands = (const struct command *const[]){ &convert_command, NULL },
};
