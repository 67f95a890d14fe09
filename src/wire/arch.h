/* The architecture of a recording is a run-time value: any host reads any machine's files. */
#pragma once

#include "base/common.h"

enum arch { ARCH_OTHER, ARCH_X86_64, ARCH_ARM64 };

#if defined(__x86_64__)
#define ARCH_HOST ARCH_X86_64
#elif defined(__aarch64__)
#define ARCH_HOST ARCH_ARM64
#else
#error "tacho runs on x86-64 and arm64"
#endif

/* From what uname -m prints. Accepts NULL. */
enum arch arch_from_name(const char *machine);
/* The sample_regs_user that unwinding needs, which is also what perf's DWARF mode asks for. */
uint64_t arch_unwind_registers(enum arch arch);
/* The name of bit `index` of a register mask, as perf prints it; NULL if it is not known. */
const char *arch_register_name(enum arch arch, unsigned index);
