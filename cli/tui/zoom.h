/*
 * The zooms and the search that narrow a table to some of its rows. They hold names and numbers
 * of their own, so they outlast the report that they were taken from.
 */
#pragma once

#include "analysis/report/report.h"

enum zoom_kind { ZOOM_TASK, ZOOM_OBJECT, ZOOM_KERNEL, ZOOM_SEARCH, ZOOM_KIND_COUNT };

struct zoom {
	enum zoom_kind kind;
	char *text; /* a name, or what is searched for */
	unsigned group_key; /* what makes a task the same: its thread, its process or its name */
	int32_t number; /* the tid or pid */
};

/* All zeros shows everything. */
struct zooms {
	struct zoom list[ZOOM_KIND_COUNT]; /* the latest last; one of a kind */
	size_t count;
};

/*
 * Into the task or the object of an entry, or the kernel. Fails if rows are not told apart by it.
 */
MUST_CHECK struct error *zooms_enter(struct zooms *zooms, enum zoom_kind kind,
				     const struct report *report, const struct hist_entry *entry);
/* Replaces the search; "" ends it. */
MUST_CHECK struct error *zooms_search(struct zooms *zooms, const char *text);
/* Says whether there was one of that kind. */
bool zooms_leave(struct zooms *zooms, enum zoom_kind kind);

bool zooms_keep_task(const struct zooms *zooms, const struct task *task);
bool zooms_keep(const struct zooms *zooms, const struct report *report,
		const struct result_table *table, uint32_t entry, struct output *scratch);
/* As in "thread app > object libc.so.6". */
void zooms_describe(const struct zooms *zooms, struct output *output);
void zooms_free(struct zooms *zooms);

/* The values of an entry's keys, in full and a line each, in place of what `scratch` held. */
const char *entry_spell(const struct report *report, const struct result_table *table,
			uint32_t entry, struct output *scratch);
