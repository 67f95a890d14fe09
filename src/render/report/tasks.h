/* The reports that list a recording's threads: --tasks, --mmaps and -T. */
#pragma once

#include "session/session.h"

/* Start as { recording }. */
struct task_list {
	const struct recording *recording;
	VECTOR(struct listed_task) tasks;
	struct id_map by_tid;
	struct arena arena;
};

/* Takes any item. Its task must outlast the list. */
MUST_CHECK struct error *task_list_add(struct task_list *list, const struct item *item);
/* Each thread below its parent, with its process's mappings if they are wanted. */
void task_list_write(const struct task_list *list, bool with_mappings, struct output *output);
/* The counts that `record -s` stored for each thread. */
MUST_CHECK struct error *task_list_write_counts(const struct task_list *list,
						struct output *output);
void task_list_free(struct task_list *list);
