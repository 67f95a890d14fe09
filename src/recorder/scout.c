#include "recorder/scout.h"

#include "kernel/proc.h"
#include "profile/object_mapping.h"

enum { MOST_BACKLOG = 4 << 20, BATCH = 64 };

struct scout_exec {
	int32_t pid;
	uint64_t time;
};

struct error *scout_init(struct scout *scout, struct recording *recording)
{
	*scout = (struct scout){ .recording = recording };
	return queue_init(&scout->queue);
}

void scout_offer(struct scout *scout, const struct record *record, uint64_t time)
{
	bool is_exec =
		record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	bool is_code =
		record->type == PERF_RECORD_MMAP2 && !(record->misc & PERF_RECORD_MISC_MMAP_DATA);

	if ((is_exec || is_code) && queue_backlog(&scout->queue) < MOST_BACKLOG)
		queue_add(&scout->queue, &(struct source_record){ .record = record, .time = time });
}

static struct error *command_add(struct recording *recording, int pid, uint64_t time,
				 struct output *words)
{
	const char *text = arena_text(&recording->arena, output_string(words));

	TRY_ALLOCATE(text);
	return vector_push(&recording->extras.commands,
			   (struct recorded_command){ .pid = pid, .time = time, .text = text });
}

struct error *scout_add_process(struct scout *scout, int pid)
{
	AUTO_OUTPUT struct output words = { 0 };

	return proc_command_line(pid, &words) ? command_add(scout->recording, pid, 0, &words) :
						NULL;
}

/* An earlier exec of the same process is dropped: /proc now shows this one's words. */
static struct error *exec_add(struct scout *scout, const struct source_record *source)
{
	struct comm_record comm;

	if (!comm_record_decode(source->record, &comm))
		return NULL;
	struct scout_exec exec = { .pid = comm.pid, .time = source->time };
	vector_each(earlier, &scout->unread) {
		if (earlier->pid == exec.pid) {
			*earlier = exec;
			return NULL;
		}
	}
	return vector_push(&scout->unread, exec);
}

static struct error *mapping_add(struct scout *scout, const struct source_record *source)
{
	struct mmap_record mmap;

	if (!scout->objects || !mmap_record_decode(source->record, &mmap))
		return NULL;
	struct object_mapping mapping = object_mapping_of(&mmap, source->time);
	return object_set_foresee(scout->objects, &mapping);
}

/* The kernel reports an exec before it has put the new words in place. */
static struct error *execs_read(struct scout *scout)
{
	AUTO_OUTPUT struct output words = { 0 };
	size_t kept = 0;

	vector_each(exec, &scout->unread) {
		char state;

		words.size = 0;
		if (proc_command_line(exec->pid, &words))
			TRY(command_add(scout->recording, exec->pid, exec->time, &words));
		else if ((state = proc_state(exec->pid)) == 'R' || state == 'D')
			scout->unread.items[kept++] = *exec;
	}
	scout->unread.count = kept;
	return NULL;
}

struct error *scout_run(struct scout *scout)
{
	struct source_record batch[BATCH];
	size_t count;

	do {
		queue_collect(&scout->queue);
		count = queue_read(&scout->queue, batch, BATCH);
		for (const struct source_record *at = batch; at < batch + count; at++)
			TRY(at->record->type == PERF_RECORD_COMM ? exec_add(scout, at) :
								   mapping_add(scout, at));
		queue_release(&scout->queue, count);
	} while (count == BATCH);
	return execs_read(scout);
}

void scout_free(struct scout *scout)
{
	queue_free(&scout->queue);
	vector_free(&scout->unread);
}
