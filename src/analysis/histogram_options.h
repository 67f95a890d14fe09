/* Which of a profile's rows a histogram takes, and which of them share an entry. */
#pragma once

#include "analysis/frame_keys.h"
#include "analysis/profile.h"

struct histogram_options {
	/* By event: the column that it adds to, or NO_ID. Later events are left out. */
	const uint32_t *column_of_event;
	size_t event_count;
	uint32_t column_count;
	unsigned task_group_keys;
	/* By detail: those with the same number share an entry. NULL keeps all of them apart. */
	const uint32_t *detail_groups;
	/* Leaves out the rows for which it gives false. May be NULL. */
	bool (*keeps)(const void *context, const struct profile_row *row);
	const void *context;
	bool children; /* callers get entries too, and every entry a total */
	bool trees; /* keep the paths of column 0, for call_tree.h */
};

/* What GROUP_KEY_COMMAND_LINE compares: the process's name stands in where none was recorded. */
static inline const char *task_command_line(const struct task *task)
{
	return task->command_line ? task->command_line : task->process_name;
}
