#include "probe/sdt.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "wire/arch.h"

enum { NOTE_STAPSDT = 3 };

static struct cursor padded_take(struct cursor *notes, uint32_t size)
{
	struct cursor part = cursor_part(notes, size);

	cursor_take(notes, MIN(-(size_t)size % 4, cursor_left(notes)));
	return part;
}

bool sdt_next(struct elf *elf, struct cursor *notes, struct sdt_note *note)
{
	const struct elf_section *base = elf_section(elf, ".stapsdt.base");

	while (cursor_left(notes)) {
		uint32_t owner_size = cursor_u32(notes), size = cursor_u32(notes);
		uint32_t type = cursor_u32(notes);
		struct cursor owner = padded_take(notes, owner_size);
		struct cursor body = padded_take(notes, size);
		uint64_t address = elf_word(elf, &body), linked_base = elf_word(elf, &body);
		uint64_t semaphore = elf_word(elf, &body);
		/* Prelinking moves the sections, and leaves the notes as they were. */
		uint64_t shift = base && linked_base ? base->address - linked_base : 0;

		*note = (struct sdt_note){ .provider = cursor_text(&body) };
		note->name = cursor_text(&body);
		note->arguments = cursor_text(&body);
		if (type == NOTE_STAPSDT && text_equal(cursor_text(&owner), "stapsdt") &&
		    !body.failed && address && elf_offset_of(elf, address + shift, &note->offset) &&
		    (!semaphore || elf_offset_of(elf, semaphore + shift, &note->semaphore)))
			return true;
	}
	return false;
}

static const char *x86_register(const char *name, char buffer[static 8])
{
	static const char *const names[] = { "ax", "bx", "cx", "dx", "si",
					     "di", "bp", "sp", "ip", "flags" };
	char *end;
	unsigned long number = *name == 'r' ? strtoul(name + 1, &end, 10) : 0;

	if (number >= 8 && number <= 15 && (!*end || (strchr("dwb", *end) && !end[1]))) {
		snprintf(buffer, 8, "r%lu", number);
		return buffer;
	}
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *rest = text_after(name, names[i]);
		bool is_low_byte = names[i][1] == 'x' ?
					   *name == *names[i] && text_equal(name + 1, "l") :
					   rest && text_equal(rest, "l");

		if (is_low_byte || text_equal(name + (*name == 'r' || *name == 'e'), names[i]))
			return names[i];
	}
	return NULL;
}

const char *probe_register(const char *name, char buffer[static 8])
{
	const enum arch host = ARCH_HOST;
	uint64_t number;

	if (host == ARCH_X86_64)
		return x86_register(name, buffer);
	if ((*name == 'x' || *name == 'w') && text_to_u64(name + 1, &number) && number <= 30)
		snprintf(buffer, 8, "x%d", (int)number);
	else if (text_equal(name, "sp") || text_equal(name, "pc") || text_equal(name, "lr"))
		snprintf(buffer, 8, "%s", name);
	else
		return NULL;
	return buffer;
}

/* x86: "$5", "%edi", "-8(%rbp)" or "(%rax)". Arm: "5", "x0", "[sp, 8]" or "[x0]". */
static void operand_translate(char *operand, struct sdt_argument *argument)
{
	char *open = strpbrk(operand, "(["), *name = operand, buffer[8];
	const char *distance = "";
	int64_t number = 0;

	if (text_to_i64(operand + (*operand == '$' || *operand == '#'), &number)) {
		snprintf(argument->value, sizeof(argument->value), "\\%" PRId64, number);
		return;
	}
	if (open) {
		char *inside = open + 1;
		bool is_arm = *open == '[';

		*open = inside[strcspn(inside, ")]")] = '\0';
		name = is_arm ? strsep(&inside, ",") : inside;
		distance = !is_arm ? operand : inside ? inside + strspn(inside, " #") : "";
	}
	const char *known = probe_register(name + (*name == '%'), buffer);

	number = 0;
	if (!known || text_equal(known, "ip") || (*distance && !text_to_i64(distance, &number)))
		return;
	if (open)
		snprintf(argument->value, sizeof(argument->value), "%+" PRId64 "(%%%s)", number,
			 known);
	else
		snprintf(argument->value, sizeof(argument->value), "%%%s", known);
}

bool sdt_argument(const struct sdt_note *note, uint64_t number, struct sdt_argument *argument)
{
	const char *start = note->arguments, *end = start;
	char operand[64], *rest;

	for (; number; number--) {
		start = end + strspn(end, " ");
		for (end = start; *end && (*end != ' ' || end[-1] == ',');)
			end++;
	}
	snprintf(operand, sizeof(operand), "%.*s", (int)(end - start), start);
	long size = strtol(operand, &rest, 10);
	bool is_sized = *rest == '@';

	*argument = (struct sdt_argument){ .type = "u64" };
	if (is_sized &&
	    (size < -8 || size > 8 || __builtin_popcountl((unsigned long)labs(size)) != 1))
		return true;
	if (is_sized)
		snprintf(argument->type, sizeof(argument->type), "%c%d", size < 0 ? 's' : 'u',
			 8 * abs((int8_t)size));
	operand_translate(is_sized ? rest + 1 : operand, argument);
	return end > start;
}
