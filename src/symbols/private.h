/* An object's fields, for the files of this folder. */
#pragma once

#include "base/mutex.h"
#include "symbols/embedded/embedded_format.h"
#include "symbols/function_registry.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel.h"
#include "symbols/simpleperf.h"

struct object {
	/* These are set before the object is handed out, and never change. */
	struct object_info info;
	struct object_mapping mapping; /* the first */
	struct bytes key;
	struct build_match match;
	struct debug_search search;
	struct kernel *kernel;
	const struct embedded_object *embedded; /* or NULL */
	const struct simpleperf_file *simpleperf; /* or NULL */
	struct jit *jit; /* for OBJECT_JIT alone; what it points to is under the lock */
	struct function_registry *functions; /* of a live set; otherwise NULL */

	/* Only the set's thread uses these. */
	struct object *earlier; /* with the same key: the file was rewritten, or the pid reused */
	uint64_t last_mapped; /* the time of the last mapping that is known to be of this object */
	uint64_t last_used; /* the time of the last mapping that was given this object */
	uint32_t holders;
	uint64_t size; /* bytes of a file's tables that were copied, or of a JIT's entries */
	bool is_pinned;
	struct object *successor; /* see object_set_renew() */
	VECTOR(struct kept_offset) kept;
	uint32_t runtime;
	VECTOR(struct jit_line) start_lines; /* of a language's functions, as last saved */

	pthread_mutex_t details_lock; /* for the binary's details; it is taken before the other */
	pthread_mutex_t lock; /* guards the rest */
	bool sought, requested; /* on this machine, and from debuginfod */
	bool has_settled; /* see binary_settle() */
	struct binary *binary;
	/*
	 * The binary's file, unless a live set's pins may change its image. Unwinding reads it with
	 * no lock, and so never waits while another thread reads symbols or DWARF.
	 */
	struct elf *steady;
	struct section_reader *eh_frame; /* set by object_unwind_data() */
	enum unresolved_reason absence; /* why there is none */
	int absence_number;
	uint64_t image_shift; /* from the kernel's addresses to those of its image */
	bool placed;
	struct module_place place;
	bool embedded_indexed;
	struct ranges embedded_names, embedded_unnamed;
	struct arena arena; /* its key and paths, and copies of the running kernel's code */
};

#define LOCKED(which) HOLDING(&(which)->lock, locked_)
#define LOCKED_FOR_DETAILS(which) HOLDING(&(which)->details_lock, locked_for_details_)

/* With the lock held: makes the file, or the lack of one, the object's own. */
void object_adopt(struct object *object, struct lookup_result result);
/* With the lock held. Each may give NULL. */
struct binary *object_binary(struct object *object);
const struct embedded_name *object_embedded_name(struct object *object, uint64_t offset);
/* With the lock held, for OBJECT_LANGUAGE. */
struct symbol language_object_symbol(struct object *object, uint64_t address);
bool language_object_line(struct object *object, uint64_t address, struct source_line *line);
/* Gives each saved function its file and first line, which last until the next call. */
MUST_CHECK struct error *language_object_save_files(struct object *object,
						    struct embedded_object *embedded);
/*
 * Describes the object and the names of its kept offsets. Only offsets that a JIT may yet name stay
 * kept. The caller frees `embedded->names` either way.
 */
MUST_CHECK struct error *object_save(struct object *object, struct embedded_object *embedded);
void object_free(struct object *object);
