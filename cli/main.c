/* Finds the command, parses its options, runs it, and turns the outcome into an exit status. */
#include <fcntl.h>

#include "base/text.h"
#include "cli/common/message.h"
#include "cli/common/signals.h"
#include "cli/help.h"
#include "cli/identity.h"

enum { MAX_TABLES = 16 };

static struct error *command_unknown(const char *name)
{
	TRY(identity_refuse(name));
	if (*name == '-')
		return error_hint(
			error_new(ERROR_USAGE, "%s is not supported before a command", name),
			"only --help, --version, --list-cmds, --paginate, --no-pager and "
			"--buildid-dir are");

	struct error *error = error_new(ERROR_USAGE, "'%s' is not a tacho command", name);
	struct nearest nearest = { .typed = name };

	for (const struct command *const *command = commands; *command; command++)
		nearest_offer(&nearest, (*command)->name);
	if (nearest.best)
		return error_hint(error, "did you mean '%s'?", nearest.best);
	return error_hint(error, "'tacho help' lists the commands");
}

/* The flag for --help is the byte after the command's settings. */
static struct error *command_parse(const struct command *command, char *settings, char **argv,
				   struct operands *operands)
{
	static const struct cli_option help[] = { { 'h', "help", .type = OPTION_FLAG }, { 0 } };
	struct option_table tables[MAX_TABLES + 2] = { 0 };
	size_t count = 0;

	for (; count < MAX_TABLES && command->tables[count].options; count++)
		tables[count] = command->tables[count];
	tables[count] = (struct option_table){ .options = help, .offset = command->settings_size };
	TRY(options_parse(tables, settings, argv, command->operands != OPERANDS_COMMAND, operands));
	if (command->operands == OPERANDS_NONE && operands->count > 0)
		return error_new(ERROR_USAGE, "unexpected argument '%s'", operands->words[0]);
	return NULL;
}

/* As in perf, the first three letters are enough. */
static struct error *subcommand_find(const struct command *parent, const char *word,
				     const struct command **found)
{
	AUTO_OUTPUT struct output words = { 0 };

	for (const struct command *const *each = parent->subcommands; *each; each++) {
		const char *name = (*each)->name + strlen(parent->name) + 1;

		*found = *each;
		if (word && strlen(word) >= 3 && text_after(name, word))
			return NULL;
		output_format(&words, "%s%s", words.size ? ", " : "", name);
	}
	return error_hint(word ? error_new(ERROR_USAGE, "'%s %s' is not a tacho command",
					   parent->name, word) :
				 error_new(ERROR_USAGE, "'%s' needs a subcommand", parent->name),
			  "the subcommands are %s", output_string(&words));
}

static bool command_has_option(const struct command *command, const char *name)
{
	option_table_each(table, command->tables) {
		option_each(option, table) {
			if (option->name && text_equal(option->name, name))
				return true;
		}
	}
	return false;
}

/* Takes the subcommand's word out of argv. With --help before that word, the command stays. */
static struct error *subcommand_choose(const struct command **command, char **argv)
{
	const struct command *parent = *command;
	AUTO_FREE char *settings = calloc(1, parent->settings_size + sizeof(bool));
	struct operands operands;
	size_t count = 0;

	while (argv[count])
		count++;
	/* Parsing moves the operands to the front. */
	AUTO_FREE char **copy = calloc(count + 1, sizeof(*copy));
	TRY_ALLOCATE(settings && copy);
	memcpy(copy, argv, count * sizeof(*copy));
	TRY(command_parse(parent, settings, copy, &operands));
	if (settings[parent->settings_size])
		return NULL;
	TRY(subcommand_find(parent, operands.words[0], command));
	char **word = argv + count - operands.count;
	if (word != argv + 1 && !command_has_option(*command, parent->tables->options->name))
		return error_new(ERROR_USAGE, "the options of '%s' go after those words",
				 (*command)->name);
	memmove(word, word + 1, (size_t)operands.count * sizeof(*argv));
	return NULL;
}

