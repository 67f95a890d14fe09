/* Finds and follows the files in which one process names its JIT code. One thread. */
#pragma once

#include "base/interner.h"
#include "base/output.h"
#include "symbols/jit/jit_formats.h"
#include "symbols/mapping.h"

/* A file that is read as it grows. */
struct jit_file {
	int fd; /* -1 until it is found */
	uint64_t offset;
	struct output pending; /* the start of an entry that is not whole yet */
};

struct jit_dump {
	const char *path; /* as it was mapped */
	struct jit_file file;
	bool is_reopened; /* for each read, so that its file system can be unmounted */
	struct jitdump state;
};

struct jit {
	const struct object_options *options;
	int32_t pid, inner_pid;
	uint64_t process_time; /* as in struct object_mapping */
	uint64_t fresh_after; /* by CLOCK_REALTIME: an older map is that of an earlier process */
	int folder; /* the process's own /tmp, held so that it outlasts a container; or -1 */
	uint64_t last_mapped; /* for one that no object has taken yet */
	uint64_t first_size; /* what it took over from the generation before */
	bool finished; /* nothing more will be written */

	/* The last file that was found and not believed, and why: see symbols/jit/jit_origin.h. Or
	 * NULL. */
	const char *refused, *objection;
	bool has_cycle_times; /* some dump has, so its times are of no use */

	struct jit_file map;
	VECTOR(struct jit_dump) dumps;
	uint64_t map_read_at;
	uint64_t map_tail; /* a hash of the last bytes that were read */
	bool map_is_late; /* lines are written some time after their code first runs */
	/* A jitdump has exact times, so its word comes first. */
	struct jit_table dumped, mapped;
	struct jit_table inherited; /* from stored names: what the parent had at the fork */
	struct interner epochs; /* see symbols/jit_object.c */
};

struct jit *jit_open(const struct object_options *options, const struct object_mapping *mapping);
/* The process has mapped a jitdump, which is how it tells profilers of it. */
MUST_CHECK struct error *jit_add_dump(struct jit *jit, const struct object_mapping *mapping);
/* Reads what is new. With `is_last`, or once the process has gone, it lets go of the files. */
void jit_update(struct jit *jit, bool is_last);
/* The table that knows of the address. */
struct jit_table *jit_table_for(struct jit *jit, uint64_t address);
uint64_t jit_size(const struct jit *jit);
/* Whether jit_continue() would be worth its cost. */
bool jit_has_grown(const struct jit *jit);
/* Hands the files over to a new jit with the entries that can matter from `time` on. */
MUST_CHECK struct error *jit_continue(struct jit *old, uint64_t time, struct jit **next);
bool jit_is_empty(const struct jit *jit);
void jit_close(struct jit *jit);
DEFINE_CLEANUP(struct jit, jit_close)
