#include "analysis/report/code_names.h"

#include <inttypes.h>

#include "base/text.h"
#include "symbols/demangle.h"

void name_write_mark(const struct location *location, uint16_t cpu_mode, struct output *output)
{
	static const char *const marks[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = "[k] ",	[PERF_RECORD_MISC_USER] = "[.] ",
		[PERF_RECORD_MISC_HYPERVISOR] = "[H] ", [PERF_RECORD_MISC_GUEST_KERNEL] = "[g] ",
		[PERF_RECORD_MISC_GUEST_USER] = "[u] ",
	};
	const struct dso *dso = location->dso;
	const char *mark = dso->object ? NULL : marks[cpu_mode & PERF_RECORD_MISC_CPUMODE_MASK];
	bool in_kernel = dso->object ? dso->in_kernel : location->offset >> 48 == 0xffff;

	output_text(output, mark ? mark : in_kernel ? "[k] " : "[.] ");
}

void name_write_function(const char *name, bool whole, struct output *output)
{
	if (whole)
		output_text(output, name);
	else
		demangle_shorten(name, USUAL_NAME_WIDTH, output);
}

static uint64_t frame_key_displacement(const struct frame_key *frame_key)
{
	return frame_key->location.offset - frame_key->function->start;
}

void name_write_offset(const struct frame_key *frame_key, bool whole, struct output *output)
{
	if (frame_key->function->kind == FUNCTION_UNNAMED) {
		output_format(output, "0x%016" PRIx64, frame_key->location.offset);
		return;
	}
	name_write_function(frame_key->function->name, whole, output);
	if (frame_key->function->kind == FUNCTION_NAMED)
		output_format(output, "+0x%" PRIx64, frame_key_displacement(frame_key));
}

void name_write_dso(const struct dso *dso, const struct report_options *options,
		    struct output *output)
{
	output_text(output, options->full_paths ? dso->path : dso->name);
}

void name_write_file(const char *file, const struct report_options *options, struct output *output)
{
	if (file)
		output_text(output, options->full_source_paths ? file : text_base_name(file));
}

static void file_and_line_write(const struct frame_key *frame_key,
				const struct report_options *options, struct output *output)
{
	name_write_file(frame_key->file, options, output);
	output_char(output, ':');
	output_decimal(output, frame_key->line, 0);
}

void name_write_line(const struct frame_key *frame_key, const struct report_options *options,
		     bool whole, struct output *output)
{
	const struct location *location = &frame_key->location;

	if (frame_key->file) {
		file_and_line_write(frame_key, options, output);
	} else if (frame_key->function->kind == FUNCTION_UNNAMED) {
		output_format(output, "%s[%" PRIx64 "]", location->dso->name, location->offset);
	} else {
		name_write_function(frame_key->function->name, whole, output);
		if (frame_key->function->kind == FUNCTION_NAMED)
			output_format(output, "+%" PRIu64, frame_key_displacement(frame_key));
	}
}

void name_write_frame(const struct frame_key *frame_key, const struct report_options *options,
		      bool whole, struct output *output)
{
	const struct function *function = frame_key->function;
	bool detailed = options->graph.key != GRAPH_BY_FUNCTION;

	if (function->kind == FUNCTION_UNNAMED) {
		output_format(output, "%#" PRIx64,
			      detailed ? frame_key->location.offset : function->start);
		return;
	}
	name_write_function(function->name, whole, output);
	if (detailed && frame_key->file) {
		output_char(output, ' ');
		file_and_line_write(frame_key, options, output);
	} else if (detailed && function->kind == FUNCTION_NAMED) {
		output_format(output, " +%" PRIu64, frame_key_displacement(frame_key));
	}
	if (function->kind == FUNCTION_INLINED)
		output_text(output, " (inlined)");
}

struct error *frame_key_of_location(struct session *session, const struct location *location,
				    bool lines, struct frame_key *frame_key)
{
	struct source_frames source;

	*frame_key = (struct frame_key){ .location = *location };
	if (lines) {
		TRY(names_source(session, location, &source));
		frame_key->file = source.frames[0].file;
		frame_key->line = source.frames[0].line;
	}
	return names_function(session, location, &frame_key->function);
}
