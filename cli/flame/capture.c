#include "cli/flame/capture.h"

#include <errno.h>

#include "base/text.h"
#include "cli/record/record.h"

enum { MOST_WORDS = 12 };

struct words {
	char *list[MOST_WORDS];
	size_t count;
};

static void words_add(struct words *words, const char *option, const char *value)
{
	if (!value)
		return;
	words->list[words->count++] = (char *)option;
	words->list[words->count++] = (char *)value;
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

/* Through record's own options, so that the two commands cannot differ in what they accept. */
static struct error *record_with(char **options, struct invocation *invocation)
{
	CLEANUP(record_settings_free) struct record_settings settings = { 0 };
	struct operands none;

	TRY(options_parse(command_find("record")->tables, &settings, options, false, &none));
	return record_run(&settings, invocation);
}

struct error *flame_capture_run(struct flame_capture *capture,
				const struct flame_capture_options *options, const char *events,
				struct invocation *invocation)
{
	struct words words = { { "record", "--quiet" }, 2 };

	TRY(path_choose(capture, options->kept_path));
	if (!options->call_graph)
		words.list[words.count++] = "-g";
	words_add(&words, "--call-graph", options->call_graph);
	words_add(&words, "--event", events);
	words_add(&words, "--freq", options->frequency);
	words_add(&words, "--output", capture->path);
	return record_with(words.list, invocation);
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
