/*
 * libtacho: count, sample and read profiles on Linux.
 *
 * A function that can fail returns NULL when it succeeds, and otherwise an error that the caller
 * frees. One that fails to open a handle sets it to NULL. A pointer that is passed may be NULL only
 * where that is said, and is not kept after the call.
 *
 * The library never prints, exits or installs a signal handler, and the threads that it starts
 * block every signal. No function may be called from a signal handler. Messages, hints, notes and
 * reasons are for people: their wording may change, and they quote names as they are, unescaped.
 *
 * Threads: a handle is used by one thread at a time, unless its functions say otherwise. Different
 * handles share nothing.
 *
 * Fork: a child must neither use nor close the handles of its parent, but may open its own. Every
 * descriptor is closed on exec.
 *
 * Compatibility: a struct of options begins with its size, and all zeros after that gives the
 * defaults, as does NULL in its place. Every other struct is the library's, and later versions may
 * add members at its end: never copy one or step through an array of them. Enums may gain values.
 */
#ifndef TACHO_TACHO_H
#define TACHO_TACHO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library that is running, such as "0.1.0". */
const char *tacho_version(void);

/* ---- Errors: what failed, why, and what to do about it ---- */

struct tacho_error;

enum tacho_cause {
	TACHO_FAILED = 0, /* anything that has no cause of its own */
	TACHO_BAD_REQUEST = 1, /* a wrong event, option or order of calls */
	TACHO_DAMAGED = 2, /* a file that is cut, corrupt or of another format */
	TACHO_NOT_PERMITTED = 3,
	TACHO_NOT_SUPPORTED = 4, /* by this kernel or hardware */
	TACHO_NO_MEMORY = 5
};

/* The kind of failure, for a program to act on. */
enum tacho_cause tacho_error_cause(const struct tacho_error *error);
/* What failed and why, for a person. It lasts as long as the error. */
const char *tacho_error_message(const struct tacho_error *error);
/* What that person can do about it; "" if nothing is known. */
const char *tacho_error_hint(const struct tacho_error *error);
/* Frees the error. Like every function that closes something, it accepts NULL. */
void tacho_error_free(struct tacho_error *error);

/* ---- Counters: how often events happen ---- */

struct tacho_counters;

/* Whom to measure. */
enum tacho_scope {
	TACHO_THIS_THREAD = 0, /* the one that opens the handle, and no other */
	TACHO_THIS_PROCESS = 1, /* all its threads, and the threads and children that start later */
	TACHO_PROCESS = 2, /* the same, for `pid` */
	TACHO_CPUS = 3 /* whatever runs on `cpus` */
};

struct tacho_counters_options {
	size_t size; /* sizeof(struct tacho_counters_options) */
	enum tacho_scope scope; /* whom to count */
	int32_t pid; /* for TACHO_PROCESS; otherwise 0 */
	const char *cpus; /* only on these, such as "0-3,8", whatever the scope; NULL for all */
};

/* One event's count since it was opened or reset. */
struct tacho_reading {
	const char *event; /* as it was opened: with ":u" if this user may not count the kernel */
	bool counted; /* if not, the numbers mean nothing */
	const char *reason; /* why not; NULL if it was counted */
	uint64_t value; /* `raw`, scaled up for any time in which other events had the counter */
	uint64_t raw; /* what the counter counted */
	uint64_t time_enabled, time_running; /* in nanoseconds */
	double scale; /* `value` times this is in `unit`: 1e-6 and "msec" for the clocks */
	const char *unit; /* "" if it has none */
};

/*
 * Opens the events, written as for `tacho stat -e`, and leaves them stopped. An event that cannot
 * be counted gives a reading that says why; it is an error only if none can. The soft limit on
 * descriptors is raised if they need that.
 */
struct tacho_error *tacho_counters_open(const char *events,
					const struct tacho_counters_options *options,
					struct tacho_counters **counters);
/* Starts every event. Counts go on from where they were. */
struct tacho_error *tacho_counters_start(struct tacho_counters *counters);
/* Stops every event, and reads them. */
struct tacho_error *tacho_counters_stop(struct tacho_counters *counters);
/*
 * Starts or stops the event of that reading. A member of a group counts only while its leader does,
 * and has its leader's times.
 */
