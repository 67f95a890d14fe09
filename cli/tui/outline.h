/*
 * One table of a report as a list of lines: the rows that the zooms keep, each followed by the open
 * part of its call tree. It knows nothing of terminals or keys.
 *
 * A line is known by a hash of its own name and those above it. What is open and what is selected
 * therefore carry over to another table, a later build, and a report of another session.
 */
#pragma once

#include "analysis/call_tree.h"
#include "cli/tui/viewport.h"
#include "cli/tui/zoom.h"
#include "render/report/grid.h"

enum fold { FOLD_NONE, FOLD_CLOSED, FOLD_OPEN };

struct outline_line {
	uint64_t identity; /* 0 in a row until it is needed */
	struct weight weight;
	float percent;
	uint32_t entry;
	uint32_t frame_key;
	uint32_t depth; /* 0 for a row, and otherwise the frames on the way from it */
	uint32_t indent; /* the forks on that way */
	uint8_t fold;
	bool follows; /* it has all the samples of the frame above, and opens and closes with it */
};

struct outline_lines {
	VECTOR(struct outline_line) list;
};

/* All zeros is an outline of nothing. */
struct outline {
	const struct report *report;
	const struct result_table *table;
	size_t table_index;
	struct grid grid;
	struct zooms zooms;
	bool reversed; /* trees grow against the plan's direction */

	struct outline_lines lines;
	size_t row_count;
	uint64_t own_period; /* of the samples that were taken in those rows */
	struct viewport viewport;
	uint64_t selected; /* an identity; 0 keeps the cursor at the top */

	bool all_open;
	struct id_map folds; /* by identity: what the user has chosen */
	struct call_tree tree;
	uint32_t tree_entry;
	struct output scratch;
};

/* After each report_build(), and each change of `table_index`. The report must have a table. */
MUST_CHECK struct error *outline_show(struct outline *outline, const struct report *report);
/* After a change of the zooms or the direction. */
MUST_CHECK struct error *outline_arrange(struct outline *outline);
/* After the cursor has moved: the line under it stays selected from now on. */
void outline_select(struct outline *outline);

/* Opens or closes the selected line; `deeply`, all below it as well. */
MUST_CHECK struct error *outline_toggle(struct outline *outline, bool deeply);
/* Opens every line that reaches the graph's threshold, or closes all. */
MUST_CHECK struct error *outline_fold_all(struct outline *outline, bool open);

enum tree_direction outline_direction(const struct outline *outline);
void outline_free(struct outline *outline);

/* NULL if there are no lines. */
static inline struct outline_line *outline_current(const struct outline *outline)
{
	return outline->lines.list.count ? &outline->lines.list.items[outline->viewport.cursor] :
					   NULL;
}
