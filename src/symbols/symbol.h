/* What objects, and the readers behind them, answer with. */
#pragma once

#include "base/build_id.h"

struct object;

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT, /* every mapping of a process that no ELF file backs */
	OBJECT_KERNEL,
	OBJECT_KERNEL_MODULE,
	OBJECT_KERNEL_JIT, /* one BPF program or trampoline */
	OBJECT_LANGUAGE, /* the functions of Python or its kin: see wire/language.h */
};

/* These never change. */
struct object_info {
	enum object_kind kind;
	const char *path; /* as perf shows it in full: "/usr/lib/libc.so.6", "/tmp/perf-12.map" */
	const char *name; /* as perf shows it in a table: "libc.so.6", "[JIT] tid 12" */
};

/* Why an address has no name. Recordings keep these numbers, and those of the kinds above. */
enum unresolved_reason {
	NAME_FOUND,
	NAME_NO_MAPPING, /* it is in no object at all */
	NAME_NO_FILE,
	NAME_FILE_CHANGED, /* what is at the path now is another build */
	NAME_FILE_DAMAGED,
	NAME_NO_SYMBOL, /* stripped */
	NAME_NO_JIT_MAP,
	NAME_AMBIGUOUS, /* a JIT used the address twice, and its map has no times */
	NAME_KERNEL_HIDDEN, /* kptr_restrict */
	NAME_JIT_SNAPSHOT, /* the map says only what was there when it was written */
	NAME_GAP_COUNT,
};

struct symbol {
	const char *name; /* still mangled; NULL unless `gap` is NAME_FOUND */
	uint64_t start; /* an offset */
	uint64_t size; /* 0 if the bounds are not known; a function with no name may have them */
	enum unresolved_reason gap;
	bool is_overloaded; /* the object has a function of the same name with other parameters */
	/*
	 * NULL unless several functions were folded into this code. Then it has a line for each of
	 * them: '+' if it is overloaded or else '-', and its mangled name.
	 */
	const char *folded;
};

struct source_line {
	const char *function; /* what was inlined, mangled if it can be; NULL in the last */
	const char *file; /* or NULL */
	uint32_t line;
	uint32_t start_line; /* where the function that holds this line is defined, or 0 */
	bool is_overloaded; /* as in struct symbol. If `function` is not mangled, it has parameters.
			     */
};

/* What Go's own tables say about an instruction. */
struct go_frame {
	uint32_t size; /* how far the stack pointer is below where it was at the function's entry */
	bool is_top; /* runtime.goexit and its kin: nothing called it */
	bool switches_stack; /* it writes the stack pointer, so `size` cannot be trusted */
};

/* See object_keep(). */
struct kept_offset {
	uint64_t offset;
	uint64_t start, size; /* of its unwind range, or 0: stored if it has no symbol */
	uint64_t epoch; /* as for object_symbol() */
};
