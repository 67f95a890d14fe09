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

#include "symbols/jit_object.h"

/*
 * Added to an offset that goes on from a file's code to its variables, as addresses do. .bss has no
 * offset of its own.
 */
#define OFFSET_OF_DATA (UINT64_C(1) << 62)

/* Only the set's thread. An object that nobody holds lasts until the next object_set_sweep(). */
void object_hold(struct object *object);
void object_release(struct object *object);
/* Whichever object stands for the same code after the last object_set_renew(). */
struct object *object_successor(struct object *object);

const struct object_info *object_info(const struct object *object);
/* The recorded one, or else that of the file once it is known to be the one that ran. */
struct build_id object_build_id(struct object *object);

/* `epoch` is 0, or from object_epoch(). */
struct symbol object_symbol(struct object *object, uint64_t offset, uint64_t epoch);
/* For its bounds or its mangled name. It need not say what is overloaded or folded, which is
 * costly. */
struct symbol object_bare_symbol(struct object *object, uint64_t offset);
/* Whether its answers are the same whenever, and in whatever order, the questions come. */
bool object_is_settled(struct object *object);

/*
 * The line of the instruction, and then that of each call which was inlined around it: the last is
 * in the symbol's own function. Gives how many it filled, which is 0 without debug information.
 */
size_t object_lines(struct object *object, uint64_t offset, struct source_line *lines,
		    size_t capacity);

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
/*
 * A quick look at a few bytes, which keeps no page of code. If the file has changed they may be the
 * new one's, so they are only a hint.
 */
bool object_peek_code(struct object *object, uint64_t offset, void *into, size_t size);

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
/* A large program has megabytes of .eh_frame, so each part of it must be loaded before its use. */
bool object_load_eh_frame(struct object *object, struct bytes part);
/* From the binary or its debug file. Asked for only when .eh_frame has no answer. */
struct object_section object_debug_frame(struct object *object);

bool object_go_frame(struct object *object, uint64_t offset, struct go_frame *frame);

/* Has the name at the offset stored with the recording. Only the set's thread. */
void object_keep(struct object *object, struct kept_offset kept);
