/* A library function that spins where no unwinder can find its caller. */
__asm__(".globl lose_the_way\n"
	".type lose_the_way, @function\n"
	"lose_the_way:\n"
	".cfi_startproc\n"
	"	mov %rsp, %rsi\n"
	"	and $-256, %rsp\n" /* The unwind table does not know of this. */
	"	push $1\n"
	"1:	dec %edi\n"
	"	jg 1b\n"
	"	xchg %rsi, %rsp\n"
	"	ret\n"
	".cfi_endproc\n"
	".size lose_the_way, . - lose_the_way\n");
