#include "symbols/folding.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/demangle.h"

static bool is_mangled(const char *name)
{
	return text_after(name, "_Z") || text_after(name, "_R");
}

static struct error *member_add(struct folding *folding, const char *name, uint8_t binding)
{
	AUTO_OUTPUT struct output shown = { 0 };

	demangle_signature(name, &shown);

	const char *text = output_string(&shown);
	AUTO_FREE char *match = strndup(text, strcspn(text, is_mangled(name) ? "@" : "@."));

	TRY_ALLOCATE(match);
	TRY(vector_push(&folding->members, (struct folding_member){ name, match, binding,
								    strchr(name, '@') != NULL }));
	match = NULL;
	return NULL;
}

static int member_compare(const void *left, const void *right)
{
	const struct folding_member *a = left, *b = right;
	int order = strcmp(a->match, b->match);

	return order ? order : strcmp(a->name, b->name);
}

struct error *folding_gather(struct folding *folding, const struct elf_symbols *symbols,
			     const struct symbol *symbol)
{
	struct elf_symbol other;
	size_t count = 0;

	ranges_each_at(range, &symbols->ranges, symbol->start) {
		const char *name = elf_symbols_get(symbols, range, &other);

		if (name && other.type == STT_FUNC && other.address == symbol->start &&
		    other.size == symbol->size)
			TRY(member_add(folding, name, other.binding));
	}
	vector_sort(&folding->members, member_compare);
	vector_each(member, &folding->members) {
		struct folding_member *last = count ? &folding->members.items[count - 1] : NULL;

		if (last && text_equal(last->match, member->match)) {
			/* A debug file may list as local what the binary exports. */
			if (last->binding == STB_LOCAL)
				last->binding = member->binding;
			last->is_versioned |= member->is_versioned;
			free(member->match);
		} else {
			folding->members.items[count++] = *member;
		}
	}
	folding->members.count = count;
	return NULL;
}

/* gold, lld and mold can fold, and each signs its output. GNU ld does neither. */
static bool linker_can_fold(struct elf *elf)
{
	struct cursor comments = elf_cursor(elf_section(elf, ".comment"));

	while (cursor_left(&comments) > 0) {
		const char *comment = cursor_text(&comments);

		if (text_after(comment, "Linker: ") || text_after(comment, "mold "))
			return true;
	}
	return elf_section(elf, ".note.gnu.gold-version") != NULL;
}

/* C libraries give aliases names that are weak, versioned, or reserved to the implementation. */
static bool is_usual_alias(const struct folding_member *member)
{
	const char *name = member->name;

	return !is_mangled(name) &&
	       (member->binding == STB_WEAK || member->is_versioned ||
		(name[0] == '_' && (name[1] == '_' || isupper((uint8_t)name[1]))));
}

/* GCC folds a C function by an alias only if it is static. A library's hidden alias is local too.
 */
static bool compiler_can_fold(const struct folding_member *a, const struct folding_member *b)
{
	if (a->binding == STB_LOCAL && b->binding == STB_LOCAL)
		return true;
	return (a->binding == STB_LOCAL || b->binding == STB_LOCAL) &&
	       !strstr(a->match, b->match) && !strstr(b->match, a->match);
}

size_t folding_judge(struct folding *folding, struct elf *elf)
{
	bool is_linker_able = linker_can_fold(elf);
	bool has_alias = false; /* then its other names are likely to be aliases too */
	size_t count = 0;

	vector_each(member, &folding->members)
		has_alias |= is_usual_alias(member);
	vector_each(member, &folding->members) {
		vector_each(other, &folding->members) {
			if (member->is_function || is_usual_alias(member))
				break;
			member->is_function =
				other != member && !is_usual_alias(other) &&
				(is_linker_able ||
				 (!has_alias && compiler_can_fold(member, other)) ||
				 (is_mangled(member->name) && is_mangled(other->name)));
		}
		count += member->is_function;
	}
	return count;
}

size_t folding_confirm(struct folding *folding, const struct definitions *definitions,
		       bool is_complete)
{
	size_t count = 0;

	vector_each(member, &folding->members) {
		if (is_mangled(member->name) || definitions_have(definitions, member->name))
			member->is_function = true;
		else if (is_complete)
			member->is_function = false;
		count += member->is_function;
	}
	return count;
}

void folding_free(struct folding *folding)
{
	vector_each(member, &folding->members)
		free(member->match);
	vector_free(&folding->members);
}
