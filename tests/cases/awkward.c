/*
 * Frames that a simple unwinder gets wrong. Equal time is spent below each of main;realigned,
 * main;never_returns;last_words, a thread's in_thread, a context's in_coroutine, and (on x86-64)
 * main;frame_in_rbx;clobber.
 */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

#include "spin.h"

#define WORK (40 * MILLION)

FRAME void leaf(void)
{
	spin(WORK);
}

/* gcc finds such a frame through an expression. */
FRAME void realigned(int bytes)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *room = alloca(bytes);

	aligned[0] = room[0] = 0;
	leaf();
	room[0] = aligned[0];
}

FRAME __attribute__((noreturn)) void last_words(void)
{
	leaf();
	exit(0);
}

/* Its return address is the first byte of whatever comes next. */
FRAME void never_returns(void)
{
	last_words();
}

FRAME void *in_thread(void *unused)
{
	leaf();
	NO_TAIL_CALL();
	return unused;
}

/* It returns to the first byte of a function that never called it. */
FRAME void in_coroutine(void)
{
	leaf();
	NO_TAIL_CALL();
}

static void coroutine_run(void)
{
	static char stack[1 << 16];
	ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, in_coroutine, 0);
	swapcontext(&here, &there);
}

#ifdef __x86_64__
FRAME void clobber(void)
{
	__asm__ volatile("xor %%ebx, %%ebx" ::: "rbx");
	leaf();
	NO_TAIL_CALL();
}

/* As in the loader's lazy binding: the frame is found through a register that its callee saves. */
void frame_in_rbx(void);
__asm__(".pushsection .text; .type frame_in_rbx, @function; frame_in_rbx: .cfi_startproc;"
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16;"
	"mov %rsp, %rbx; .cfi_def_cfa_register %rbx; and $-256, %rsp; call clobber;"
	"mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8; ret;"
	".cfi_endproc; .size frame_in_rbx, . - frame_in_rbx; .popsection");
#endif

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, argv);
	pthread_join(thread, NULL);
	realigned(argc);
	coroutine_run();
#ifdef __x86_64__
	frame_in_rbx();
#endif
	never_returns();
}
