#include "session/reasons.h"

static const char *const stack_ends[STACK_END_COUNT] = {
	[STACK_WHOLE] = "whole",
	[STACK_CUT_COPY] = "stack copy ran out",
	[STACK_CUT_TOO_LATE] = "thread ran on before it was read",
	[STACK_CUT_FORBIDDEN] = "memory may not be read",
	[STACK_CUT_NO_RULE] = "no unwind rule",
	[STACK_CUT_NO_BINARY] = "binary not found",
	[STACK_CUT_BAD_FRAME] = "caller not in any code",
	[STACK_CUT_DEPTH] = "too many frames",
	[STACK_CUT_OVERLOAD] = "recorder overloaded",
	[STACK_CUT_NO_REGISTERS] = "no user registers",
	[STACK_CUT_NOT_SAMPLED] = "stack unknown",
	[STACK_CUT_NO_FRAME_POINTER] = "no frame pointer",
	[STACK_CUT_LANDING] = "exception is landing",
	[STACK_CUT_SKID] = "stack taken after a precise sample",
};

static const char *const unresolved_reasons[NAME_GAP_COUNT] = {
	[NAME_NO_MAPPING] = "not in any mapping",
	[NAME_NO_FILE] = "file not found",
	[NAME_FILE_CHANGED] = "file has changed",
	[NAME_FILE_DAMAGED] = "file is damaged",
	[NAME_NO_SYMBOL] = "no symbol",
	[NAME_NO_JIT_MAP] = "no JIT map",
	[NAME_JIT_SNAPSHOT] = "JIT map of another moment",
	[NAME_AMBIGUOUS] = "ambiguous JIT map",
	[NAME_KERNEL_HIDDEN] = "kernel addresses hidden",
};

const char *stack_end_name(enum stack_end end)
{
	return stack_ends[end];
}

const char *unresolved_reason_name(enum unresolved_reason reason)
{
	return unresolved_reasons[reason] ? unresolved_reasons[reason] : "no name";
}
