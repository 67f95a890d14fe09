#include <elf.h>

#include "unwind/arch.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { PUSH_RBP = 0x55, RET = 0xc3, NONE = NO_REGISTER };

/* A compiler may schedule other work between the push and the move. */
enum { MAX_BEFORE_MOVE = 32 };

static const uint8_t sampled[] = {
	RAX,  RBX,  RCX,  RDX,	RSI, RDI, RBP, RSP, RIP, NONE, NONE, NONE,
	NONE, NONE, NONE, NONE, R8,  R9,  R10, R11, R12, R13,  R14,  R15,
};
static const uint8_t saved_on_signal[] = {
	R8, R9, R10, R11, R12, R13, R14, R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP,
};
/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint8_t signal_return[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };
static const uint8_t move_rsp_to_rbp[] = { 0x48, 0x89, 0xe5 };
static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };

/* Whether the push at `push` is followed by the move, which then ends at *made. */
static bool prologue_at(struct bytes code, size_t push, size_t slack, size_t *made)
{
	const uint8_t *move = memmem(code.data + push + 1,
				     MIN(code.size - push - 1, slack + sizeof(move_rsp_to_rbp)),
				     move_rsp_to_rbp, sizeof(move_rsp_to_rbp));

	*made = move ? (size_t)(move - code.data) + sizeof(move_rsp_to_rbp) : 0;
	return code.data[push] == PUSH_RBP && move;
}

static enum frame_state frame_state(struct bytes code, size_t at)
{
	bool marked =
		code.size >= sizeof(endbr64) && memcmp(code.data, endbr64, sizeof(endbr64)) == 0;
	size_t first = marked ? sizeof(endbr64) : 0, made;

	if (at <= first || (at < code.size && code.data[at] == RET))
		return FRAME_NOT_BEGUN;
	/* Past the first instruction, only the two side by side are unlikely to be chance. */
	for (size_t push = first; push < MIN(at, code.size); push++) {
		if (prologue_at(code, push, push < MAX_BEFORE_MOVE ? MAX_BEFORE_MOVE : 0, &made))
			return at < made ? FRAME_HALF_MADE : FRAME_MADE;
	}
	return FRAME_ABSENT;
}

const struct unwind_arch unwind_arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.link = NO_REGISTER,
	.sampled_registers = { sampled, sizeof(sampled) },
	.signal_return = { signal_return, sizeof(signal_return) },
	.signal_context_offset = 40, /* uc_mcontext, in the ucontext_t that the stack begins with */
	.signal_registers = { saved_on_signal, sizeof(saved_on_signal) },
	.decode = x86_64_decode,
	.frame_state = frame_state,
};
