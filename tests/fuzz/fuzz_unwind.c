/* The input is at once the call frame information, the code, the registers and the stack. */
#include "fuzz.h"
#include "unwind/code_rule.h"
#include "unwind/walk.h"

enum { MAX_FRAMES = 64, REGISTER_BYTES = REGISTER_COUNT * sizeof(uint64_t) };

struct program {
	struct walk_code code;
	const struct unwind_arch *arch;
	struct bytes bytes;
	struct cfi_table table;
	struct unwind_rule rules[16 * MAX_FRAMES];
	size_t rule_count;
	struct walk_memory memory;
};

static struct bytes bytes_at(struct walk_code *code, uint64_t address, size_t size)
{
	struct bytes all = CONTAINER_OF(code, struct program, code)->bytes;
	size_t at = address % all.size;

	return (struct bytes){ all.data + at, MIN(size, all.size - at) };
}

static const struct unwind_rule *rule_at(struct walk_code *code, uint64_t address, bool is_return)
{
	struct program *program = CONTAINER_OF(code, struct program, code);
	struct unwind_rule *rule =
		&program->rules[program->rule_count++ % COUNT_OF(program->rules)];
	struct bytes bytes = bytes_at(code, address, 256);

	if (rule_from_table(program->arch, &program->table, address - is_return, rule) ||
	    rule_from_signal_code(program->arch, bytes, rule) ||
	    rule_from_lazy_plt(&(struct code_site){ program->arch, bytes, address % 64 }, rule))
		return rule;
	*rule = address & 64 ? rule_from_frame_size(program->arch, (uint32_t)(address >> 8)) :
			       rule_from_code(&(struct code_site){
				       program->arch, bytes, address % 64, is_return,
				       address & 256 ? CODE_FUNCTION : CODE_FILE });
	return address & 128 ? NULL : rule;
}

static bool memory_read(struct walk_memory *memory, uint64_t address, void *into, size_t size)
{
	struct bytes bytes =
		bytes_at(&CONTAINER_OF(memory, struct program, memory)->code, address, size);

	memcpy(into, bytes.data, bytes.size);
	return bytes.size == size;
}

static enum runtime_step runtime_step(struct walk_runtime *runtime, struct runtime_frame *frame)
{
	(void)runtime;
	if (frame->pc % 8 != 7)
		return RUNTIME_STEP_NOT_MINE;
	frame->sp += 8;
	return stack_read(frame->stack, frame->fp, &frame->pc) ? RUNTIME_STEP_DONE :
								 RUNTIME_STEP_FAILED;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct program program;
	struct registers registers = { .known = UINT64_MAX };
	struct walk_frame frames[MAX_FRAMES];
	enum stack_end end;

	if (size <= REGISTER_BYTES)
		return 0;
	struct bytes bytes = { data, size - REGISTER_BYTES - 1 };
	uint8_t choice = data[size - 1];
	struct cfi_section section = { bytes, 0x1000, choice & 32 }, none = { 0 };

	memcpy(registers.values, data + bytes.size, REGISTER_BYTES);
	program = (struct program){ { rule_at, bytes_at },
				    choice & 1	? &unwind_arch_arm64 :
				    choice & 32 ? &unwind_arch_i386 :
						  &unwind_arch_x86_64,
				    { data, size } };
	error_free(choice & 2 ? cfi_table_open_debug_frame(&program.table, section) :
				cfi_table_open_eh_frame(&program.table, section,
							choice & 4 ? section : none));
	if (program.table.index.count)
		registers.values[program.arch->pc] =
			program.table.index.items[0].start + (choice >> 3);
	struct walk_input input = { program.arch, &program.code,    &registers,
				    bytes,	  registers.values, REGISTER_COUNT };
	program.memory.read = memory_read;
	input.memory = choice & 8 ? &program.memory : NULL;
	input.runtime = choice & 16 ? &(struct walk_runtime){ runtime_step } : NULL;
	code_is_landing(&(struct code_site){ program.arch, bytes, choice }, data[0], data[1]);
	if (walk_stack(&input, frames, MAX_FRAMES, &end) > MAX_FRAMES || end >= STACK_END_COUNT)
		abort();
	cfi_table_close(&program.table);
	return 0;
}
