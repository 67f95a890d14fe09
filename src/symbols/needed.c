#include "symbols/needed.h"

#include "base/text.h"
#include "symbols/private.h"

struct dynamic {
	struct elf *elf;
	struct cursor entries;
	struct elf_section *strings;
	uint64_t tag, value;
};

static struct dynamic dynamic_of(const struct object *object)
{
	struct elf *elf = object->binary ? binary_elf(object->binary) : NULL;
	struct elf_section *section = elf_section_of_type(elf, SHT_DYNAMIC);

	return (struct dynamic){ .elf = elf,
				 .entries = elf_cursor(section),
				 .strings = section ? elf_section_at(elf, section->link) : NULL };
}

static bool dynamic_next(struct dynamic *dynamic)
{
	if (!dynamic->elf || !dynamic->strings)
		return false;
	dynamic->tag = elf_word(dynamic->elf, &dynamic->entries);
	dynamic->value = elf_word(dynamic->elf, &dynamic->entries);
	return dynamic->tag != DT_NULL && !dynamic->entries.failed;
}

static const char *dynamic_name(const struct dynamic *dynamic)
{
	const char *name = section_text(elf_reader(dynamic->strings), dynamic->value);

	return name ? text_base_name(name) : "";
}

struct error *object_add_needed(struct object *object, struct interner *names)
{
	LOCKED(object);
	uint32_t id;

	for (struct dynamic dynamic = dynamic_of(object); dynamic_next(&dynamic);) {
		if (dynamic.tag == DT_NEEDED)
			TRY(interner_add_text(names, dynamic_name(&dynamic), &id));
	}
	return NULL;
}

static bool is_among(const struct interner *names, const char *name)
{
	return interner_find(names, name, strlen(name)) != NO_ID;
}

bool object_is_needed(struct object *object, const struct interner *names)
{
	LOCKED(object);
	struct dynamic dynamic = dynamic_of(object);

	/* Older linkers set no DF_1_PIE, but only a program has DT_DEBUG. */
	while (dynamic_next(&dynamic)) {
		if (dynamic.tag == DT_DEBUG ||
		    (dynamic.tag == DT_FLAGS_1 && (dynamic.value & DF_1_PIE)) ||
		    (dynamic.tag == DT_SONAME && is_among(names, dynamic_name(&dynamic))))
			return true;
	}
	return (dynamic.elf && dynamic.elf->type == ET_EXEC) || is_among(names, object->info.name);
}
