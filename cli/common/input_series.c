#include "cli/common/input_series.h"

#include "analysis/clock_times.h"
#include "base/text.h"

bool input_is_series(const struct input_options *options)
{
	return options->more_paths || (options->path && path_is_series(options->path));
}

struct error *input_resolve_time(struct input *input, uint64_t wall_offset, const char *name)
{
	const struct input_options *options = input->options;
	const struct wall_clock clock = { wall_offset, input->extent };

	input->time = options->filter.time;
	if (options->since && input->time)
		return error_hint(error_new(ERROR_USAGE, "--since does not go with --time"),
				  "give one of them");
	if (!options->since && !time_text_has_clock(input->time))
		return NULL;
	TRY(options->since ? clock_since_write(options->since, &clock, &input->seconds) :
			     clock_spans_write(input->time, &clock, &input->seconds));
	input->time = output_string(&input->seconds);
	if (wall_offset)
		return NULL;
	return error_hint(
		error_new(ERROR_FAILED, "'%s' does not say at what time of day it was made", name),
		"give --time in seconds, or add -k mono to 'perf record'");
}

static bool host_is_chosen(const char *hosts, const char *host)
{
	return !hosts || text_is_listed(hosts, ',', host);
}

static struct error *no_such_host(const struct input *input)
{
	return error_hint(error_new(ERROR_FAILED, "nothing in %s is from the host '%s'",
				    input->name, input->options->hosts),
			  "'tacho report -s host' lists the hosts");
}

struct error *input_check_host(const struct input *input)
{
	const char *host = input->source->recording->hostname;

	return host_is_chosen(input->options->hosts, host ?: "") ? NULL : no_such_host(input);
}

/* Sets `extent`. `unclocked` is a file that has no clock, or NULL. */
static struct error *hosts_choose(struct input *input, const char **unclocked)
{
	struct time_span *extent = &input->extent;
	bool has_any = false;

	vector_each(file, &input->files.list) {
		file->is_left_out = !host_is_chosen(input->options->hosts, file->host);
		has_any |= !file->is_left_out;
		if (file->is_left_out || !file->last)
			continue;
		*unclocked = file->has_clock ? *unclocked : file->path;
		extent->first =
			MIN(extent->last ? extent->first : UINT64_MAX, file->first + file->shift);
		extent->last = MAX(extent->last, file->last + file->shift);
	}
	return has_any ? NULL : no_such_host(input);
}

static bool file_is_in_time(const struct series_file *file, const struct time_spans *spans)
{
	vector_each(span, &spans->list) {
		if (file->first + file->shift <= span->last &&
		    (file->is_unfinished || file->last + file->shift >= span->first))
			return true;
	}
	return spans->list.count == 0;
}

static struct error *no_such_time(const struct input *input)
{
	const struct wall_clock clock = { input->files.wall_offset, input->extent };
	struct error *error =
		error_new(ERROR_FAILED, "nothing in %s is from that time", input->name);
	AUTO_OUTPUT struct output extent = { 0 };

	if (!clock.offset)
		return error_hint(error, "'tacho report --header-only' shows its times");
	clock_span_write(input->extent, &clock, &extent);
	return error_hint(error, "it runs from %s", output_string(&extent));
}

static struct error *times_choose(struct input *input)
{
	CLEANUP(time_spans_free) struct time_spans spans = { 0 };
	bool has_any = false;

	TRY(time_spans_parse(&spans, input->time ?: "", input->extent));
	vector_each(file, &input->files.list) {
		file->is_left_out |= !file_is_in_time(file, &spans);
		has_any |= !file->is_left_out;
	}
	return has_any ? NULL : no_such_time(input);
}

struct error *input_open_series(struct input *input)
{
	const struct input_options *options = input->options;
	AUTO_VECTOR VECTOR(const char *) paths = { 0 };
	const char *unclocked = NULL;

	TRY(vector_push(&paths, options->path));
	for (const struct input_path *more = options->more_paths; more; more = more->next)
		TRY(vector_push(&paths, more->path));
	TRY(series_files_find(&input->files, paths.items, paths.count, options->force));
	input->name = paths.count == 1 ? options->path :
					 arena_format(&input->files.arena, "%s and %zu more",
						      options->path, paths.count - 1);
	TRY_ALLOCATE(input->name);
	TRY(hosts_choose(input, &unclocked));
	TRY(input_resolve_time(input, unclocked ? 0 : input->files.wall_offset,
			       unclocked ?: input->name));
	TRY(times_choose(input));
	TRY(series_open(&input->files, options->force, &input->series));
	input->reader = series_reader(input->series);
	return NULL;
}
