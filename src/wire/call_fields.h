/* The fields that $call gives a function's probes, by which a return finds its entry. */
#pragma once

/* The stack pointer, which is the same at a call's first and last instruction. */
#define CALL_FIELD_SP "call_sp"
/* The low half of the return address, which tells a tail callee's return from its others. */
#define CALL_FIELD_CALLER "call_caller"
/* Go moves a call to other threads and stacks: the goroutine, and the top of its stack. */
#define CALL_FIELD_GOROUTINE "call_goroutine"
#define CALL_FIELD_STACK_TOP "call_stack_top"
/* Present if a loop leads back to the first instruction, so that one call hits it repeatedly. */
#define CALL_FIELD_LOOPS "call_loops"
