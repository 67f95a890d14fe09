#include "symbols/jit/jit_origin.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/locate/process.h"

/* Files and processes are dated by the tick, and perf's clock is only close to CLOCK_MONOTONIC. */
#define TICK_SLACK (20 * MILLISECOND)
#define ESTIMATE_SLACK SECOND

/* By CLOCK_REALTIME, as all times here are. A pipe is read as it is written. */
static uint64_t recording_end(const struct object_options *options)
{
	if (options->wall_offset && options->last_time)
		return options->wall_offset + options->last_time;
	return options->written_at ?: clock_read(CLOCK_REALTIME);
}

/* Without the recording's clock each estimate can only be late, so the earliest is the best. */
static uint64_t earliest_start(const struct object_options *options, uint64_t process_time)
{
	if (options->wall_offset)
		return options->wall_offset + process_time - TICK_SLACK;

	uint64_t in_this_boot = clock_read(CLOCK_REALTIME) - clock_now() + process_time;
	uint64_t start = MIN(in_this_boot, recording_end(options));

	if (options->written_at && process_time < options->last_time)
		start = MIN(start, options->written_at - (options->last_time - process_time));
	if (options->created_at && process_time)
		start = MIN(start, options->created_at);
	return start - MIN(start, ESTIMATE_SLACK);
}

/*
 * A process that outlives the recording may go on writing. If it has gone since, that is believed
 * only of one that the recorder attached to, and of a file that it had by then.
 */
static bool is_of_later_process(const struct object_options *options,
				const struct object_mapping *mapping, const struct statx *file)
{
	uint64_t end = MAX(recording_end(options), options->written_at) + TICK_SLACK;
	uint64_t written = time_from_statx(file->stx_mtime),
		 holder = process_start_time(mapping->pid);

	if (written <= end || (holder && holder <= recording_end(options)))
		return false;
	return mapping->process_time != 0 || (holder && holder <= written + TICK_SLACK) ||
	       !(file->stx_mask & STATX_BTIME) || time_from_statx(file->stx_btime) > end;
}

static bool has_trusted_owner(const struct object_options *options, int32_t pid, uint32_t owner)
{
	uint64_t holder = process_start_time(pid);
	struct stat process;
	struct path path;

	if (owner == 0 || owner == geteuid() || owner == options->owner)
		return true;
	return holder && holder <= recording_end(options) &&
	       stat(path_format(&path, "/proc/%d", pid), &process) == 0 && process.st_uid == owner;
}

const char *jit_file_objection(const struct object_options *options,
			       const struct object_mapping *mapping, int fd, bool is_dump)
{
	struct utsname system;
	struct statx file;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &file) != 0)
		return "cannot be dated";
	if (options->hostname && uname(&system) == 0 &&
	    !text_equal(options->hostname, system.nodename))
		return "is on another host than the recorded one";
	if (is_of_later_process(options, mapping, &file))
		return "was written after the recording, perhaps by another process";
	/* The process itself has mapped its dump, so that one is neither older nor a stranger's. */
	if (is_dump)
		return NULL;
	if (time_from_statx(file.stx_mtime) < earliest_start(options, mapping->process_time))
		return "is older than the process";
	return has_trusted_owner(options, mapping->pid, file.stx_uid) ? NULL :
									"belongs to another user";
}
