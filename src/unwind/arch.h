/* All that the unwinder knows about an architecture. Each has a file that fills in one of these. */
#pragma once

#include "unwind/instruction.h"
#include "wire/arch.h"
#include "wire/sample.h"

/* DWARF's numbers for the general registers, and one more for arm64's program counter. */
#define REGISTER_COUNT 33
#define NO_REGISTER 0xff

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
	FRAME_HALF_MADE, /* the record is pushed, but the frame pointer is still the caller's */
	FRAME_MADE,
};

/* The code that a signal handler returns to, and how far above sp the kernel saved the registers.
 */
struct signal_return {
	struct bytes code; /* none if the architecture has no second kind */
	int32_t context_offset;
};

#define SIGNAL_RETURN_SIZE 16 /* at most */

struct unwind_arch {
	uint16_t elf_machine;
	uint8_t word_size;
	const struct unwind_arch *compat; /* the 32-bit code that its kernel also runs, or NULL */
	uint8_t sp, fp, pc;
	uint8_t link; /* where a call leaves the return address; NO_REGISTER if it is pushed */
	/* The DWARF number of each bit in a sample's register mask. */
	struct bytes sampled_registers;

	struct signal_return signal_returns[2];
	struct bytes signal_registers; /* a DWARF number, or NO_REGISTER, for each word */

	/* How start-up code clears the frame pointer, as the ABI asks of the outermost frame. */
	struct bytes clear_fp;
	/* How libc makes the system call execve(), up to where that returns. */
	struct bytes exec_call;

	/* The address widths to try when stripping pointer authentication, widest first. */
	struct bytes address_bits;

	struct instruction (*decode)(struct cursor *code);
	/* `code` starts at the function's entry, and holds the instruction at `at` if it can. */
	enum frame_state (*frame_state)(struct bytes code, size_t at);
};

extern const struct unwind_arch unwind_arch_x86_64, unwind_arch_i386, unwind_arch_arm64;

/* NULL if its stacks cannot be unwound. */
const struct unwind_arch *unwind_arch_of(enum arch arch);
/* The same for an ELF header's e_machine. */
const struct unwind_arch *unwind_arch_of_elf(uint16_t elf_machine);

/* The call that ends where the CALL_SITE_SIZE bytes do, or EFFECT_NONE. */
struct instruction call_before(const struct unwind_arch *arch, const uint8_t *code);
/* Whether there is one, which is quicker to tell. */
bool ends_in_call(const struct unwind_arch *arch, const uint8_t *code);

/* The one of `arch` and its compat that a sample's registers belong to; NULL if neither. */
const struct unwind_arch *unwind_arch_for_abi(const struct unwind_arch *arch, uint64_t abi);

/* The bytes that a call pushes. */
static inline int32_t pushed_by_call(const struct unwind_arch *arch)
{
	return arch->link == NO_REGISTER ? arch->word_size : 0;
}

/* Gives false if the sample has no program counter and stack pointer of this architecture. */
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
