#include "live/call_copier.h"

#include <asm/perf_regs.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/text.h"
#include "session/stage.h"

/* A call's end has no arguments among its fields, but the registers of all pointers are intact. */
#ifdef __x86_64__
static const unsigned argument_registers[] = { PERF_REG_X86_DI,	 PERF_REG_X86_SI, PERF_REG_X86_DX,
					       PERF_REG_X86_R10, PERF_REG_X86_R8, PERF_REG_X86_R9 };
enum { STACK_POINTER = PERF_REG_X86_SP };
#else
static const unsigned argument_registers[] = { 0, 1, 2, 3, 4, 5 };
enum { STACK_POINTER = PERF_REG_ARM64_SP };
#endif

/* Where one tracepoint has the call's number. */
struct call_number {
	uint16_t tracepoint;
	struct tracepoint_field field;
};

struct copy_stage {
	struct stage stage;
	struct item item;
	struct sample sample;
	struct output raw, record;
};

/* Gives how many bytes there were before the first page that cannot be read. */
static size_t memory_read(int32_t tid, uint64_t address, void *into, size_t size)
{
	enum { SMALLEST_PAGE = 4096 };
	size_t first = MIN(size, SMALLEST_PAGE - address % SMALLEST_PAGE);
	struct iovec remote[] = { { (void *)(uintptr_t)address, first },
				  { (void *)(uintptr_t)(address + first), size - first } };
	ssize_t got = process_vm_readv(tid, &(struct iovec){ into, size }, 1, remote, 2, 0);

	return (size_t)MAX(got, 0);
}

/* Gives the size, or -1. `next` is the argument after the pointer. */
static ssize_t pointee_read(int32_t tid, enum pointee pointee, uint64_t address, uint64_t next,
			    char into[PATH_MAX])
{
	enum { USUAL_STRING = 256 };
	socklen_t size = (socklen_t)next;

	for (size_t wanted = USUAL_STRING; pointee == POINTEE_STRING; wanted = PATH_MAX) {
		const char *end = memchr(into, 0, memory_read(tid, address, into, wanted));

		if (end || wanted == PATH_MAX)
			return end ? end - into : -1;
	}
	if (pointee == POINTEE_RETURNED_ADDRESS &&
	    memory_read(tid, next, &size, sizeof(size)) != sizeof(size))
		return -1;
	size = MIN(size, sizeof(struct sockaddr_storage));
	return memory_read(tid, address, into, size) == size ? (ssize_t)size : -1;
}

/* The reading can come after the kernel's work, as in readlink(path, path, size). */
static bool may_be_overwritten(const uint8_t *pointees, const uint64_t *values, uint64_t address,
			       size_t size)
{
	for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
		if (pointees[i] == POINTEE_UNKNOWN && values[i] - address <= size)
			return true;
	}
	return false;
}

static uint64_t register_value(const struct sample_registers *registers, unsigned number)
{
	return registers
		->values[__builtin_popcountll(registers->mask & ((UINT64_C(1) << number) - 1))];
}

static void copies_write(const uint8_t *pointees, const struct sample *sample, struct output *chain)
{
	const struct sample_registers *registers = &sample->user_registers;
	uint64_t values[SYSCALL_ARGUMENTS + 1] = { 0 };
	char bytes[PATH_MAX];

	for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++)
		values[i] = register_value(registers, argument_registers[i]);
	for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
		if (!values[i] || pointees[i] == POINTEE_NONE || pointees[i] == POINTEE_UNKNOWN)
			continue;
		ssize_t size = pointee_read(sample->sample_id.tid, pointees[i], values[i],
					    values[i + 1], bytes);
		if (size < 0 || (pointees[i] == POINTEE_STRING &&
				 may_be_overwritten(pointees, values, values[i], (size_t)size)))
			continue;
		uint64_t depth = values[i + 1] - register_value(registers, STACK_POINTER);
		bool has_place = pointees[i] == POINTEE_RETURNED_ADDRESS && depth < CALL_STACK_SIZE;
		uint16_t places[] = { (uint16_t)i, has_place ? (uint16_t)(depth + 1) : 0 };

		output_u64(chain, values[i]);
		output_bytes(chain, places, sizeof(places));
		output_u32(chain, (uint32_t)size);
		output_bytes(chain, bytes, (size_t)size);
		output_repeat(chain, '\0', -size & 7);
	}
}

static uint64_t sample_copy(struct prompt_work *work, void **state, const struct sample *sample,
			    struct output *chain)
{
	const struct call_copier *copier = CONTAINER_OF(work, struct call_copier, work);
	struct cursor raw = cursor_over(sample->raw.data, sample->raw.size);
	uint16_t tracepoint = cursor_u16(&raw);
	uint64_t number = SYSCALL_LIMIT;

