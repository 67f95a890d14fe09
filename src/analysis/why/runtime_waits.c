/* A runtime builds every wait on a condition variable, so only its frames tell what one is for. */
#include "analysis/why/parts.h"
#include "base/text.h"

/* By the start of the name, which covers lockInterruptibly() and the like. */
static const struct {
	const char *prefix;
	enum wait_kind kind;
} functions[] = {
	{ "ObjectMonitor::enter", WAIT_LOCK },
	{ "java.util.concurrent.locks.ReentrantLock.lock", WAIT_LOCK },
	{ "java.util.concurrent.locks.ReentrantReadWriteLock$ReadLock.lock", WAIT_LOCK },
	{ "java.util.concurrent.locks.ReentrantReadWriteLock$WriteLock.lock", WAIT_LOCK },
	{ "java.lang.Thread.sleep", WAIT_SLEEP },
	{ "java.lang.Thread.join", WAIT_CHILD },
};

static enum wait_kind condition_kind(const struct named_stacks *stacks)
{
	for (size_t frame = 0; frame <= stacks->site; frame++) {
		for (size_t i = 0; i < COUNT_OF(functions); i++) {
			if (text_after(named_stacks_name(stacks, frame), functions[i].prefix))
				return functions[i].kind;
		}
	}
	return WAIT_CONDITION;
}

struct error *why_find_runtime_waits(struct why *why)
{
	vector_each(row, &why->tally.rows) {
		if (row->key.kind != ROW_BLOCKED)
			continue;
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		if (named_stacks_at_gil(&why->stacks))
			TRY(tally_blame_gil(&why->tally, row));
		else if (row->key.wait_kind == WAIT_CONDITION)
			row->key.wait_kind = condition_kind(&why->stacks);
	}
	return NULL;
}
