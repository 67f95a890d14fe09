#include "cli/help.h"

enum { PAGE_WIDTH = 100, HELP_COLUMN = 30 };

/* Fills lines from `column`, where the output already stands. The text's own line ends are kept. */
static void write_filled(struct output *output, const char *text, int column)
{
	for (int at = column; *text;) {
		int length = (int)strcspn(text, " \n");

		if (at > column && at + 1 + length > PAGE_WIDTH) {
			output_char(output, '\n');
			output_repeat(output, ' ', column);
			at = column;
		} else if (at > column || length == 0) {
			output_repeat(output, ' ', *text != '\n');
			at += at > column;
		}
		output_bytes(output, text, (size_t)length);
		at += length;
		text += length;
		if (*text == '\n') {
			output_char(output, '\n');
			at = column;
		}
		text += *text != '\0';
	}
	output_char(output, '\n');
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
	write_filled(output, option->help, HELP_COLUMN);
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

void help_write_command(const struct command *command, struct output *output)
{
	for (const char *form = command->usage; *form; form += *form == '\n') {
		int length = (int)strcspn(form, "\n");

		output_format(output, "%s tacho %s %.*s\n",
			      form == command->usage ? "usage:" : "   or:", command->name, length,
			      form);
		form += length;
	}
	output_char(output, '\n');
	write_filled(output, command->description, 0);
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

void help_write_overview(struct output *output)
{
	output_text(output, "usage: tacho [--no-pager] COMMAND [OPTION]...\n\nCommands:\n");
	for (const struct command *const *command = commands; *command; command++)
		output_format(output, "  %-14s%s\n", (*command)->name, (*command)->summary);
	output_text(
		output,
		"\n'tacho help COMMAND' describes one, and 'tacho version' gives the version.\n");
}