	(void)state;
	vector_each(each, &copier->numbers) {
		if (each->tracepoint == tracepoint)
			number = field_integer(&each->field, sample->raw);
	}
	if (number >= SYSCALL_LIMIT || sample->user_registers.abi != PERF_SAMPLE_REGS_ABI_64)
		return 0;
	output_bytes(chain, &(struct prompt_chain){ NO_ID }, sizeof(struct prompt_chain));
	copies_write(copier->pointees->of[number], sample, chain);
	output_u64(chain, clock_read(copier->clock));
	if (!chain->failure)
		((struct prompt_chain *)chain->data)->length =
			(uint16_t)((chain->size - sizeof(struct prompt_chain)) / sizeof(uint64_t));
	return clock_now();
}

struct prompt_work *call_copier_configure(struct call_copier *copier, struct plan *plan)
{
	struct event_attr *last = NULL;
	bool has_switches = false;

	vector_each(planned, &plan->events) {
		has_switches |= planned->attr.context_switch;
		if (copier->pointees && text_equal(planned->name, CALL_STACK_EVENT)) {
			planned->attr.sample_type |= PERF_SAMPLE_STACK_USER;
			planned->attr.sample_stack_user = CALL_STACK_SIZE;
			planned->attr.exclude_callchain_user = true; /* nothing is unwound */
		}
		if (!copier->pointees || !text_equal(planned->name, CALL_MEMORY_EVENT))
			continue;
		last = &planned->attr;
		last->sample_type |= PERF_SAMPLE_REGS_USER;
		last->sample_regs_user |= UINT64_C(1) << STACK_POINTER;
		for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++)
			last->sample_regs_user |= UINT64_C(1) << argument_registers[i];
	}
	if (!last || plan->overwrites)
		return NULL;
	last->context_switch |= !has_switches;
	copier->clock = plan->clock;
	copier->work.read = sample_copy;
	return &copier->work;
}

static struct error *stage_next(struct stage *base, const struct item **item)
{
	struct copy_stage *stage = CONTAINER_OF(base, struct copy_stage, stage);

	TRY(stage_input(base, item));
	if ((*item)->kind != ITEM_SAMPLE || !(*item)->event->attr.sample_regs_user ||
	    !text_equal((*item)->event->name, CALL_MEMORY_EVENT))
		return NULL;
	const struct prompt_chain *chain = prompt_chain_after((*item)->record);
	bool is_read = (*item)->record->misc & SOURCE_MISC_PROMPT && chain->state == PROMPT_READ;
	size_t size = is_read ? (chain->length - 1U) * sizeof(uint64_t) : 0;

	stage->item = **item;
	stage->sample = *(*item)->sample;
	stage->raw.size = stage->record.size = 0;
	output_bytes(&stage->raw, stage->sample.raw.data, stage->sample.raw.size);
	output_bytes(&stage->raw, chain->words, size);
	output_u64(&stage->raw, is_read ? chain->words[chain->length - 1] : 0);
	output_u64(&stage->raw, size);
	TRY(output_flush(&stage->raw));
	stage->sample.raw = (struct bytes){ (const uint8_t *)stage->raw.data, stage->raw.size };
	if (!sample_encode(&stage->sample, &stage->item.event->attr, &stage->record))
		return error_new(ERROR_FAILED, "a call's arguments do not fit in a record");
	TRY(output_flush(&stage->record));
	stage->item.sample = &stage->sample;
	stage->item.record = (const struct record *)stage->record.data;
	*item = &stage->item;
	return NULL;
}

static void stage_close(struct stage *base)
{
	struct copy_stage *stage = CONTAINER_OF(base, struct copy_stage, stage);

	output_free(&stage->raw);
	output_free(&stage->record);
	free(stage);
}

struct error *call_copier_start(struct call_copier *copier, struct session *session)
{
	if (!copier->pointees)
		return NULL;
	vector_each(event, &session->recording->events) {
		AUTO_TRACEPOINT struct tracepoint format = { 0 };

		if (text_equal((*event)->name, CALL_MEMORY_EVENT))
			TRY(tracepoint_parse(session->recording, *event, &format));
		const struct tracepoint_field *field = tracepoint_field(&format, "__syscall_nr") ?:
							       tracepoint_field(&format, "id");
		if (field)
			TRY(vector_push(
				&copier->numbers,
				(struct call_number){ (uint16_t)(*event)->attr.config, *field }));
	}
	struct copy_stage *stage = calloc(1, sizeof(*stage));
	TRY_ALLOCATE(stage);
	stage->stage = (struct stage){ stage_next, .close = stage_close };
	session_add_stage(session, &stage->stage);
	return NULL;
}

void call_copier_free(struct call_copier *copier)
{
	vector_free(&copier->numbers);
}
