/*
 * The recorded kernel: whether it is the one that runs now, how far it has moved, and where its
 * symbols, its image and its vDSO are. One for each set. Any thread.
 */
#pragma once

#include <pthread.h>

#include "symbols/binary.h"
#include "symbols/kernel/kallsyms_head.h"
#include "symbols/mapping.h"

/* The start of the path of the kernel's own mapping. The symbol at its `offset` follows. */
#define KERNEL_NAME "[kernel.kallsyms]"

/* Once it has been sought, it never changes. */
struct kernel_list {
	bool is_sought;
	enum unresolved_reason gap; /* NAME_FOUND, or why it is of no use */
	struct kallsyms symbols;
	uint64_t shift; /* from the recording's addresses to the list's */
};

/* Start with `options`, `search` and `lock` set, and the rest 0. */
struct kernel {
	const struct object_options *options;
	struct debug_search search;
	pthread_mutex_t lock;

	struct build_id build_id;
	const char *anchor; /* the name of a symbol, and where the recording has it */
	uint64_t anchor_address;

	struct kernel_list cached; /* perf's copy, in the build-id cache */
	struct kernel_list current; /* the one that was named, or the running kernel's */
	bool list_is_running;
	struct kallsyms_head head; /* of the running kernel's list, until that is sought */
};

/* Learns of the kernel's own mapping, whose path must outlast it. Fails if --vmlinux is another. */
MUST_CHECK struct error *kernel_set_mapping(struct kernel *kernel,
					    const struct object_mapping *mapping);
/* Of the running kernel, or of one of its modules, such as "[ext4]". */
struct build_id kernel_running_build_id(const char *module);

struct symbol kernel_symbol(struct kernel *kernel, uint64_t address);

/* How far a module is from where the recording has it, or why its symbols cannot be had. */
struct module_place {
	uint64_t shift;
	enum unresolved_reason gap;
};

struct module_place kernel_place_module(struct kernel *kernel, const struct object_mapping *mapping,
					const char *module);
struct symbol kernel_module_symbol(struct kernel *kernel, struct module_place place,
				   const char *module, uint64_t address);

/* Copies code from the running kernel, if that is the recorded one and the user may read it. */
bool kernel_read_code(struct kernel *kernel, uint64_t running_address, size_t size, void *into);
/* From the recording's addresses to the running kernel's. */
uint64_t kernel_running_shift(struct kernel *kernel);

/* The caller's to close, or NULL. `shift` leads from the recording's addresses to the file's. */
struct binary *kernel_open_image(struct kernel *kernel, uint64_t *shift);
/* The caller's to close, or NULL. */
struct elf *kernel_open_vdso(struct kernel *kernel, const struct object_mapping *mapping,
			     const struct build_id *id);
void kernel_free(struct kernel *kernel);
