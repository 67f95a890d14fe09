/* The keys that say who was running. */
#include <ctype.h>

#include "analysis/report/key.h"

static void comm_write(const struct cell *cell, struct output *output)
{
	output_text(output, cell->entry->task->name);
}

static uint64_t thread_number(const struct cell *cell)
{
	return (uint64_t)(int64_t)cell->entry->task->tid;
}

static uint64_t process_number(const struct cell *cell)
{
	return (uint64_t)(int64_t)cell->entry->task->pid;
}

static void thread_write(const struct cell *cell, struct output *output)
{
	output_format(output, "%7d:%s", cell->entry->task->tid, cell->entry->task->name);
}

static void process_write(const struct cell *cell, struct output *output)
{
	output_format(output, "%7d:%s", cell->entry->task->pid, cell->entry->task->process_name);
}

static void command_line_write(const struct cell *cell, struct output *output)
{
	output_text(output, task_command_line(cell->entry->task));
}

static void host_write(const struct cell *cell, struct output *output)
{
	output_text(output, cell->entry->task->host ?: "[unknown]");
}

static struct error *digitless_take(UNUSED struct report *report, const struct subject *subject,
				    struct output *text)
{
	for (const char *at = subject->item->task->name; *at; at++) {
		if (!isdigit((unsigned char)at[0]))
			output_char(text, *at);
		else if (!isdigit((unsigned char)at[1]))
			output_text(text, "<N>");
	}
	return NULL;
}

const struct key task_keys[] = {
	/* As in perf, "pid" is the thread's own id. */
	{ "pid", "    Pid:Command", KEY_RISING, .group_keys = GROUP_KEY_THREAD,
	  .number = thread_number, .write = thread_write },
	{ "comm", "Command", .group_keys = GROUP_KEY_COMM, .write = comm_write },
	{ "tid", "    Tid:Command", KEY_RISING, .group_keys = GROUP_KEY_THREAD,
	  .number = thread_number, .write = thread_write },
	{ "tgid", "   Tgid:Command", KEY_RISING, .group_keys = GROUP_KEY_PROCESS,
	  .number = process_number, .write = process_write },
	{ "cmdline", "Command Line", .flags = KEY_RAGGED, .group_keys = GROUP_KEY_COMMAND_LINE,
	  .write = command_line_write },
	{ "host", "Host", .group_keys = GROUP_KEY_HOST, .write = host_write },
	{ "comm_nodigit", "CommandNoDigit", .take_text = digitless_take },
	{ 0 },
};
