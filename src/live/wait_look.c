#include "live/wait_look.h"

#include "wire/arch.h"
#include "wire/wait_records.h"

/* On both architectures, the bit of the program counter follows that of the stack pointer. */
#define SP_AND_PC (UINT64_C(3) << (ARCH_HOST == ARCH_X86_64 ? 7 : 31))

struct recorded_event wait_look_event(const struct recorded_event *off_cpu)
{
	struct recorded_event event = *off_cpu;

	event.attr.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	event.attr.sample_regs_user = SP_AND_PC;
	return event;
}

enum wait_kind wait_look_take(struct wait_looker *looker, const struct blocked_call *call,
			      uint64_t time, struct output *records)
{
	struct wait_look look = { 0 };
	const uint64_t registers[] = { call->sp, call->pc };
	size_t size = blocked_memory_read(call, call->sp, looker->stack, sizeof(looker->stack));
	struct sample sample = {
		.sample_id = { call->pid, call->tid, time },
		.misc = PERF_RECORD_MISC_USER,
		.ip = call->pc,
		.raw = { (const uint8_t *)&look, sizeof(look) },
		.user_registers = { call->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 :
						      PERF_SAMPLE_REGS_ABI_64,
				    SP_AND_PC, registers },
		.stack = { looker->stack, size - size % sizeof(uint64_t) },
	};

	looker->chain.size = 0;
	if (looker->work)
		looker->work->read(looker->work, &looker->work_state, &sample, &looker->chain);
	look.stack_read_at = plan_now(looker->plan);
	look.facts = blocked_call_facts(call);
	bool has_chain = looker->chain.size && !looker->chain.failure;
	sample.misc |= has_chain ? SOURCE_MISC_PROMPT : 0;
	if (sample_encode(&sample, &looker->event->attr, records) && has_chain)
		output_bytes(records, looker->chain.data, looker->chain.size);
	return (enum wait_kind)look.facts.kind;
}

void wait_looker_free(struct wait_looker *looker)
{
	if (looker->work_state)
		looker->work->free_state(looker->work_state);
	output_free(&looker->chain);
}
