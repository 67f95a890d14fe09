#include "capture/sample/exec_storm.h"

/* With execs further apart, polling would wake more often than their records do. */
#define MAX_EXEC_GAP (6 * STORM_POLL_PERIOD)
/* A process that exits sooner is as a rule gone before the consumer could look. */
#define LASTING_AGE STORM_POLL_PERIOD
/* By then the consumer has its command line, and has seen its first samples. */
#define SETTLED_AGE (100 * MILLISECOND)

enum { LONG_STREAK = 8, SHORT_STREAK = 4, MAX_KNOWN_FILES = 4096 };

static struct young_process *young_find(struct exec_storm *storm, int32_t pid)
{
	for (size_t i = 0; i < storm->young_count; i++) {
		if (storm->young[i].pid == pid)
			return &storm->young[i];
	}
	return NULL;
}

static void young_remove(struct exec_storm *storm, struct young_process *process)
{
	if (process)
		*process = storm->young[--storm->young_count];
}

static unsigned streak_after(unsigned streak, bool goes_on)
{
	return goes_on ? MIN(streak + 1, LONG_STREAK) : 0;
}

static void exec_see(struct exec_storm *storm, int32_t pid, uint64_t time)
{
	storm->quick_streak =
		streak_after(storm->quick_streak, time < storm->last_exec + MAX_EXEC_GAP);
	storm->last_exec = time;
	young_remove(storm, young_find(storm, pid));
	if (storm->young_count < MAX_YOUNG_PROCESSES)
		storm->young[storm->young_count++] = (struct young_process){ pid, time };
}

static void exit_see(struct exec_storm *storm, int32_t tid, uint64_t time)
{
	struct young_process *process = young_find(storm, tid);

	if (!process)
		return;
	storm->brief_streak =
		streak_after(storm->brief_streak, time < process->exec_time + LASTING_AGE);
	young_remove(storm, process);
}

/* Only a build id shows that a file still holds what it held before. */
static bool file_was_known(struct exec_storm *storm, const struct mmap_record *mmap)
{
	if (mmap->build_id.size == 0)
		return strcmp(mmap->path, "[vdso]") == 0;
	uint64_t key = hash_bytes(hash_bytes(0, mmap->build_id.bytes, mmap->build_id.size),
				  mmap->path, strlen(mmap->path));

	if (id_map_get(&storm->known_files, key) != NO_ID)
		return true;
	if (storm->known_files.count == MAX_KNOWN_FILES)
		id_map_clear(&storm->known_files);
	error_discard(id_map_set(&storm->known_files, key, 0));
	return false;
}

static void mapping_see(struct exec_storm *storm, const struct mmap_record *mmap, bool is_code)
{
	if ((is_code && !file_was_known(storm, mmap)) || !young_find(storm, mmap->pid))
		storm->has_news = true;
}

void exec_storm_see(struct exec_storm *storm, const struct record *record, uint64_t time)
{
	struct comm_record comm;
	struct mmap_record mmap;
	struct task_record task;

	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm) && comm.is_exec)
		exec_see(storm, comm.pid, time);
	else if (record->type == PERF_RECORD_MMAP2 && mmap_record_decode(record, &mmap))
		mapping_see(storm, &mmap, !(record->misc & PERF_RECORD_MISC_MMAP_DATA));
	else if (record->type == PERF_RECORD_EXIT && task_record_decode(record, &task))
		exit_see(storm, task.tid, time);
	else if (record->type == PERF_RECORD_LOST)
		storm->has_news = true;
}

bool exec_storm_is_on(const struct exec_storm *storm, uint64_t now)
{
	return storm->quick_streak == LONG_STREAK && now < storm->last_exec + MAX_EXEC_GAP;
}

bool exec_storm_spares_consumer(struct exec_storm *storm, uint64_t now)
{
	bool is_needed = storm->has_news || storm->brief_streak < SHORT_STREAK;

	storm->has_news = false;
	for (size_t i = storm->young_count; i-- > 0;) {
		is_needed |= now >= storm->young[i].exec_time + LASTING_AGE;
		if (now >= storm->young[i].exec_time + SETTLED_AGE)
			young_remove(storm, &storm->young[i]);
	}
	return !is_needed && exec_storm_is_on(storm, now);
}

void exec_storm_free(struct exec_storm *storm)
{
	id_map_free(&storm->known_files);
}
