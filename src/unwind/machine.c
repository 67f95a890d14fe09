#include "unwind/machine.h"

const struct machine *machine_of(enum arch arch)
{
	if (arch == ARCH_X86_64)
		return &machine_x86_64;
	return arch == ARCH_ARM64 ? &machine_arm64 : NULL;
}

/* Where instructions vary in length, the bytes may read both ways: an indirect call claims less. */
struct instruction call_before(const struct machine *machine, const uint8_t *code)
{
	struct instruction call = { EFFECT_NONE };

	for (size_t size = 1; size <= CALL_SITE_SIZE && call.effect != EFFECT_CALL_INDIRECT;
	     size++) {
		struct cursor cursor = cursor_over(code + CALL_SITE_SIZE - size, size);
		struct instruction last = machine->decode(&cursor);

		if (!cursor.failed && cursor_left(&cursor) == 0 &&
		    (last.effect == EFFECT_CALL || last.effect == EFFECT_CALL_INDIRECT))
			call = last;
	}
	return call;
}

bool registers_load(struct registers *registers, const struct machine *machine,
		    const struct sample_registers *sampled)
{
	const uint64_t *value = sampled->values;

	registers->known = 0;
	if (sampled->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	for (uint64_t mask = sampled->mask; mask; mask &= mask - 1, value++) {
		size_t bit = (size_t)__builtin_ctzll(mask);

		if (bit < machine->sampled_registers.size &&
		    machine->sampled_registers.data[bit] != NO_REGISTER)
			register_set(registers, machine->sampled_registers.data[bit], *value);
	}
	return register_known(registers, machine->pc) && register_known(registers, machine->sp);
}
