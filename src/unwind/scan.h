/* The two ways to learn a frame's layout by following its code. */
#pragma once

#include "unwind/code.h"
#include "unwind/rule.h"

enum scan_result {
	SCAN_TELLS, /* the rule has its offsets, and `is_scanned` */
	SCAN_LOSES_SP, /* the code sets the stack pointer from another register */
	/* It returns without moving sp: it has no frame, or ran past a call that never returns. */
	SCAN_MAYBE_FRAMELESS,
	SCAN_NO_WAY,
};

/* From the instruction on to a return. */
enum scan_result epilogue_scan(const struct code_site *site, struct unwind_rule *rule);
/* From the function's entry to the instruction, for functions that never return. x86 only. */
bool prologue_scan(const struct code_site *site, struct unwind_rule *rule);

/* The instructions that a scan has passed, which also bounds its work. Starts as all zeros. */
#define VISITS_MAX 4096

struct visits {
	uint32_t slots[2 * VISITS_MAX]; /* a hash set of offsets, each plus 1 */
	unsigned count;
};

/* Gives false if the offset was there, or the set is full. */
static inline bool visits_add(struct visits *visits, size_t at)
{
	size_t slot = at * 5 % COUNT_OF(visits->slots);

	while (visits->slots[slot] && visits->slots[slot] != at + 1)
		slot = (slot + 1) % COUNT_OF(visits->slots);
	if (visits->slots[slot] || visits->count == VISITS_MAX)
		return false;
	visits->slots[slot] = (uint32_t)at + 1;
	visits->count++;
	return true;
}
