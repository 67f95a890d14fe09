#include "live/early_pin.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "kernel/proc.h"
#include "session/object_mapping.h"

/* An exec maps the vDSO just before it lays out the arguments. Without one, it gets this long. */
#define LOADING_TIME MILLISECOND

enum { BATCH = 64 };

struct pending_exec {
	int32_t pid;
	uint64_t time;
	uint64_t loaded_by; /* by clock_now(); 0 once its vDSO is mapped */
};

struct error *early_pin_init(struct early_pin *early_pin, struct recording *recording)
{
	*early_pin = (struct early_pin){ .recording = recording };
	return queue_init(&early_pin->queue);
}

static struct error *command_add(struct early_pin *early_pin, int pid, uint64_t time,
				 struct output *words)
{
	const char *text = arena_text(&early_pin->recording->extras.texts, output_string(words));

	TRY_ALLOCATE(text);
	return vector_push(&early_pin->recording->extras.commands,
			   (struct recorded_command){ .pid = pid, .time = time, .text = text });
}

struct error *early_pin_add_process(struct early_pin *early_pin, int pid)
{
	AUTO_OUTPUT struct output words = { 0 };

	if (!cmdline_of_process(early_pin->cmdlines, pid, &words))
		return NULL;
	return command_add(early_pin, pid, 0, &words);
}

/* An earlier exec of the same process is dropped: /proc now shows this exec's command line. */
static struct error *exec_add(struct early_pin *early_pin, const struct source_record *source)
{
	struct comm_record comm;

	if (!comm_record_decode(source->record, &comm))
		return NULL;
	struct pending_exec exec = { comm.pid, source->time, clock_now() + LOADING_TIME };
	vector_each(earlier, &early_pin->unread) {
		if (earlier->pid == exec.pid) {
			*earlier = exec;
			return NULL;
		}
	}
	return vector_push(&early_pin->unread, exec);
}

static struct error *mapping_add(struct early_pin *early_pin, const struct source_record *source)
{
	struct mmap_record mmap;

	if (!mmap_record_decode(source->record, &mmap))
		return NULL;
	early_pin->last_mapped[(uint32_t)mmap.pid % EARLY_PIN_PID_CLASSES] = source->time;
	if (strcmp(mmap.path, "[vdso]") == 0) {
		vector_each(exec, &early_pin->unread)
			exec->loaded_by = exec->pid == mmap.pid ? 0 : exec->loaded_by;
	}
	struct object_mapping mapping = object_mapping_of(&mmap, source->time);
	return early_pin->objects ? object_set_pin_early(early_pin->objects, &mapping) : NULL;
}

/* The kernel reports an exec before /proc shows the new command line. */
static struct error *execs_read(struct early_pin *early_pin)
{
	AUTO_OUTPUT struct output words = { 0 };
	size_t kept = 0;

	vector_each(exec, &early_pin->unread) {
		char state;

		if (exec->loaded_by && clock_now() < exec->loaded_by) {
			early_pin->unread.items[kept++] = *exec;
			continue;
		}
		if (kill(exec->pid, 0) != 0 && errno == ESRCH)
			continue;
		words.size = 0;
		if (cmdline_of_process(early_pin->cmdlines, exec->pid, &words))
			TRY(command_add(early_pin, exec->pid, exec->time, &words));
		else if ((state = proc_state(exec->pid)) == 'R' || state == 'D')
			early_pin->unread.items[kept++] = *exec;
	}
	early_pin->unread.count = kept;
	return NULL;
}

struct error *early_pin_run(struct early_pin *early_pin)
{
	struct source_record batch[BATCH];
	size_t count;

	do {
		queue_collect(&early_pin->queue);
		count = queue_read(&early_pin->queue, batch, BATCH);
		for (const struct source_record *at = batch; at < batch + count; at++)
			TRY(at->record->type == PERF_RECORD_COMM ? exec_add(early_pin, at) :
								   mapping_add(early_pin, at));
		queue_release(&early_pin->queue, count);
	} while (count == BATCH);
	return execs_read(early_pin);
}

bool early_pin_has_mapped_since(const struct early_pin *early_pin, int32_t pid, uint64_t time)
{
	return early_pin->last_mapped[(uint32_t)pid % EARLY_PIN_PID_CLASSES] > time;
}

struct error *early_pin_forget(struct early_pin *early_pin, uint64_t time)
{
	struct recording_extras *extras = &early_pin->recording->extras;
	CLEANUP(arena_free) UNUSED struct arena old = extras->texts;
	size_t count = extras->commands.count;

	extras->texts = (struct arena){ 0 };
	extras->commands.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct recorded_command command = extras->commands.items[i];

		if (command.time <= time)
			continue;
		TRY_ALLOCATE(command.text = arena_text(&extras->texts, command.text));
		extras->commands.items[extras->commands.count++] = command;
	}
	return NULL;
}

void early_pin_free(struct early_pin *early_pin)
{
	queue_free(&early_pin->queue);
	vector_free(&early_pin->unread);
}
