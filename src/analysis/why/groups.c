/* Threads that do the same job, and the processes of a build or a script. */
#include "analysis/why/parts.h"
#include "base/text.h"

#define DIGITS "0123456789"

/* "pool-3-thread-12" becomes "pool-*-thread-*". */
static void pattern_write(const char *name, struct output *output)
{
	while (*name) {
		size_t digits = strspn(name, DIGITS);

		output_char(output, digits ? '*' : *name);
		name += MAX(digits, 1);
	}
}

static struct error *group_add(struct why *why, struct interner *keys,
			       const struct why_thread *thread)
{
	AUTO_OUTPUT struct output key = { 0 };
	uint32_t id;

	if (!thread->is_idle) {
		pattern_write(thread->name, &key);
		output_char(&key, '\0');
		output_text(&key, thread->entry ?: "");
	}
	TRY(output_flush(&key));
	TRY(interner_add(keys, output_string(&key), key.size, &id));
	TRY(vector_extend(&why->answer.groups, (size_t)id + 1));

	struct why_group *group = &why->answer.groups.items[id];
	if (group->thread_count++ == 0)
		*group = (struct why_group){ thread->name, thread->entry, 1,
					     .is_idle = thread->is_idle };
	if (!text_equal(group->name, thread->name) && !text_equal(group->name, output_string(&key)))
		TRY_ALLOCATE(group->name = arena_text(&why->texts, output_string(&key)));
	why_times_add(&group->times, &thread->times);
	return NULL;
}

static int group_compare(const void *left, const void *right)
{
	const struct why_group *a = left, *b = right;

	return COMPARE(a->is_idle, b->is_idle)				 ?:
		       COMPARE(why_wall(&b->times), why_wall(&a->times)) ?:
									   strcmp(a->name, b->name);
}

struct error *why_find_groups(struct why *why)
{
	CLEANUP(interner_free) struct interner keys = { 0 };

	vector_each(thread, &why->answer.threads)
		TRY(group_add(why, &keys, thread));
	vector_sort(&why->answer.groups, group_compare);
	return NULL;
}

static int process_compare(const void *left, const void *right)
{
	const struct why_process *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: COMPARE(a->pid, b->pid);
}

struct error *why_find_processes(struct why *why)
{
	CLEANUP(interner_free) struct interner pids = { 0 };
	CLEANUP(interner_free) struct interner programs = { 0 };
	struct why_answer *answer = &why->answer;

	vector_each(thread, &why->tally.threads) {
		const struct task *task = thread->task;
		bool is_idle = why->threads.items[thread - why->tally.threads.items]->is_idle;
		uint64_t time = is_idle ? 0 : why_wall(&thread->times) - thread->child_time;
		uint32_t id;

		/* ":PID" is a process whose name is not known. */
		if (task->process_name[0] != ':')
			TRY(interner_add_text(&programs, task->process_name, &id));
		TRY(interner_add(&pids, &(uint64_t){ task_key(task, task->pid) }, sizeof(uint64_t),
				 &id));
		TRY(vector_extend(&answer->processes, (size_t)id + 1));
		if (time >= answer->processes.items[id].time)
			answer->processes.items[id] =
				(struct why_process){ task->command_line ?: task->process_name,
						      task->pid, time };
	}
	answer->program_count = programs.entries.count;
	vector_sort(&answer->processes, process_compare);
	return NULL;
}
