#include "wire/wait.h"

#include <string.h>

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
