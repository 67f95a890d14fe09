#include "runtime/look.h"

bool look_read(struct look *look, uint64_t address, void *into, size_t size)
{
	uint64_t offset = address - look->registers->values[look->arch->sp];

	if (++look->read_count > LOOK_MAX_READS)
		return false;
	if (offset > look->stack.size || size > look->stack.size - offset)
		return look->memory->read(look->memory, address, into, size);
	if (size)
		memcpy(into, look->stack.data + offset, size);
	return true;
}

uint64_t look_function(struct look *look, const struct language_function *function)
{
	return function_registry_add(look->functions, function);
}

uint32_t look_registry_epoch(const struct look *look)
{
	return function_registry_epoch(look->functions);
}

static void word_add(struct look *look, uint64_t address, bool is_return)
{
	if (look->frame_count++ >= CHAIN_MAX_USER_FRAMES)
		return;
	if (!is_return || look->frame_count == 1)
		output_u64(look->words, (uint64_t)PERF_CONTEXT_USER);
	output_u64(look->words, address);
}

void look_add_native(struct look *look, const struct walk_frame *frame)
{
	word_add(look, frame->address, frame->is_return);
}

void look_add_frame(struct look *look, uint64_t function, uint32_t line)
{
	word_add(look, language_address_at_line(function, line), true);
}

bool look_is_full(const struct look *look)
{
	return look->frame_count > CHAIN_MAX_USER_FRAMES;
}
