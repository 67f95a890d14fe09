#include <elf.h>

#include "base/cursor.h"
#include "unwind/arch.h"

enum { FP = 29, LR, SP, PC, INSTRUCTION_SIZE = 4 };

/* Samples, signal frames and DWARF all number the registers alike. */
static const uint8_t in_order[] = {
	0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC,
};
/* mov x8, #SYS_rt_sigreturn; svc #0. The vDSO has no unwind rules for it. */
static const uint8_t signal_return[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
static const uint8_t clear_fp[] = { 0x1d, 0x00, 0x80, 0xd2 }; /* mov x29, #0 */
/* The sizes of user space that a kernel can be built for. */
static const uint8_t address_bits[] = { 48, 47, 42, 39 };

static enum frame_state frame_state(struct bytes code, size_t at)
{
	struct cursor cursor = cursor_over(code.data, code.size);
	enum frame_state state = at == 0 ? FRAME_NOT_BEGUN : FRAME_ABSENT;

	for (size_t offset = 0; offset <= at && !cursor.failed; offset += INSTRUCTION_SIZE) {
		uint32_t instruction = cursor_u32(&cursor);

		if (offset == at && (instruction & 0xfffff01f) == 0xd65f0000) /* ret */
			return FRAME_NOT_BEGUN;
		if (offset < at && (instruction & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
			state = FRAME_MADE;
	}
	return state;
}

/* mov x8, #221; svc #0 */
static const uint8_t exec_call[] = { 0xa8, 0x1b, 0x80, 0xd2, 0x01, 0, 0, 0xd4 };

const struct unwind_arch unwind_arch_arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.sp = SP,
	.fp = FP,
	.pc = PC,
	.link = LR,
	.sampled_registers = { in_order, sizeof(in_order) },
	/* Past siginfo_t, the head of ucontext_t, and the fault address. */
	.signal_returns = { { { signal_return, sizeof(signal_return) }, 128 + 176 + 8 } },
	.signal_registers = { in_order, sizeof(in_order) },
	.clear_fp = { clear_fp, sizeof(clear_fp) },
	.exec_call = { exec_call, sizeof(exec_call) },
	.address_bits = { address_bits, sizeof(address_bits) },
	.decode = arm64_decode,
	.frame_state = frame_state,
};
