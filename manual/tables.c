/* Writes the commands and their option tables as JSON, for the generators and their tests. */
#include "base/escape.h"
#include "cli/common/command.h"
#include "cli/common/message.h"

static void write_member(struct output *output, const char *name, const char *text)
{
	output_format(output, "\"%s\": ", name);
	escape_json(output, text ? text : "");
	output_text(output, ", ");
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

static void write_option(struct output *output, const struct cli_option *option)
{
	AUTO_OUTPUT struct output synopsis = { 0 };

	option_write_synopsis(option, &synopsis);
	output_text(output, "\n{");
	write_member(output, "letter", (char[]){ option->letter, '\0' });
	write_member(output, "name", option->name);
	write_member(output, "synopsis", output_string(&synopsis));
	write_member(output, "help", option->help);
	write_member(output, "effect", option_effect(option));
	write_member(output, "value_name", option->value_name);
	write_member(output, "value_form", option_value_form(option));
	write_member(output, "choices", option->choices);
	output_format(output, "\"shows_negation\": %s}",
		      option_shows_negation(option) ? "true" : "false");
}

static void write_table(struct output *output, const struct command *command,
			const struct option_table *table)
{
	output_text(output, "\n{");
	write_member(output, "title", table->title);
	output_text(output, "\"options\": [");
	option_each(option, table) {
		struct cli_option row = option_among(command->tables, option);

		output_repeat(output, ',', option != table->options);
		write_option(output, &row);
	}
	output_text(output, "]}");
}

static void write_command(struct output *output, const struct command *command)
{
	static const char *const operand_uses[] = {
		[OPERANDS_NONE] = "none",
		[OPERANDS_WORDS] = "words",
		[OPERANDS_COMMAND] = "command",
	};

	output_text(output, "\n{");
	write_member(output, "name", command->name);
	write_member(output, "summary", command->summary);
	write_member(output, "usage", command->usage);
	write_member(output, "description", command->description);
	write_member(output, "operands", operand_uses[command->operands]);
	output_text(output, "\"tables\": [");
	option_table_each(table, command->tables) {
		output_repeat(output, ',', table != command->tables);
		write_table(output, command, table);
	}
	output_text(output, "]}");
}

int main(void)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");

	output_char(&output, '[');
	for (const struct command *const *command = commands; *command; command++) {
		output_repeat(&output, ',', command != commands);
		write_command(&output, *command);
	}
	output_text(&output, "]\n");
	struct error *error = output_flush(&output);
	int status = error ? EXIT_FAILED : EXIT_OK;

	message_error(error);
	return status;
}
