/* The options with which 'report' keeps the samples that a page holds, as words for a shell. */
#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "render/flame/flame.h"

struct error *flame_shell_word(struct flame *flame, const char *text, uint32_t *id)
{
	AUTO_OUTPUT struct output word = { 0 };

	escape_shell(&word, text);
	TRY(stack_tree_text(&flame->tree, output_string(&word), id));
	return output_flush(&word);
}

struct error *flame_set_filters(struct flame *flame, const struct filter_options *options,
				const struct time_spans *times, int64_t max_stack)
{
	char frames[24];

	snprintf(frames, sizeof(frames), "%" PRId64, max_stack);
	const char *const given[][2] = {
		{ "--comms", options->comms },	   { "--pid", options->pids },
		{ "--tid", options->tids },	   { "--dsos", options->dsos },
		{ "--symbols", options->symbols }, { "--cpu", options->cpus },
		{ "--time", options->time },	   { "--max-stack", max_stack ? frames : NULL },
	};
	for (size_t i = 0; i < COUNT_OF(given); i++) {
		struct flame_filter filter = { given[i][0] };

		if (!given[i][1])
			continue;
		TRY(flame_shell_word(flame, given[i][1], &filter.word));
		TRY(vector_push(&flame->filters, filter));
	}
	vector_each(span, &times->list)
		TRY(vector_push(&flame->kept_times.list, *span));
	return NULL;
}
