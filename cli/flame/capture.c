#include "cli/flame/capture.h"

#include <errno.h>

#include "base/text.h"
#include "cli/common/message.h"
#include "cli/record/record.h"

struct settings {
	struct record_settings record;
};

/* A command line for record's own tables, so that the two commands accept the same. */
struct words {
	VECTOR(char *) list;
	char *more;
};

static void words_free(struct words *words)
{
	vector_free(&words->list);
	free(words->more);
}

static struct error *words_add(struct words *words, const char *option, const char *value)
{
	if (!value)
		return NULL;
	TRY(vector_push(&words->list, (char *)option));
	return vector_push(&words->list, (char *)value);
}

static struct error *words_make(struct words *words, const struct flame_capture *capture)
{
	const struct flame_capture_options *options = capture->options;

	TRY(words_add(words, "record", "-g"));
	TRY(words_add(words, "--call-graph", options->call_graph));
	TRY(words_add(words, "--event", capture->events));
	TRY(words_add(words, "--freq", options->frequency));
	TRY(words_add(words, "--pid", options->pids));
	TRY(words_add(words, "--cmdlines", options->cmdlines));
	if (options->all_cpus)
		TRY(vector_push(&words->list, "--all-cpus"));
	if (capture->needs_cpus)
		TRY(vector_push(&words->list, "--sample-cpu"));
	TRY_ALLOCATE(words->more = strdup(options->more ? options->more : ""));
	for (char *rest = words->more, *word; (word = strsep(&rest, " \t\n"));) {
		if (*word)
			TRY(vector_push(&words->list, word));
	}
	return vector_push(&words->list, NULL);
}

/* Where the recording goes is flame's business, so the options for that are left out. */
static struct error *words_parse(struct words *words, struct record_settings *settings)
{
	static const struct option_table tables[] = { RECORD_OPTION_TABLES(struct settings, record),
						      { 0 } };
	struct operands operands;
	struct error *error = options_parse(tables, settings, words->list.items, false, &operands);

	if (error && *words->more && !error->hint)
		return error_hint(error, "--record takes those options of 'tacho record' that say "
					 "what to sample, and not where it goes");
	TRY(error);
	if (operands.count > 0)
		return error_hint(error_new(ERROR_USAGE, "--record takes options, not '%s'",
					    operands.words[0]),
				  "the command goes last, after --");
	return NULL;
}

static struct error *path_choose(struct flame_capture *capture, const char *kept_path)
{
	const char *parent = getenv("TMPDIR");

	if (kept_path) {
		TRY_ALLOCATE(capture->path = strdup(kept_path));
		return NULL;
	}
	parent = parent && *parent ? parent : "/tmp";
	AUTO_FREE char *folder = text_format("%s/tacho-XXXXXX", parent);
	TRY_ALLOCATE(folder);
	if (!mkdtemp(folder))
		return error_hint(error_system(errno, "cannot make a folder in %s", parent),
				  "set TMPDIR, or name a file for the recording with --keep");
	capture->folder = TAKE(folder);
	TRY_ALLOCATE(capture->path = text_format("%s/perf.data", capture->folder));
	return NULL;
}

struct error *flame_capture_run(struct flame_capture *capture, struct invocation *invocation)
{
	CLEANUP(words_free) struct words words = { 0 };
	CLEANUP(record_settings_free)
	struct record_settings settings = { .quiet = true,
					    .stdout_is_taken = capture->needs_stdout };

	TRY(words_make(&words, capture));
	TRY(words_parse(&words, &settings));
	TRY(path_choose(capture, capture->options->kept_path));
	settings.output = capture->path;
	capture->cmdlines = settings.sampling.tuning.cmdlines;
	return record_run(&settings, invocation);
}

void flame_capture_keep(struct flame_capture *capture)
{
	message_line("tacho: the recording is kept in %s; draw it with -i", capture->path);
	free(TAKE(capture->folder));
}

void flame_capture_free(struct flame_capture *capture)
{
	if (capture->folder && capture->path)
		unlink(capture->path);
	if (capture->folder)
		rmdir(capture->folder);
	free(capture->path);
	free(capture->folder);
}