struct tacho_error *tacho_counters_switch(struct tacho_counters *counters, size_t index, bool on);
/* Sets every count and time to zero, and leaves events running or stopped as they are. */
struct tacho_error *tacho_counters_reset(struct tacho_counters *counters);
/*
 * Brings every reading up to date, with one system call for each group and thread or CPU, or with
 * none where the kernel lets a thread read its own hardware counters. It allocates nothing, unless
 * it fails or a measured CPU has come or gone.
 */
struct tacho_error *tacho_counters_read(struct tacho_counters *counters);
/* The reading of each event in turn, and NULL past the last. It lasts as long as the counters. */
const struct tacho_reading *tacho_counters_get(const struct tacho_counters *counters, size_t index);
/*
 * What the user should know, such as a fallback or a CPU that left; NULL past the last. Unless
 * `hint` is NULL, it is set as by tacho_error_hint(). Both last as long as the counters.
 */
const char *tacho_counters_note(const struct tacho_counters *counters, size_t index,
				const char **hint);
/* Closes the events and frees the counters. */
void tacho_counters_close(struct tacho_counters *counters);

/* ---- Regions: counts for named, nested parts of a program ---- */

struct tacho_regions;

/* One thread's total for one name within one chain of enclosing regions. */
struct tacho_region {
	const char *name;
	int32_t tid;
	uint32_t depth; /* 0 if no region encloses it */
	uint64_t calls; /* that have ended */
	uint64_t elapsed; /* in nanoseconds. Like the readings, it includes inner regions. */
	size_t reading_count;
	const struct tacho_reading *const *readings;
};

/* The events are as for tacho_counters_open(). Each thread opens its own at its first region. */
struct tacho_error *tacho_regions_open(const char *events, struct tacho_regions **regions);
/* Begins a region within the calling thread's current one. Any number of threads may call it. */
struct tacho_error *tacho_regions_begin(struct tacho_regions *regions, const char *name);
/* Ends the calling thread's current region, which must have that name. Any number of threads. */
struct tacho_error *tacho_regions_end(struct tacho_regions *regions, const char *name);
/*
 * Takes a summary of the regions that have ended so far, while other threads may go on. Unless
 * `table` is NULL, it is set to the summary as text. Both last until the next summary.
 */
struct tacho_error *tacho_regions_summarize(struct tacho_regions *regions, const char **table);
/* The summary's rows by thread, each region before those within it; NULL past the last. */
const struct tacho_region *tacho_regions_get(const struct tacho_regions *regions, size_t index);
/* As tacho_counters_note(), for what opening the events showed. */
const char *tacho_regions_note(const struct tacho_regions *regions, size_t index,
			       const char **hint);
/* Frees the regions, which no thread may be using. */
void tacho_regions_close(struct tacho_regions *regions);

/* ---- Steering: measuring only part of a program from outside ---- */

/*
 * Turns measuring on or off, for a program that `tacho stat -D -1` or `tacho record -D -1`
 * launched, and gives true once that is done. Otherwise it does nothing and gives false. Any number
 * of threads may call it, and so may children that have kept their environment and descriptors.
 */
bool tacho_steer(bool on);

/* ---- Samples: one iterator over a recording or a sampler ---- */

struct tacho_samples;

enum tacho_flag {
	TACHO_STACKS = 1 << 0, /* for a sampler: record whole stacks, as `tacho record -g` does */
	TACHO_LINES = 1 << 1, /* add source lines and inlined functions, from debug information */
	TACHO_ANY_OWNER = 1 << 2, /* for a file: read it even if it belongs to another user */
	TACHO_NO_DEBUGINFOD = 1 << 3, /* for a file: ask no server, whatever DEBUGINFOD_URLS says */
	/* For a sampler: add an "offcpu-time" sample for each wait, as `tacho record --off-cpu`
	   does. */
	TACHO_OFF_CPU = 1 << 4,
	/*
	 * For a sampler that runs for long: a sample's strings last only until the next call, so
	 * that it can forget the programs that have exited, and its memory stays flat.
	 */
	TACHO_FORGET = 1 << 5
};

struct tacho_file_options {
	size_t size; /* sizeof(struct tacho_file_options) */
	uint64_t flags; /* TACHO_LINES, TACHO_ANY_OWNER and TACHO_NO_DEBUGINFOD */
	const char *symfs; /* a folder to look for binaries in; NULL for the root */
};

