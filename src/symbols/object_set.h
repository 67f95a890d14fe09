/* Every object of one recording, and where to look for their files. One thread. */
#pragma once

#include "base/notes.h"
#include "base/output.h"
#include "base/pool.h"
#include "symbols/download.h"
#include "symbols/object.h"

/* The strings and bytes must outlast the set. */
struct object_options {
	/*
	 * The code is running on this machine now: each file is pinned as soon as it is seen,
	 * through the process's own view of the file system.
	 */
	bool live;
	bool saves_no_build_ids; /* saved names then know each file by its checksum */
	const char *symfs, *kallsyms, *vmlinux;
	bool no_debuginfod; /* ask no server, whatever DEBUGINFOD_URLS says */
	bool wants_lines; /* as after object_set_want_lines() */
	download_watcher *watch_download; /* or NULL */
	const char *os_release; /* of the recorded kernel, or NULL */
	bool monotonic; /* the recording's times are CLOCK_MONOTONIC's, as a jitdump's are */
	/*
	 * When the recording's file was last written (CLOCK_REALTIME), and the time of its last
	 * sample; 0 if not known. They show which binaries were rewritten after they were mapped.
	 */
	uint64_t written_at, last_time;
	/* With those, these show whose a JIT's file is: see jit_origin.h. 0 or NULL if not known.
	 */
	const char *hostname;
	uint64_t created_at; /* when the recording's file was made */
	uint32_t owner; /* of that file */
	uint64_t wall_offset; /* CLOCK_REALTIME less the recording's clock */
	struct bytes embedded_names; /* what name_store_finish() gave, if the recording has it */
	/* simpleperf's sections of symbols: the older, and the one of protocol buffers. */
	struct bytes simpleperf_files, simpleperf_messages;
};

/* An executable mapping, as a recording describes it. What it does not say is 0. */
struct object_mapping {
	const char *path;
	bool in_kernel;
	bool is_probe; /* only the file's build id is wanted, so nothing is copied yet */
	bool is_ksymbol; /* then `path` is the name of the code */
	bool is_language; /* no mapping, but a language's functions: `path` is its dso's name */
	uint64_t start, size, offset;
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, generation;
	int32_t pid, tid;
	uint64_t time;
	uint64_t process_time; /* of the process's fork or last exec: tells reused pids apart */
	struct object
		*forked_from; /* for JIT code: the parent's, which it was a copy of at `time` */
};

struct object_set;

MUST_CHECK struct error *object_set_open(const struct object_options *options,
					 struct object_set **set);
/* Why the saved names cannot be used, or NULL. The set goes on without them. */
MUST_CHECK struct error *object_set_take_damage(struct object_set *set);
/*
 * For a live set, which may learn of a mapping before its turn: takes hold of the files that
 * belong to it, while the process is still there. The mapping needs no `process_time`.
 */
MUST_CHECK struct error *object_set_pin_early(struct object_set *set,
					      const struct object_mapping *mapping);
/* The same build gives the same object, in whichever process it is mapped. */
MUST_CHECK struct error *object_set_find(struct object_set *set,
					 const struct object_mapping *mapping,
					 struct object **object);
/* Call it a few times a second on a live set: it takes in what JITs have written since, and closes
 * the files of processes that have exited. */
void object_set_poll(struct object_set *set);
/* Of a live set; otherwise NULL. */
struct function_registry *object_set_functions(const struct object_set *set);
/* NULL past the last. */
struct object *object_set_at(const struct object_set *set, size_t index);
/* About how many bytes the objects of a live set take. */
uint64_t object_set_size(const struct object_set *set);
/*
 * Begins a generation, in which no sample is older than `time`. Each running JIT that has grown
 * gets a successor with only the entries that such samples can need.
 */
MUST_CHECK struct error *object_set_renew(struct object_set *set, uint64_t time);
/*
 * Frees the objects that nobody holds, except for a few recent files. Mappings from `time` on may
 * not have been applied yet, so their objects stay too.
 */
void object_set_sweep(struct object_set *set, uint64_t time);
/* The user has asked for source lines, so they are worth a download. Names always are. */
void object_set_want_lines(struct object_set *set);
/* Adds what went wrong, or could not be checked, in the search for files. */
void object_set_add_notes(struct object_set *set, struct notes *notes);
/* Adds a note that says why the object gave this gap, with the fix: a package, a flag, a sysctl. */
void object_explain_gap(struct object *object, enum unresolved_reason gap, struct notes *notes);
void object_set_close(struct object_set *set);
DEFINE_CLEANUP(struct object_set, object_set_close)
