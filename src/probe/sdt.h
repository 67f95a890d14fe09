/* USDT probes: the notes in .note.stapsdt, and the operands that hold their arguments. */
#pragma once

#include "base/arena.h"
#include "symbols/elf/elf_file.h"

/* The strings are the file's. */
struct sdt_note {
	const char *provider, *name;
	const char *arguments; /* such as "-4@%edi 8@16(%rsp)" */
	uint64_t offset, semaphore; /* in the file; the semaphore's is 0 if there is none */
};

static inline struct cursor sdt_notes(struct elf *elf)
{
	return elf_cursor(elf_section(elf, ".note.stapsdt"));
}

bool sdt_next(struct elf *elf, struct cursor *notes, struct sdt_note *note);

/* In the kernel's syntax. */
struct sdt_argument {
	char value[64]; /* empty if a probe cannot fetch the operand */
	char type[8];
};

/* `number` counts from 1. False if there are not that many. */
bool sdt_argument(const struct sdt_note *note, uint64_t number, struct sdt_argument *argument);

/* The kernel's name for a register of this machine, or for a part of one; NULL if it is none. */
const char *probe_register(const char *name, char buffer[static 8]);
