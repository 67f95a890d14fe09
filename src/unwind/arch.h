/* All that the unwinder knows about an architecture. Each has a file that fills in one of these. */
#pragma once

#include "unwind/instruction.h"
#include "wire/arch.h"
#include "wire/sample.h"

/* DWARF's numbers for the general registers, and one more for arm64's program counter. */
#define REGISTER_COUNT 33
#define NO_REGISTER 0xff
#define WORD_SIZE 8

struct registers {
	uint64_t values[REGISTER_COUNT];
	uint64_t known; /* a bit for each */
};

/* As many bytes before a return address as any call instruction takes. */
#define CALL_SITE_SIZE 8

/* How far a function with no unwind tables has come with its frame record, judging by its code. */
enum frame_state {
	FRAME_ABSENT, /* nothing sets one up on the way here */
	FRAME_NOT_BEGUN, /* the stack is as the call left it, as at the first or last instruction */
	FRAME_HALF_MADE, /* the record is on top of the stack, but the frame pointer is the caller's
			  */
	FRAME_MADE,
};

struct unwind_arch {
	uint16_t elf_machine;
	uint8_t sp, fp, pc;
	uint8_t link; /* where a call leaves the return address; NO_REGISTER if it is pushed */
	/* The DWARF number of each bit in a sample's register mask. */
	struct bytes sampled_registers;

	/* The code that a signal handler returns to, and what the kernel saved above its stack. */
	struct bytes signal_return;
	uint32_t signal_context_offset;
	struct bytes signal_registers;

	/* The widths that an address may have under a signature, widest first; none if never
	 * signed. */
	struct bytes address_bits;

	struct instruction (*decode)(struct cursor *code);
	/* `code` starts at the function's entry, and holds the instruction at `at` if it can. */
	enum frame_state (*frame_state)(struct bytes code, size_t at);
};

extern const struct unwind_arch unwind_arch_x86_64, unwind_arch_arm64;

/* NULL if its stacks cannot be unwound. */
const struct unwind_arch *unwind_arch_of(enum arch arch);

/* The call that ends where the CALL_SITE_SIZE bytes do, or EFFECT_NONE. */
struct instruction call_before(const struct unwind_arch *arch, const uint8_t *code);

/* Gives false if the sample has no 64-bit program counter and stack pointer. */
bool registers_load(struct registers *registers, const struct unwind_arch *arch,
		    const struct sample_registers *sampled);

static inline bool register_known(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline void register_forget(struct registers *registers, unsigned number)
{
	registers->known &= ~(UINT64_C(1) << number);
}
