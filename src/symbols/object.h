/*
 * An object is one build of some code: an ELF file, the kernel, a module, or the JIT code of one
 * process. It answers only for the very build that ran, and otherwise says why it cannot.
 *
 * An "offset" is a position in the file for OBJECT_FILE and OBJECT_VDSO, and the run-time address
 * for every other kind. Objects read what they need on first use. Any thread may call these
 * functions, and all that they hand out lasts as long as the object. None of them
 * fails: a damaged file, or a lack of memory, costs only that object's answers.
 */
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

/* Only the set's thread. An object that nobody holds lasts until the next object_set_sweep(). */
void object_hold(struct object *object);
void object_release(struct object *object);
/* Whichever object stands for the same code after the last object_set_renew(). */
struct object *object_successor(struct object *object);

const struct object_info *object_info(const struct object *object);
/* The recorded one, or else that of the file once it is known to be the one that ran. */
struct build_id object_build_id(struct object *object);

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

/* `epoch` is 0, or from object_epoch(). */
struct symbol object_symbol(struct object *object, uint64_t offset, uint64_t epoch);

/* Whether the name at an offset can depend on the time, as when a JIT reuses memory. */
bool object_is_timed(struct object *object);
/* Stands for the code that was at the offset at that time; 0 if the time does not tell. */
uint64_t object_epoch(struct object *object, uint64_t offset, uint64_t time);

struct source_line {
	const char *function; /* what was inlined, mangled if it can be; NULL in the last */
	const char *file; /* or NULL */
	uint32_t line;
	uint32_t start_line; /* where the function that holds this line is defined, or 0 */
	bool is_overloaded; /* as in struct symbol. If `function` is not mangled, it has parameters.
			     */
};

/*
 * The line of the instruction, and then that of each call which was inlined around it: the last is
 * in the symbol's own function. Gives how many it filled, which is 0 without debug information.
 */
size_t object_lines(struct object *object, uint64_t offset, struct source_line *lines,
		    size_t capacity);

/* The same for JIT code, whose one line comes from a jitdump. */
bool object_jit_line(struct object *object, uint64_t address, uint64_t epoch,
		     struct source_line *line);

/* The address that the ELF file's own headers, symbols and unwind tables give to the offset. */
bool object_address_of(struct object *object, uint64_t offset, uint64_t *address);
/* The reverse, as for the target of a branch. */
bool object_offset_of(struct object *object, uint64_t address, uint64_t *offset);

/* The address of a dynamic symbol that the binary defines. */
bool object_find_export(struct object *object, const char *name, uint64_t *address);
/* Visits those with the prefix until `visit` gives false. It must not call on the object. */
void object_each_export(struct object *object, const char *prefix,
			bool (*visit)(void *context, const char *name, uint64_t address,
				      uint64_t size),
			void *context);

/* The code from the offset on, up to `size` bytes; none if the binary is not at hand. */
struct bytes object_code(struct object *object, uint64_t offset, size_t size);

/* What a JIT that is still running has at the address now. Gives how many bytes it could read. */
size_t object_copy_jit_code(struct object *object, uint64_t address, void *copy, size_t size);
/* Whether the running process has a copy of this part of the file at the address. */
bool object_is_copied(struct object *object, uint64_t offset, uint64_t size, int32_t pid,
		      uint64_t address);

struct object_section {
	struct bytes bytes; /* uncompressed; none if the section is absent */
	uint64_t address;
};

struct object_unwind_data {
	enum unresolved_reason gap; /* NAME_FOUND if the binary is at hand, even with no tables */
	uint16_t machine; /* EM_X86_64 or a sibling */
	uint64_t entry; /* the address of the entry point */
	struct object_section eh_frame, eh_frame_hdr;
	/* The largest segment of code, in which object_address_of() need not be asked. */
	uint64_t code_offset, code_size, code_address;
};

/* Cheap: it reads no symbols, and looks for no separate debug file. */
struct object_unwind_data object_unwind_data(struct object *object);
/* From the binary or its debug file. Asked for only when .eh_frame has no answer. */
struct object_section object_debug_frame(struct object *object);

/* What Go's own tables say about an instruction. */
struct go_frame {
	uint32_t size; /* how far the stack pointer is below where it was at the function's entry */
	bool is_top; /* runtime.goexit and its kin: nothing called it */
	bool switches_stack; /* it writes the stack pointer, so `size` cannot be trusted */
};

bool object_go_frame(struct object *object, uint64_t offset, struct go_frame *frame);

struct kept_offset {
	uint64_t offset;
	uint64_t start, size; /* of its unwind range, or 0: stored if it has no symbol */
	uint64_t epoch; /* as for object_symbol() */
};

/* Has the name at the offset stored with the recording. Only the set's thread. */
void object_keep(struct object *object, struct kept_offset kept);
