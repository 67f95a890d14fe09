#include "cli/help.h"
#include "base/escape.h"

enum { PAGE_WIDTH = 100, HELP_COLUMN = 30 };

/* An empty line comes before each paragraph. */
static void description_write(const char *text, struct output *output)
{
	while (*text) {
		const char *end = strstr(text, "\n\n") ?: text + strlen(text);
		AUTO_FREE char *paragraph = strndup(text, (size_t)(end - text));

		output_char(output, '\n');
		escape_filled(output, paragraph ?: "", 0, PAGE_WIDTH);
		output_char(output, '\n');
		text = end + strspn(end, "\n");
	}
}

static void write_option(const struct cli_option *option, struct output *output)
{
	AUTO_OUTPUT struct output synopsis = { 0 };

	output_text(&synopsis, option->letter ? "  " : "      ");
	option_write_synopsis(option, &synopsis);
	output_text(output, output_string(&synopsis));
	bool fits = synopsis.size + 2 <= HELP_COLUMN;
	output_repeat(output, '\n', !fits);
	output_repeat(output, ' ', HELP_COLUMN - (fits ? (ptrdiff_t)synopsis.size : 0));
	escape_filled(output, option->help, HELP_COLUMN, PAGE_WIDTH);
	output_char(output, '\n');
}

/* Options that do nothing, or are refused, are left to the manual. */
static void write_table(const struct command *command, const struct option_table *table,
			const char **title, struct output *output)
{
	option_each(option, table) {
		if (option->type == OPTION_IGNORED || option->type == OPTION_REFUSED)
			continue;
		if (strcmp(*title, table->title) != 0)
			output_format(output, "\n%s:\n", table->title);
		*title = table->title;
		struct cli_option row = option_among(command->tables, option);
		write_option(&row, output);
	}
}

static void help_write_command(const struct command *command, struct output *output)
{
	for (const char *form = command->usage; *form; form += *form == '\n') {
		int length = (int)strcspn(form, "\n");

		output_format(output, "%s tacho %s %.*s\n",
			      form == command->usage ? "usage:" : "   or:", command->name, length,
			      form);
		form += length;
	}
	description_write(command->description, output);
	const char *title = "";
	option_table_each(first, command->tables) {
		const struct option_table *table = command->tables;

		/* Tables of one title are written together, where the first of them is. */
		while (strcmp(table->title, first->title) != 0)
			table++;
		if (table != first)
			continue;
		for (; table->options; table++) {
			if (strcmp(table->title, first->title) == 0)
				write_table(command, table, &title, output);
		}
	}
}

static void help_write_overview(struct output *output)
{
	output_text(output, "usage: tacho [--no-pager] COMMAND [OPTION]...\n\nCommands:\n");
	for (const struct command *const *command = commands; *command; command++)
		output_format(output, "  %-14s%s\n", (*command)->name, (*command)->summary);
	output_text(
		output,
		"\n'tacho help COMMAND' describes one, and 'tacho version' gives the version.\n");
}

struct error *help_print(const struct command *command)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");

	if (command)
		help_write_command(command, &output);
	else
		help_write_overview(&output);
	return output_flush(&output);
}
