/* x86-64, and the i386 code that it also runs. */
#include <elf.h>

#include "unwind/arch.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };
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

static const uint8_t sampled_32[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP };
static const uint8_t saved_on_signal_32[] = { EDI, ESI, EBP,  ESP,  EBX, EDX,
					      ECX, EAX, NONE, NONE, EIP };
/* mov $SYS_rt_sigreturn, %eax; int $0x80. */
static const uint8_t signal_return_32[] = { 0xb8, 0xad, 0, 0, 0, 0xcd, 0x80 };
/* Without SA_SIGINFO: pop %eax; mov $SYS_sigreturn, %eax; int $0x80 */
static const uint8_t old_signal_return_32[] = { 0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80 };

static const uint8_t move_rsp_to_rbp[] = { 0x48, 0x89, 0xe5 }; /* i386's lacks the first byte */
static const uint8_t endbr[] = { 0xf3, 0x0f, 0x1e }; /* and one more byte, for the word size */
static const uint8_t clear_fp[] = { 0x31, 0xed }; /* xor %ebp, %ebp */

/* Whether the push at `push` is followed by the move, which then ends at *made. */
static bool prologue_at(struct bytes code, struct bytes move, size_t push, size_t slack,
			size_t *made)
{
	const uint8_t *found =
		memmem(code.data + push + 1, MIN(code.size - push - 1, slack + move.size),
		       move.data, move.size);

	*made = found ? (size_t)(found - code.data) + move.size : 0;
	return code.data[push] == PUSH_RBP && found;
}

static enum frame_state frame_state(struct bytes code, size_t at, struct bytes move)
{
	bool marked = code.size > sizeof(endbr) && memcmp(code.data, endbr, sizeof(endbr)) == 0;
	size_t first = marked ? sizeof(endbr) + 1 : 0, made;

	if (at <= first || (at < code.size && code.data[at] == RET))
		return FRAME_NOT_BEGUN;
	/* Deep in a function, a push and a move that are apart are likely to be unrelated. */
	for (size_t push = first; push < MIN(at, code.size); push++) {
		if (prologue_at(code, move, push, push < MAX_BEFORE_MOVE ? MAX_BEFORE_MOVE : 0,
				&made))
			return at < made ? FRAME_HALF_MADE : FRAME_MADE;
	}
	return FRAME_ABSENT;
}

static enum frame_state frame_state_64(struct bytes code, size_t at)
{
	return frame_state(code, at, (struct bytes){ move_rsp_to_rbp, sizeof(move_rsp_to_rbp) });
}

static enum frame_state frame_state_32(struct bytes code, size_t at)
{
	return frame_state(code, at,
			   (struct bytes){ move_rsp_to_rbp + 1, sizeof(move_rsp_to_rbp) - 1 });
}

/* mov $59, %eax; syscall */
static const uint8_t exec_call[] = { 0xb8, 0x3b, 0, 0, 0, 0x0f, 0x05 };

const struct unwind_arch unwind_arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.compat = &unwind_arch_i386,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.link = NO_REGISTER,
	.sampled_registers = { sampled, sizeof(sampled) },
	/* Past the head of the ucontext_t that the stack begins with. */
	.signal_returns = { { { signal_return, sizeof(signal_return) }, 40 } },
	.signal_registers = { saved_on_signal, sizeof(saved_on_signal) },
	.clear_fp = { clear_fp, sizeof(clear_fp) },
	.exec_call = { exec_call, sizeof(exec_call) },
	.decode = x86_64_decode,
	.frame_state = frame_state_64,
};

const struct unwind_arch unwind_arch_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.sp = ESP,
	.fp = EBP,
	.pc = EIP,
	.link = NO_REGISTER,
	.sampled_registers = { sampled_32, sizeof(sampled_32) },
	.signal_returns = {
		/* Past the arguments, siginfo_t, the head of ucontext_t, and the segment registers. */
		{ { signal_return_32, sizeof(signal_return_32) }, 12 + 128 + 20 + 16 },
		{ { old_signal_return_32, sizeof(old_signal_return_32) }, 4 + 16 },
	},
	.signal_registers = { saved_on_signal_32, sizeof(saved_on_signal_32) },
	.clear_fp = { clear_fp, sizeof(clear_fp) },
	.decode = i386_decode,
	.frame_state = frame_state_32,
};
