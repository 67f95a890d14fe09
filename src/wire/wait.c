#include "wire/wait.h"

#include <linux/futex.h>
#include <string.h>

#include "wire/arch.h"
#include "wire/sample.h"

bool wait_facts_decode(struct bytes raw, struct wait_facts *facts)
{
	static const size_t flags[] = { offsetof(struct wait_facts, is_unfinished),
					offsetof(struct wait_facts, is_continued),
					offsetof(struct wait_facts, is_preempted) };
	uint8_t bytes[sizeof(*facts)];

	if (raw.size < sizeof(bytes))
		return false;
	memcpy(bytes, raw.data, sizeof(bytes));
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		bytes[flags[i]] = bytes[flags[i]] != 0;
	memcpy(facts, bytes, sizeof(bytes));
	if (facts->kind >= WAIT_KIND_COUNT)
		facts->kind = WAIT_OTHER;
	facts->count = MAX(facts->count, 1u);
	return facts->magic == WAIT_FACTS_MAGIC;
}

const char *wait_kind_name(enum wait_kind kind)
{
	static const char *const names[WAIT_KIND_COUNT] = {
		[WAIT_UNKNOWN] = "unknown",
		[WAIT_LOCK] = "lock",
		[WAIT_CONDITION] = "condition",
		[WAIT_SLEEP] = "sleep",
		[WAIT_DISK] = "disk",
		[WAIT_NETWORK] = "network",
		[WAIT_PIPE] = "pipe",
		[WAIT_CHILD] = "child",
		[WAIT_PAGE_FAULT] = "page fault",
		[WAIT_OTHER] = "other",
		[WAIT_CPU] = "cpu",
	};

	return names[kind];
}

void wait_arguments_take(const struct sample *sample, uint64_t arguments[static 3])
{
	/* DI, SI and DX; or x0, x1 and x2. */
	static const uint8_t bits[][3] = {
		[ARCH_X86_64] = { 5, 4, 3 }, [ARCH_ARM64] = { 0, 1, 2 }
	};
	const struct sample_registers *registers = &sample->user_registers;

	for (unsigned i = 0; i < 3; i++) {
		uint64_t bit = UINT64_C(1) << bits[ARCH_HOST][i];
		bool has_it = registers->abi == PERF_SAMPLE_REGS_ABI_64 && registers->mask & bit;

		arguments[i] = has_it ? registers->values[__builtin_popcountll(registers->mask &
									       (bit - 1))] :
					0;
	}
}

/*
 * The kernel does not know what a futex is for, but the value that a waiter expects tells. Locks in
 * glibc, Rust and Go have 2 for "held, with waiters", and glibc's read-write locks also 3. musl's
 * and robust ones have the top bit. A thread that is joined has its tid, in a futex that is shared.
 */
struct wait_facts wait_facts_of_futex(const uint64_t arguments[static 3])
{
	enum { LOCK_PI2 = 13, MAX_TID = 1 << 22 };
	uint32_t operation = (uint32_t)arguments[1] & (uint32_t)FUTEX_CMD_MASK;
	uint32_t value = (uint32_t)arguments[2];
	struct wait_facts facts = { .kind = WAIT_CONDITION, .address = arguments[0] };

	if (operation == FUTEX_LOCK_PI || operation == LOCK_PI2 || value == 2 ||
	    (value == 3 && operation == FUTEX_WAIT_BITSET) ||
	    (value & FUTEX_WAITERS && value != UINT32_MAX && value != FUTEX_WAITERS))
		facts.kind = WAIT_LOCK;
	else if (!(arguments[1] & FUTEX_PRIVATE_FLAG) && value > 3 && value <= MAX_TID)
		facts.kind = WAIT_CHILD;
	return facts;
}
