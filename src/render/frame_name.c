#include "render/frame_name.h"

#include "base/escape.h"

void frame_name_write(const struct function *function, struct output *output)
{
	const char *object = function->module->name;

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
