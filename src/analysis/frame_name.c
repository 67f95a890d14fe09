#include "analysis/frame_name.h"

#include "base/escape.h"

void frame_name_write(const struct function *function, struct output *output)
{
	const char *object = function->dso->name;

	if (function->kind != FUNCTION_UNNAMED) {
		escape_terminal(output, function->name);
	} else if (function->size > 0) {
		escape_terminal(output, object);
		output_text(output, "+0x");
		output_hex(output, function->start, 0);
	} else if (object[0] == '[') {
		escape_terminal(output, object);
	} else {
		output_char(output, '[');
		escape_terminal(output, object);
		output_char(output, ']');
	}
}

static const struct dso *same_build_find(const struct session *session, const struct dso *dso)
{
	struct build_id wanted = dso_build_id(dso);

	vector_each(other, &session->dsos) {
		struct build_id build = dso_build_id(*other);

		if (builds_agree(&wanted, &build))
			return *other;
	}
	return NULL;
}

void frame_lasting_name_write(const struct function *function,
			      const struct session *const sessions[SIDE_COUNT],
			      struct output *output)
{
	struct function lasting = *function;

	if (function->kind != FUNCTION_UNNAMED) {
		size_t start = output->size;

		escape_terminal(output, function->name);
		const char *text = output_string(output);
		if (!output->failure && !function->dso->is_language)
			output->size = start + lasting_name_length(text + start);
		return;
	}
	/* "[unknown]" and its like are no file's code, and mean the same in every recording. */
	if (!function->dso->object) {
		frame_name_write(function, output);
		return;
	}
	/* An address means the same only in the same build. */
	lasting.dso = same_build_find(sessions[SIDE_AFTER], function->dso);
	if (lasting.dso && same_build_find(sessions[SIDE_BEFORE], function->dso))
		frame_name_write(&lasting, output);
	else
		output_text(output, LASTING_UNNAMED);
}
