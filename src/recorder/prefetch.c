#include "recorder/prefetch.h"

#include "kernel/proc.h"
#include "profile/object_mapping.h"

enum { MOST_BACKLOG = 4 << 20, BATCH = 64 };

struct pending_exec {
	int32_t pid;
	uint64_t time;
};

struct error *prefetch_init(struct prefetch *prefetch, struct recording *recording)
{
	*prefetch = (struct prefetch){ .recording = recording };
	return queue_init(&prefetch->queue);
}

void prefetch_offer(struct prefetch *prefetch, const struct record *record, uint64_t time)
{
	bool is_exec =
		record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	bool is_code =
		record->type == PERF_RECORD_MMAP2 && !(record->misc & PERF_RECORD_MISC_MMAP_DATA);

	if ((is_exec || is_code) && queue_backlog(&prefetch->queue) < MOST_BACKLOG)
		queue_add(&prefetch->queue,
			  &(struct source_record){ .record = record, .time = time });
}

static struct error *command_add(struct prefetch *prefetch, int pid, uint64_t time,
				 struct output *words)
{
	const char *text = arena_text(&prefetch->command_lines, output_string(words));

	TRY_ALLOCATE(text);
	return vector_push(&prefetch->recording->extras.commands,
			   (struct recorded_command){ .pid = pid, .time = time, .text = text });
}

struct error *prefetch_add_process(struct prefetch *prefetch, int pid)
{
	AUTO_OUTPUT struct output words = { 0 };

	if (!cmdline_of_process(prefetch->cmdlines, pid, &words))
		return NULL;
	return command_add(prefetch, pid, 0, &words);
}

/* An earlier exec of the same process is dropped: /proc now shows this one's words. */
static struct error *exec_add(struct prefetch *prefetch, const struct source_record *source)
{
	struct comm_record comm;

	if (!comm_record_decode(source->record, &comm))
		return NULL;
	struct pending_exec exec = { .pid = comm.pid, .time = source->time };
	vector_each(earlier, &prefetch->unread) {
		if (earlier->pid == exec.pid) {
			*earlier = exec;
			return NULL;
		}
	}
	return vector_push(&prefetch->unread, exec);
}

static struct error *mapping_add(struct prefetch *prefetch, const struct source_record *source)
{
	struct mmap_record mmap;

	if (!mmap_record_decode(source->record, &mmap))
		return NULL;
	prefetch->last_mapped[(uint32_t)mmap.pid % PREFETCH_PID_CLASSES] = source->time;
	struct object_mapping mapping = object_mapping_of(&mmap, source->time);
	return prefetch->objects ? object_set_foresee(prefetch->objects, &mapping) : NULL;
}

/* The kernel reports an exec before it has put the new words in place. */
static struct error *execs_read(struct prefetch *prefetch)
{
	AUTO_OUTPUT struct output words = { 0 };
	size_t kept = 0;

	vector_each(exec, &prefetch->unread) {
		char state;

		words.size = 0;
		if (cmdline_of_process(prefetch->cmdlines, exec->pid, &words))
			TRY(command_add(prefetch, exec->pid, exec->time, &words));
		else if ((state = proc_state(exec->pid)) == 'R' || state == 'D')
			prefetch->unread.items[kept++] = *exec;
	}
	prefetch->unread.count = kept;
	return NULL;
}

struct error *prefetch_run(struct prefetch *prefetch)
{
	struct source_record batch[BATCH];
	size_t count;

	do {
		queue_collect(&prefetch->queue);
		count = queue_read(&prefetch->queue, batch, BATCH);
		for (const struct source_record *at = batch; at < batch + count; at++)
			TRY(at->record->type == PERF_RECORD_COMM ? exec_add(prefetch, at) :
								   mapping_add(prefetch, at));
		queue_release(&prefetch->queue, count);
	} while (count == BATCH);
	return execs_read(prefetch);
}

bool prefetch_has_mapped_since(const struct prefetch *prefetch, int32_t pid, uint64_t time)
{
	return prefetch->last_mapped[(uint32_t)pid % PREFETCH_PID_CLASSES] > time;
}

void prefetch_free(struct prefetch *prefetch)
{
	queue_free(&prefetch->queue);
	vector_free(&prefetch->unread);
	arena_free(&prefetch->command_lines);
}
