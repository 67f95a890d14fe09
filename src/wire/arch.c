#include "wire/arch.h"

#include "base/text.h"

static const char *const x86_64_registers[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};

static const char *const arm64_registers[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",
};

enum arch arch_from_name(const char *machine)
{
	if (machine && text_equal(machine, "x86_64"))
		return ARCH_X86_64;
	if (machine && (text_equal(machine, "aarch64") || text_equal(machine, "arm64")))
		return ARCH_ARM64;
	return ARCH_OTHER;
}

uint64_t arch_unwind_registers(enum arch arch)
{
	/* A 64-bit x86 kernel refuses DS, ES, FS and GS. */
	if (arch == ARCH_X86_64)
		return 0xff0fff;
	return arch == ARCH_ARM64 ? (UINT64_C(1) << COUNT_OF(arm64_registers)) - 1 : 0;
}

const char *arch_register_name(enum arch arch, unsigned index)
{
	if (arch == ARCH_X86_64 && index < COUNT_OF(x86_64_registers))
		return x86_64_registers[index];
	if (arch == ARCH_ARM64 && index < COUNT_OF(arm64_registers))
		return arm64_registers[index];
	return NULL;
}
