#include "cli/script/python.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>

#include "base/text.h"
#include "cli/common/items.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "wire/tracepoint.h"

#define GENERATED_NAME "perf-script.py"

/* handlers.py. It reads the samples from this fd, which leaves stdin to the script. */
extern const char script_handlers[];
enum { SAMPLES_FD = 3 };

static struct error *interpreter_start(const char *script, struct operands operands, int fd,
				       pid_t *pid)
{
	AUTO_VECTOR VECTOR(const char *) words = { 0 };
	const char *first[] = { "python3", "-c", script_handlers, script };
	posix_spawn_file_actions_t actions;

	for (size_t i = 0; i < COUNT_OF(first); i++)
		TRY(vector_push(&words, first[i]));
	for (int i = 0; i <= operands.count; i++)
		TRY(vector_push(&words, operands.words[i]));
	posix_spawn_file_actions_init(&actions);

	int failure = posix_spawn_file_actions_adddup2(&actions, fd, SAMPLES_FD) ?:
			      posix_spawnp(pid, first[0], &actions, NULL,
					   (char *const *)words.items, environ);

	posix_spawn_file_actions_destroy(&actions);
	return failure ? error_hint(error_system(failure, "cannot run python3"),
				    "install it, or put it in PATH") :
			 NULL;
}

static struct error *samples_feed(struct input *input, int fd)
{
	AUTO_OUTPUT struct output output = output_to(fd, "the script");

	TRY(input_start(input, (struct input_needs){ .streams = true, .skip_lines = true }));
	TRY(samples_write_json(input, &(struct samples_json){ 0 }, &output));
	/* A script may end early, and its status says whether that was a failure. */
	error_free(output_flush(&output));
	return NULL;
}

struct error *python_run(struct input *input, const char *script, struct invocation *invocation)
{
	int ends[2], status = 0;
	pid_t pid;

	script = text_after(script, "python:") ?: text_after(script, "py:") ?: script;
	if (text_ends_with(script, ".pl") || text_after(script, "perl:"))
		return error_hint(error_new(ERROR_USAGE, "Perl scripts are not supported"),
				  "pipe 'tacho script --json' to the script");
	if (access(script, R_OK) != 0)
		return error_system(errno, "cannot read '%s'", script);
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_system(errno, "cannot make a pipe");

	struct error *error = interpreter_start(script, invocation->operands, ends[0], &pid);

	close(ends[0]);
	write_signals_ignore();
	if (error) {
		close(ends[1]);
		return error;
	}
	error = samples_feed(input, ends[1]);
	close(ends[1]);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	invocation->status =
		WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	return error ?: invocation->status ? NULL : input_finish(input);
}

/* A recording's text must not become code. A name that Python reserves would not compile. */
static void identifier_write(const char *name, struct output *output)
{
	AUTO_FREE char *word = text_format(" %s ", name);

	output_repeat(output, '_', isdigit((unsigned char)*name) != 0);
	for (; *name; name++)
		output_text(output, *name == ':'		  ? "__" :
				    isalnum((unsigned char)*name) ? (char[]){ *name, 0 } :
								    "_");
	output_repeat(output, '_',
		      word && strstr(" and as class def del from global import in is lambda not or "
				     "pass print try with ",
				     word));
}

static void handler_write(const struct tracepoint *tracepoint, struct output *output)
{
	output_text(output, "\n\ndef ");
	identifier_write(tracepoint->name, output);
	output_text(output,
		    "(event_name, context, common_cpu, common_secs, common_nsecs, common_pid,\n"
		    "        common_comm, common_callchain");
	for (int is_body = 0; is_body < 2; is_body++) {
		vector_each(field, &tracepoint->fields) {
			if (field->is_common)
				continue;
			output_text(output, is_body ? ", f\"{" : ", ");
			identifier_write(field->name, output);
			output_text(output, is_body ? "=}\"" : "");
		}
		output_text(output, is_body ? ")\n" :
					      ", perf_sample_dict):\n"
					      "    print(event_name, common_cpu, "
					      "f\"{common_secs}.{common_nsecs:09}\", common_pid,\n"
					      "          common_comm");
	}
}

struct error *python_generate(const struct recording *recording, const char *language)
{
	AUTO_RESULT_FILE struct result_file result = { 0 };

	if (strcasecmp(language, "python") != 0 && strcasecmp(language, "py") != 0)
		return error_hint(
			error_new(ERROR_USAGE, "scripts in '%s' are not supported", language),
			"use -g python");
	TRY(result_file_open(&result, GENERATED_NAME));
	output_text(&result.output, "# Run it with: tacho script -s " GENERATED_NAME "\n\n\n"
				    "def trace_begin():\n    print(\"in trace_begin\")\n\n\n"
				    "def trace_end():\n    print(\"in trace_end\")\n\n\n"
				    "# For each sample that is not a tracepoint's.\n"
				    "def process_event(param_dict):\n"
				    "    print(param_dict[\"ev_name\"], param_dict[\"comm\"], "
				    "param_dict.get(\"symbol\"))\n");
	vector_each(event, &recording->events) {
		AUTO_TRACEPOINT struct tracepoint tracepoint = { 0 };

		TRY(tracepoint_parse(recording, *event, &tracepoint));
		if (tracepoint.name)
			handler_write(&tracepoint, &result.output);
	}
	TRY(result_file_finish(&result, NULL));
	message_line("generated Python script: " GENERATED_NAME);
	return NULL;
}
