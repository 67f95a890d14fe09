/* What is known about the arguments of a thread's call in progress, and where that comes from. */
#pragma once

#include "analysis/syscall/table.h"
#include "analysis/syscall/tracees.h"

/* Gives a place for struct call_texts. */
uint32_t text_keep(struct traced_thread *thread, const void *text, size_t size);

static inline const char *text_at(const struct traced_thread *thread, uint32_t at)
{
	return at && !thread->texts.failure ? thread->texts.data + at - 1 : NULL;
}

/* The texts stay readable until the next is kept. */
static inline void texts_reset(struct traced_thread *thread)
{
	if (thread->texts.size)
		thread->at = (struct call_texts){ 0 };
	thread->texts.size = 0;
}

/* From a sample of syscalls:sys_enter_NAME. */
void texts_take_strings(struct traced_thread *thread, const struct syscall *syscall,
			const struct tracepoint *format, struct bytes raw);
/* From a sample of sock:inet_sock_set_state. */
MUST_CHECK struct error *texts_take_peer(struct traced_thread *thread, enum arch arch,
					 const struct tracepoint *format, struct bytes raw);
/* From a sample of CALL_STACK_EVENT. */
void texts_take_stack(struct traced_thread *thread, struct bytes stack);
/* From a sample of CALL_MEMORY_EVENT. */
MUST_CHECK struct error *texts_take_memory(struct traced_thread *thread, enum arch arch,
					   const struct syscall *syscall, struct cursor copies);
