/* Writes the commands and their option tables as JSON, for the generators and their tests. */
#include "base/json_writer.h"
#include "cli/common/command.h"
#include "cli/common/message.h"

static void write_member(struct json_writer *json, const char *name, const char *text)
{
	json_put_text(json, name, text ? text : "");
}

static const char *option_effect(const struct cli_option *option)
{
	if (option->type == OPTION_IGNORED)
		return "ignored";
	return option->type == OPTION_REFUSED ? "refused" : "works";
}

static const char *option_value_form(const struct cli_option *option)
{
	if (!option->value_name)
		return "none";
	if (option->attached_only)
		return "attached";
	return option->implied ? "optional" : "required";
}

static void write_option(struct json_writer *json, const struct cli_option *option)
{
	AUTO_OUTPUT struct output synopsis = { 0 };

	option_write_synopsis(option, &synopsis);
	json_open(json, NULL, '{');
	write_member(json, "letter", (char[]){ option->letter, '\0' });
	write_member(json, "name", option->name);
	write_member(json, "synopsis", output_string(&synopsis));
	write_member(json, "help", option->help);
	write_member(json, "effect", option_effect(option));
	write_member(json, "value_name", option->value_name);
	write_member(json, "value_form", option_value_form(option));
	write_member(json, "choices", option->choices);
	json_put_bool(json, "shows_negation", option_shows_negation(option));
	json_close(json, '}');
}

static void write_table(struct json_writer *json, const struct command *command,
			const struct option_table *table)
{
	json_open(json, NULL, '{');
	write_member(json, "title", table->title);
	json_open(json, "options", '[');
	option_each(option, table) {
		struct cli_option row = option_among(command->tables, option);

		write_option(json, &row);
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_members(struct json_writer *json, const struct command *command)
{
	static const char *const operand_uses[] = {
		[OPERANDS_NONE] = "none",
		[OPERANDS_WORDS] = "words",
		[OPERANDS_COMMAND] = "command",
	};

	write_member(json, "name", command->name);
	write_member(json, "summary", command->summary);
	write_member(json, "usage", command->usage);
	write_member(json, "description", command->description);
	write_member(json, "operands", operand_uses[command->operands]);
	json_open(json, "tables", '[');
	option_table_each(table, command->tables)
		write_table(json, command, table);
	json_close(json, ']');
}

static void write_command(struct json_writer *json, const struct command *command)
{
	json_open(json, NULL, '{');
	write_members(json, command);
	json_open(json, "subcommands", '[');
	for (const struct command *const *each = command->subcommands; each && *each; each++) {
		json_open(json, NULL, '{');
		write_members(json, *each);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

int main(void)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");
	struct json_writer json = { &output };

	json_open(&json, NULL, '[');
	for (const struct command *const *command = commands; *command; command++)
		write_command(&json, *command);
	json_close(&json, ']');
	struct error *error = output_flush(&output);
	int status = error ? EXIT_FAILED : EXIT_OK;

	message_error(error);
	return status;
}
