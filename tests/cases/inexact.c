/*
 * x86-64 assembly whose unwind rules cannot be followed from a copy of the stack. The argument
 * names the function that main calls, in which all the time is spent.
 */
#include <stdlib.h>
#include <string.h>

#include "spin.h"

FRAME int bystander(int value)
{
	return value + 1;
}

#define FUNCTION(name, before, after)                                                    \
	void name(unsigned long rounds);                                                 \
	__asm__(".pushsection .text; .type " #name ", @function; " #name ": " before ";" \
		"1: dec %rdi; jnz 1b;" after "; .size " #name ", . - " #name "; .popsection")

/* These three push a word that their rules do not know of, and so take for the return address. */
#define PUSHES(name, word) \
	FUNCTION(name, ".cfi_startproc;" word "; push %rax", "pop %rax; ret; .cfi_endproc")

PUSHES(pushes_zero, "xor %eax, %eax");
PUSHES(pushes_function, "lea bystander(%rip), %rax");
PUSHES(pushes_label, "lea bystander+3(%rip), %rax");

/* The same, in code that does not tell the size of its frame either. */
FUNCTION(pushes_unaligned,
	 ".cfi_startproc; mov %rsp, %rdx; and $-256, %rsp; lea bystander(%rip), %rax; push %rax",
	 "mov %rdx, %rsp; ret; .cfi_endproc");

/* It has no rules, and keeps its caller's stack pointer in a register of its own choice. */
FUNCTION(hides_stack,
	 "push %rbp; xor %ebp, %ebp; mov %rsp, %rdx; sub $256, %rsp; and $-256, %rsp;"
	 "movq $0, (%rsp)",
	 "mov %rdx, %rsp; pop %rbp; ret");

/* As OpenSSL's SHA-512 does, it keeps that pointer below the stack: CFA = *(rsp - 8) + 8. */
FUNCTION(reads_below,
	 ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax; sub $256, %rsp;"
	 "and $-256, %rsp; mov %rax, -8(%rsp); .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8;"
	 "xor %eax, %eax",
	 "mov -8(%rsp), %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc");

FRAME __attribute__((noreturn, used)) void stack_top(unsigned long rounds)
{
	spin(rounds / 2);
	exit(0);
}

/* As a coroutine library does, it starts a stack with no frame pointer and no return address. */
static void on_own_stack(unsigned long rounds)
{
	__asm__ volatile("and $-16, %%rsp; xor %%ebp, %%ebp; push $0; jmp stack_top" ::"D"(rounds));
}

#define CALL_IF_NAMED(name)              \
	if (strcmp(argv[1], #name) == 0) \
	name(1000 * MILLION)

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	CALL_IF_NAMED(pushes_zero);
	CALL_IF_NAMED(pushes_function);
	CALL_IF_NAMED(pushes_label);
	CALL_IF_NAMED(pushes_unaligned);
	CALL_IF_NAMED(hides_stack);
	CALL_IF_NAMED(reads_below);
	CALL_IF_NAMED(on_own_stack);
	return 0;
}
