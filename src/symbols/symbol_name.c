#include "symbols/symbol_name.h"

#include "base/text.h"
#include "symbols/demangle.h"

enum { FOLDED_NAMES_SHOWN = 3 };

/* Takes the next line of a symbol's `folded`. The caller frees the name. NULL at the end. */
static char *member_next(const char **rest, bool *is_overloaded)
{
	const char *line = *rest, *end = strchr(line, '\n');

	if (!end || end == line)
		return NULL;
	*rest = end + 1;
	*is_overloaded = line[0] == '+';
	return strndup(line + 1, (size_t)(end - line - 1));
}

static void name_write(const char *name, bool is_overloaded, bool mangled, struct output *output)
{
	if (mangled)
		output_text(output, name);
	else if (is_overloaded)
		demangle_signature(name, output);
	else
		demangle(name, output);
}

void symbol_name_write(const struct symbol *symbol, bool mangled, struct output *output)
{
	const char *rest = symbol->folded;
	bool is_overloaded;
	size_t count = 0;

	if (!rest) {
		name_write(symbol->name, symbol->is_overloaded, mangled, output);
		return;
	}
	for (char *name; (name = member_next(&rest, &is_overloaded)); free(name)) {
		if (++count > FOLDED_NAMES_SHOWN)
			continue;
		output_text(output, count > 1 ? " | " : "");
		name_write(name, is_overloaded, mangled, output);
	}
	if (count > FOLDED_NAMES_SHOWN)
		output_format(output, " | %zu more", count - FOLDED_NAMES_SHOWN);
	output_text(output, " (folded)");
}

static void plain_name_write(const char *name, struct output *output)
{
	const char *after_operator = text_after(name, "operator()");

	/* A static function that was inlined may have only its name and parameters. */
	if (text_after(name, "_Z"))
		demangle(name, output);
	else
		output_bytes(
			output, name,
			(size_t)(strchrnul(after_operator ? after_operator : name, '(') - name));
	output_char(output, '\0');
}

void symbol_other_names_write(const struct symbol *symbol, bool mangled, struct output *output)
{
	const char *rest = symbol->folded ? symbol->folded : "";
	bool is_overloaded;

	if (symbol->is_overloaded && !mangled)
		plain_name_write(symbol->name, output);
	for (char *name; (name = member_next(&rest, &is_overloaded)); free(name)) {
		name_write(name, is_overloaded, mangled, output);
		output_char(output, '\0');
		if (is_overloaded && !mangled)
			plain_name_write(name, output);
	}
}
