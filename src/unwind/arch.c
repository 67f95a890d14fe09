#include "unwind/arch.h"

const struct unwind_arch *unwind_arch_of(enum arch arch)
{
	if (arch == ARCH_X86_64)
		return &unwind_arch_x86_64;
	return arch == ARCH_ARM64 ? &unwind_arch_arm64 : NULL;
}

const struct unwind_arch *unwind_arch_of_elf(uint16_t elf_machine)
{
	if (elf_machine == unwind_arch_x86_64.elf_machine)
		return &unwind_arch_x86_64;
	if (elf_machine == unwind_arch_i386.elf_machine)
		return &unwind_arch_i386;
	return elf_machine == unwind_arch_arm64.elf_machine ? &unwind_arch_arm64 : NULL;
}

const struct unwind_arch *unwind_arch_for_abi(const struct unwind_arch *arch, uint64_t abi)
{
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		return arch->word_size == 4 ? arch : arch->compat;
	return abi == PERF_SAMPLE_REGS_ABI_64 && arch->word_size == 8 ? arch : NULL;
}

/* The last `size` of the bytes, if they are one call; otherwise EFFECT_NONE. */
static struct instruction call_of_size(const struct unwind_arch *arch, const uint8_t *code,
				       size_t size)
{
	struct cursor cursor = cursor_over(code + CALL_SITE_SIZE - size, size);
	struct instruction last = arch->decode(&cursor);
	bool is_call = !cursor.failed && cursor_left(&cursor) == 0 &&
		       (last.effect == EFFECT_CALL || last.effect == EFFECT_CALL_INDIRECT);

	return is_call ? last : (struct instruction){ EFFECT_NONE };
}

/* x86 bytes may decode as both kinds of call. The indirect one wins, since it names no callee. */
struct instruction call_before(const struct unwind_arch *arch, const uint8_t *code)
{
	struct instruction call = { EFFECT_NONE };

	for (size_t size = 1; size <= CALL_SITE_SIZE && call.effect != EFFECT_CALL_INDIRECT;
	     size++) {
		struct instruction last = call_of_size(arch, code, size);

		if (last.effect != EFFECT_NONE)
			call = last;
	}
	return call;
}

bool ends_in_call(const struct unwind_arch *arch, const uint8_t *code)
{
	size_t direct_size = arch->link == NO_REGISTER ? 5 : 4;

	return call_of_size(arch, code, direct_size).effect != EFFECT_NONE ||
	       call_before(arch, code).effect != EFFECT_NONE;
}

bool registers_load(struct registers *registers, const struct unwind_arch *arch,
		    const struct sample_registers *sampled)
{
	const uint64_t *value = sampled->values;

	registers->known = 0;
	if (sampled->abi !=
	    (arch->word_size == 4 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64))
		return false;
	for (uint64_t mask = sampled->mask; mask; mask &= mask - 1, value++) {
		size_t bit = (size_t)__builtin_ctzll(mask);

		if (bit < arch->sampled_registers.size &&
		    arch->sampled_registers.data[bit] != NO_REGISTER)
			register_set(registers, arch->sampled_registers.data[bit], *value);
	}
	return register_known(registers, arch->pc) && register_known(registers, arch->sp);
}
