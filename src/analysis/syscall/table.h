/*
 * The system calls of one architecture: their names, what their arguments mean, and which of them
 * the user has chosen. The names and types of arguments are those of the kernel's own tracepoints.
 */
#pragma once

#include "analysis/syscall/constants.h"
#include "wire/call_memory.h"
#include "wire/tracepoint.h"

enum argument_kind {
	ARGUMENT_HEX,
	ARGUMENT_SIGNED,
	ARGUMENT_UNSIGNED,
	ARGUMENT_OCTAL,
	ARGUMENT_FD,
	ARGUMENT_STRING,
	ARGUMENT_SOCKET_ADDRESS,
	ARGUMENT_CHOICE, /* one constant of its set */
	ARGUMENT_FLAGS, /* several */
};

struct argument {
	const char *name;
	enum argument_kind kind;
	enum constant_set set;
	enum pointee pointee;
	bool is_narrow; /* the kernel ignores the register's upper half */
};

/* What a call does to its process's fds. */
enum fd_effect {
	FD_UNCHANGED,
	FD_OPENS,
	FD_MAKES_SOCKET,
	FD_CONNECTS,
	FD_ACCEPTS,
	FD_CLOSES,
	FD_CLOSES_RANGE,
	FD_DUPLICATES,
	FD_REPLACES,
	FD_CONTROLS,
	FD_MAY_SHARE, /* its first argument can have CLONE_FILES */
	FD_ESCAPES, /* from now on they can change without a call */
};

struct syscall {
	const char *name; /* NULL for a number that the headers lack */
	struct argument arguments[SYSCALL_ARGUMENTS];
	unsigned argument_count;
	bool is_described; /* otherwise its arguments are six numbers */
	bool has_strings; /* its own tracepoint has copies of them */
	bool is_chosen;
	bool returns_address;
	bool moves_memory; /* without a record of the new mapping */
	enum fd_effect effect;
};

struct syscall_table {
	enum arch arch;
	/* By number. The last stands for every other number, and for the calls of 32-bit programs.
	 */
	struct syscall calls[SYSCALL_LIMIT + 1];
	struct arena arena;
};

/* Every call starts as chosen. */
MUST_CHECK struct error *syscall_table_open(enum arch arch, struct syscall_table **table);
void syscall_table_close(struct syscall_table *table);
DEFINE_CLEANUP(struct syscall_table, syscall_table_close)

static inline const struct syscall *syscall_at(const struct syscall_table *table, uint64_t number)
{
	return &table->calls[MIN(number, SYSCALL_LIMIT)];
}

/* `format` is that of syscalls:sys_enter_NAME. */
MUST_CHECK struct error *syscall_describe(struct syscall_table *table, struct syscall *call,
					  const struct tracepoint *format);
/* The field of such a format that holds a copy of the string argument, or NULL. */
const struct tracepoint_field *syscall_string_field(const struct tracepoint *format,
						    const struct argument *argument);
/* Sets `is_chosen` of the calls whose names match. Gives false if there are none. */
bool syscalls_choose(struct syscall_table *table, const char *glob, bool is_chosen);