struct tacho_frame {
	uint64_t address;
	const char *function; /* demangled; NULL if its name is not certain */
	const char *reason; /* why it has no name; NULL if it has one */
	const char *object; /* a path, "[kernel.kallsyms]" or "[unknown]" */
	const char *file; /* with TACHO_LINES, if it is known; otherwise NULL */
	uint32_t line;
	bool inlined; /* into the next frame, whose address it shares */
	bool in_kernel;
};

struct tacho_sample {
	const char *event;
	const char *thread_name; /* any bytes */
	int32_t pid, tid;
	int32_t cpu; /* -1 if it was not recorded */
	uint64_t time; /* in nanoseconds; CLOCK_MONOTONIC's from a sampler */
	uint64_t period; /* how many events the sample stands for */
	const char *cut; /* why the outermost callers are missing; NULL if none is known to be */
	size_t frame_count; /* at least 1 */
	const struct tacho_frame *const *frames; /* innermost first */
};

/*
 * Opens a recording in any form: standard input for "-", and perf.data for NULL. It may start
 * threads to unwind.
 */
struct tacho_error *tacho_samples_open(const char *path, const struct tacho_file_options *options,
				       struct tacho_samples **samples);
/*
 * Gives the next sample by time, until the next call; its strings last as long as the iterator,
 * but for TACHO_FORGET. It gives NULL at the end, or when a sampler has nothing ready. A damaged
 * file gives all its whole samples, and then TACHO_DAMAGED.
 */
struct tacho_error *tacho_samples_next(struct tacho_samples *samples,
				       const struct tacho_sample **sample);
/* Whether the last sample has been given. */
bool tacho_samples_ended(const struct tacho_samples *samples);
/* As tacho_counters_note(). What was lost, cut or left unnamed is added once the samples end. */
const char *tacho_samples_note(const struct tacho_samples *samples, size_t index,
			       const char **hint);
/* Frees an iterator that tacho_samples_open() made. */
void tacho_samples_close(struct tacho_samples *samples);

/* ---- Sampler: samples of a running program, for the host's own event loop ---- */

struct tacho_sampler;

struct tacho_sampler_options {
	size_t size; /* sizeof(struct tacho_sampler_options) */
	enum tacho_scope scope; /* whom to sample */
	int32_t pid; /* for TACHO_PROCESS; otherwise 0 */
	const char *cpus; /* only on these, such as "0-3,8", whatever the scope; NULL for all */
	uint64_t flags; /* TACHO_STACKS, TACHO_LINES, TACHO_OFF_CPU and TACHO_FORGET */
	uint64_t frequency; /* samples a second; 0 for about 4,000, or 1,000 with stacks */
	uint64_t period; /* or one sample for this many events */
};

/* What a sampler has lost since it was opened. */
struct tacho_losses {
	uint64_t samples; /* for any cause: the two below, the hardware, or a timer that was late */
	uint64_t samples_in_ring; /* the kernel's ring was full */
	uint64_t samples_in_queue; /* the host did not read them fast enough */
	uint64_t task_records; /* mmap, comm, fork and exit records, which samples are named by */
};

/*
 * Starts sampling the events, written as for `tacho record -e`; NULL is cycles, or else the clock.
 * A thread of the library's moves samples from the kernel to a queue of bounded size.
 */
struct tacho_error *tacho_sampler_open(const char *events,
				       const struct tacho_sampler_options *options,
				       struct tacho_sampler **sampler);
/* When this is readable, call tacho_samples_next() until it gives NULL. Never read or close it. */
int tacho_sampler_descriptor(const struct tacho_sampler *sampler);
/*
 * The sampler's own iterator, which never waits for samples, but reads binaries to name them. It
 * ends after a stop, or when `pid` has exited.
 */
struct tacho_samples *tacho_sampler_samples(struct tacho_sampler *sampler);
/* Gives the losses so far, at any time before the close. They last until the next call. */
const struct tacho_losses *tacho_sampler_losses(struct tacho_sampler *sampler);
/* Stops for good. The samples that were taken can still be read. */
struct tacho_error *tacho_sampler_stop(struct tacho_sampler *sampler);
/* Frees the sampler and its iterator. */
void tacho_sampler_close(struct tacho_sampler *sampler);

#ifdef __cplusplus
}
#endif

#endif
