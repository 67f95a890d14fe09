/* What a recording says of its mappings, and of where their files may be. */
#pragma once

#include "base/output.h"
#include "symbols/locate/download.h"
#include "symbols/symbol.h"

/* The strings and bytes must outlast the set. */
struct object_options {
	/*
	 * The code is running on this machine now: each file is pinned as soon as it is seen,
	 * through the process's own view of the file system.
	 */
	bool live;
	bool saves_no_build_ids; /* stored names then know each file by its checksum */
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
	/* With those, these show whose a JIT's file is: see jit/jit_origin.h. 0 or NULL if not
	 * known.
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