/* For a command that also runs by itself: any other first word may be a program's name. */
static char **subcommand_choose_exact(const struct command **command, char **argv)
{
	size_t length = strlen((*command)->name);

	for (const struct command *const *each = (*command)->subcommands; argv[1] && *each;
	     each++) {
		if (text_equal((*each)->name + length + 1, argv[1])) {
			*command = *each;
			return argv + 1;
		}
	}
	return argv;
}

static struct error *command_run(const struct command *command, char **argv,
				 struct invocation *invocation)
{
	AUTO_FREE char *settings = calloc(1, command->settings_size + sizeof(bool));

	TRY_ALLOCATE(settings);
	if (command->default_settings)
		memcpy(settings, command->default_settings, command->settings_size);
	struct error *error = command_parse(command, settings, argv, &invocation->operands);
	if (!error)
		error = settings[command->settings_size] ? help_print(command) :
							   command->run(settings, invocation);
	if (command->free_settings)
		command->free_settings(settings);
	if (error && error->kind == ERROR_USAGE && !error->hint)
		return error_hint(error, "'tacho %s --help' shows how it is used", command->name);
	return error;
}

/* Shells' completion scripts for perf ask for this. */
static struct error *print_command_names(void)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");

	for (const struct command *const *command = commands; *command; command++)
		output_format(&output, "%s%c", (*command)->name, command[1] ? ' ' : '\n');
	return output_flush(&output);
}

/* Gives the first word after the options that go before a command. */
static char **leading_options_take(char **words)
{
	/* The environment carries these to the pager, and to any tacho that this one launches. */
	for (; *words; words++) {
		if (text_equal(*words, "--no-pager"))
			setenv("TACHO_PAGER", "cat", true);
		else if (text_equal(*words, "--buildid-dir") && words[1])
			setenv("PERF_BUILDID_DIR", *++words, true);
		else if (text_after(*words, "--buildid-dir="))
			setenv("PERF_BUILDID_DIR", strchr(*words, '=') + 1, true);
		/* A terminal has a pager by default. */
		else if (!text_equal(*words, "-p") && !text_equal(*words, "--paginate"))
			break;
	}
	return words;
}

static struct error *dispatch(char **words, struct invocation *invocation)
{
	words = leading_options_take(words);
	if (!*words) {
		invocation->status = EXIT_USAGE;
		return help_print(NULL);
	}
	if (text_equal(*words, "--version") || text_equal(*words, "-v"))
		return command_run(command_find("version"), words, invocation);
	if (text_equal(*words, "-vv"))
		return command_run(command_find("version"),
				   (char *[]){ "version", "--build-options", NULL }, invocation);
	if (text_equal(*words, "--list-cmds"))
		return print_command_names();
	bool help = text_equal(*words, "help") || text_equal(*words, "--help") ||
		    text_equal(*words, "-h");
	if (help && (!*++words || text_equal(*words, "--all") || text_equal(*words, "-a")))
		return help_print(NULL);
	const struct command *command = command_find(*words);
	if (!command)
		return command_unknown(*words);
	if (command->subcommands && help && words[1])
		TRY(subcommand_find(command, words[1], &command));
	if (command->subcommands && !help && command->run)
		words = subcommand_choose_exact(&command, words);
	else if (command->subcommands && !help)
		TRY(subcommand_choose(&command, words));
	return help ? help_print(command) : command_run(command, words, invocation);
}

static int status_of_error(const struct error *error)
{
	if (error->kind == ERROR_USAGE)
		return EXIT_USAGE;
	return error->kind == ERROR_DAMAGED ? EXIT_DAMAGED : EXIT_FAILED;
}

/* A recording opened as fd 2 would have messages written into it. */
static void standard_fds_fill(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
	}
}

int main(int argc, char **argv)
{
	/* Parsing reorders the words, so it works on a copy. */
	AUTO_FREE char **words = calloc((size_t)argc + 2, sizeof(*words));
	struct invocation invocation = { .command_line = argv };

	standard_fds_fill();
	if (words)
		memcpy(words, argv, (size_t)argc * sizeof(*words));
	struct error *error = words ? dispatch(words + 1, &invocation) : error_no_memory();
	if (error && invocation.status == EXIT_OK)
		invocation.status = status_of_error(error);
	message_error(error);
	if (invocation.signal)
		signals_die_by(invocation.signal);
	return invocation.status;
}
