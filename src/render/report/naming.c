#include "render/report/naming.h"

#include <inttypes.h>

#include "base/text.h"
#include "object/demangle.h"

void naming_write_mark(const struct location *location, uint16_t cpu_mode, struct output *output)
{
	static const char *const marks[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = "[k] ",	[PERF_RECORD_MISC_USER] = "[.] ",
		[PERF_RECORD_MISC_HYPERVISOR] = "[H] ", [PERF_RECORD_MISC_GUEST_KERNEL] = "[g] ",
		[PERF_RECORD_MISC_GUEST_USER] = "[u] ",
	};
	const struct module *module = location->module;
	const char *mark = module->object ? NULL : marks[cpu_mode & PERF_RECORD_MISC_CPUMODE_MASK];
	bool in_kernel = module->object ? module->in_kernel : location->offset >> 48 == 0xffff;

	output_text(output, mark ? mark : in_kernel ? "[k] " : "[.] ");
}

void naming_write_function(const char *name, bool whole, struct output *output)
{
	if (whole)
		output_text(output, name);
	else
		demangle_shorten(name, USUAL_NAME_WIDTH, output);
}

static uint64_t spot_displacement(const struct spot *spot)
{
	return spot->location.offset - spot->function->start;
}

void naming_write_offset(const struct spot *spot, bool whole, struct output *output)
{
	if (spot->function->kind == FUNCTION_UNNAMED) {
		output_format(output, "0x%016" PRIx64, spot->location.offset);
		return;
	}
	naming_write_function(spot->function->name, whole, output);
	if (spot->function->kind == FUNCTION_NAMED)
		output_format(output, "+0x%" PRIx64, spot_displacement(spot));
}

void naming_write_module(const struct module *module, const struct report_options *options,
			 struct output *output)
{
	output_text(output, options->full_paths ? module->path : module->name);
}

void naming_write_file(const char *file, const struct report_options *options,
		       struct output *output)
{
	if (file)
		output_text(output, options->full_source_paths ? file : text_base_name(file));
}

static void file_and_line_write(const struct spot *spot, const struct report_options *options,
				struct output *output)
{
	naming_write_file(spot->file, options, output);
	output_char(output, ':');
	output_decimal(output, spot->line, 0);
}

void naming_write_line(const struct spot *spot, const struct report_options *options, bool whole,
		       struct output *output)
{
	const struct location *location = &spot->location;

	if (spot->file) {
		file_and_line_write(spot, options, output);
	} else if (spot->function->kind == FUNCTION_UNNAMED) {
		output_format(output, "%s[%" PRIx64 "]", location->module->name, location->offset);
	} else {
		naming_write_function(spot->function->name, whole, output);
		if (spot->function->kind == FUNCTION_NAMED)
			output_format(output, "+%" PRIu64, spot_displacement(spot));
	}
}

void naming_write_frame(const struct spot *spot, const struct report_options *options, bool whole,
			struct output *output)
{
	const struct function *function = spot->function;
	bool detailed = options->graph.key != GRAPH_BY_FUNCTION;

	if (function->kind == FUNCTION_UNNAMED) {
		output_format(output, "%#" PRIx64,
			      detailed ? spot->location.offset : function->start);
		return;
	}
	naming_write_function(function->name, whole, output);
	if (detailed && spot->file) {
		output_char(output, ' ');
		file_and_line_write(spot, options, output);
	} else if (detailed && function->kind == FUNCTION_NAMED) {
		output_format(output, " +%" PRIu64, spot_displacement(spot));
	}
	if (function->kind == FUNCTION_INLINED)
		output_text(output, " (inlined)");
}

struct error *spot_of_location(struct session *session, const struct location *location, bool lines,
			       struct spot *spot)
{
	struct source_frames source;

	*spot = (struct spot){ .location = *location };
	if (lines) {
		TRY(names_source(session, location, &source));
		spot->file = source.frames[0].file;
		spot->line = source.frames[0].line;
	}
	return names_function(session, location, &spot->function);
}
