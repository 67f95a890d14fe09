/* The machine code of the BPF programs that are loaded. */
#pragma once

#include "wire/record.h"

/*
 * Visits each function, named as /proc/kallsyms names a program. The name lasts for the call. A
 * user without CAP_SYS_ADMIN sees none.
 */
void bpf_each_function(void (*visit)(void *context, const struct ksymbol_record *code),
		       void *context);
