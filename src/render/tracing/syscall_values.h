/* The names, arguments and results of system calls as text, which is not yet escaped. */
#pragma once

#include "analysis/syscall/calls.h"

enum { NUMBERED_NAME_SIZE = 40 };

/* These give a name from the headers, or one that they make of the number in `buffer`. */
const char *syscall_name(const struct syscall *syscall, int64_t number, bool is_32_bit,
			 char buffer[NUMBERED_NAME_SIZE]);
const char *errno_name(enum arch arch, int number, char buffer[NUMBERED_NAME_SIZE]);

/* As in perf, a 0 that stands for nothing is left out of a line. */
bool argument_is_blank(const struct call *call, unsigned index);
void argument_write(struct output *output, enum arch arch, const struct call *call, unsigned index);
void result_write(struct output *output, enum arch arch, const struct call *call);
void address_write(struct output *output, uint64_t value);
/* Between quotes, with a backslash before a quote or a backslash. */
void quoted_write(struct output *output, const char *text, size_t length);
