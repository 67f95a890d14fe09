/*
 * How a call chain that tacho has unwound is stored, within what every reader of perf.data accepts.
 *
 * As in the kernel's chains, the address after a context marker is that of an instruction, and the
 * others are return addresses; so a frame that a signal interrupted follows a PERF_CONTEXT_USER of
 * its own. A chain that was cut for reason N ends in N + 1 such markers. The kernel never writes
 * two in a row, and readers pass over them. The reasons' numbers are part of the file format.
 * Outer return addresses may follow the markers of STACK_CUT_NO_FRAME_POINTER.
 */
#pragma once

#include "wire/attr.h"

enum stack_end {
	STACK_WHOLE = 0, /* or a chain that the kernel walked, and that has not been checked */
	STACK_CUT_COPY = 1, /* the copy of the stack ran out */
	STACK_CUT_NO_RULE = 2, /* no unwind rule, and no frame pointer that can be trusted */
	STACK_CUT_NO_BINARY = 3, /* the binary that holds the rules is missing or has changed */
	STACK_CUT_BAD_FRAME = 4, /* the next return address is not in any code */
	STACK_CUT_DEPTH = 5, /* the limit on the number of frames */
	STACK_CUT_OVERLOAD = 6, /* the recorder shortened the copy to keep up */
	STACK_CUT_NO_REGISTERS = 7, /* no user state was sampled, or it is not of a known ABI */
	STACK_CUT_NOT_SAMPLED = 8, /* a wait whose length is known, but not where it was */
	STACK_CUT_NO_FRAME_POINTER = 9, /* the kernel's walk met code that keeps none */
	STACK_CUT_SKID = 10, /* a precise ip, and a stack from a later moment that is not its own */
	STACK_CUT_TOO_LATE =
		11, /* the copy ran out, and the thread ran on before the rest was read */
	STACK_CUT_FORBIDDEN = 12, /* the copy ran out, and this user may not read the rest */
	STACK_CUT_LANDING = 13, /* an exception that is landing has overwritten the callers */
	STACK_END_COUNT,
};

/*
 * The most frames in an unwound stack, which keeps its record under 64 KiB. It is also the
 * sample_max_stack of a stored attr whose chains were unwound.
 */
#define CHAIN_MAX_FRAMES 6000
/* The same for a walk of user space alone, which leaves room for the kernel's frames. */
#define CHAIN_MAX_USER_FRAMES (CHAIN_MAX_FRAMES - 128)

/* The ip, and the only frame, of a sample that stands for CPU time which was not sampled. */
#define IP_UNSAMPLED UINT64_C(0x756e73616d706c64) /* "unsampld": no machine has such an address */
#define UNSAMPLED_NAME "[unsampled]"
/* The same for a wait that ended before its stack could be read. */
#define IP_UNCAUGHT UINT64_C(0x756e636175676874) /* "uncaught" */
#define UNCAUGHT_NAME "[too short to catch]"
/* The ip of time spent waiting for a CPU. The thread's frames follow it, if they are known. */
#define IP_RUNNABLE UINT64_C(0x72756e6e61626c65) /* "runnable" */
#define RUNNABLE_NAME "[waiting for a CPU]"

/* NULL for any other address. */
static inline const char *ip_mark_name(uint64_t ip)
{
	if (ip == IP_UNSAMPLED)
		return UNSAMPLED_NAME;
	if (ip == IP_UNCAUGHT)
		return UNCAUGHT_NAME;
	return ip == IP_RUNNABLE ? RUNNABLE_NAME : NULL;
}

/* Follows this marker in place of the user's frames, until the reader has merged them in. */
#define CHAIN_CONTEXT_DEFERRED ((uint64_t)-640)

/* In the misc of a live sample, never of a stored one: the recorder shortened its stack copy. */
#define SAMPLE_MISC_SHORTENED (1 << 11)
