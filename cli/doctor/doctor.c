#include "base/escape.h"
#include "base/json_writer.h"
#include "cli/common/command.h"
#include "cli/doctor/checks.h"

enum { VERDICT_WIDTH = 9, SUBJECT_WIDTH = 21 };

struct settings {
	bool json;
	const char *tables;
};

static const char *const verdict_names[] = {
	[VERDICT_OK] = "ok",
	[VERDICT_LIMITED] = "limited",
	[VERDICT_BLOCKED] = "blocked",
};

static void write_detail(struct output *output, const char *label, const char *text)
{
	if (!text)
		return;
	output_format(output, "%*s%s", VERDICT_WIDTH + 2, "", label);
	escape_terminal(output, text);
	output_char(output, '\n');
}

static void write_text(const struct finding *finding, struct output *output)
{
	output_format(output, "%-*s%-*s", VERDICT_WIDTH, verdict_names[finding->verdict],
		      SUBJECT_WIDTH, finding->subject);
	escape_terminal(output, finding->found);
	output_char(output, '\n');
	write_detail(output, "blocks: ", finding->blocks);
	write_detail(output, "fix:    ", finding->fix);
}

static void write_json(const struct checkup *checkup, struct output *output)
{
	struct json_writer json = { output };

	json_open(&json, NULL, '[');
	vector_each(finding, &checkup->findings) {
		json_break(&json, "\n  ");
		json_open(&json, NULL, '{');
		json_put_text(&json, "check", finding->subject);
		json_put_text(&json, "verdict", verdict_names[finding->verdict]);
		json_put_text(&json, "found", finding->found);
		json_put_text(&json, "blocks", finding->blocks);
		json_put_text(&json, "fix", finding->fix);
		json_close(&json, '}');
	}
	json_break(&json, "\n");
	json_close(&json, ']');
	output_char(output, '\n');
}

static struct error *run(void *given, struct invocation *invocation)
{
	const struct settings *settings = given;
	AUTO_CHECKUP struct checkup checkup = { 0 };
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");

	TRY(checkup_run(&checkup, settings->tables));
	vector_each(finding, &checkup.findings) {
		if (!settings->json)
			write_text(finding, &output);
		if (finding->verdict == VERDICT_BLOCKED)
			invocation->status = EXIT_FAILED;
	}
	if (settings->json)
		write_json(&checkup, &output);
	return output_flush(&output);
}

static const struct cli_option options[] = {
	{ 'j', "json", NULL, "print a JSON array, with an object for each check",
	  OPTION_AT(FLAG, struct settings, json) },
	{ 0, "event-tables", "DIR", "check this checkout of vendor event tables",
	  OPTION_AT(TEXT, struct settings, tables) },
	{ 0 },
};

const struct command doctor_command = {
	.name = "doctor",
	.summary = "show what this user can measure here, and how to get the rest",
	.usage = "[OPTION]...",
	.description =
		"Tries the kernel for real, and reports the hardware PMU, the paranoid level, "
		"capabilities, seccomp, tracefs, kptr_restrict, the limits on locked memory and "
		"descriptors, and vendor event tables. Whatever is limited comes with what it "
		"blocks "
		"and the command that lifts it. Nothing is changed.\n\n"
		"The exit status is 1 if no event at all can be opened, and otherwise 0.",
	.tables = (const struct option_table[]){ { "Options", options }, { 0 } },
	.settings_size = sizeof(struct settings),
	.run = run,
};
