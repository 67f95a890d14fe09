#include "analysis/stat/sheet.h"

#include "base/text.h"

struct error *stat_row_add_figure(struct stat_sheet *sheet, struct stat_row *row,
				  const struct stat_figure *figure)
{
	struct stat_figure **end = &row->figures;

	while (*end)
		end = &(*end)->next;
	TRY_ALLOCATE(*end = arena_copy(&sheet->arena, figure, sizeof(*figure)));
	(*end)->next = NULL;
	return NULL;
}

/* Rows lie by place and then by event, so their addresses break ties. */
static int row_compare_by_event(const void *left, const void *right)
{
	const struct stat_row *a = *(const struct stat_row *const *)left;
	const struct stat_row *b = *(const struct stat_row *const *)right;

	return a->event != b->event ? COMPARE(a->event, b->event) : COMPARE(a, b);
}

static int row_compare_by_value(const void *left, const void *right)
{
	const struct stat_row *a = *(const struct stat_row *const *)left;
	const struct stat_row *b = *(const struct stat_row *const *)right;

	if (a->event == b->event && a->value != b->value)
		return COMPARE(b->value, a->value);
	return row_compare_by_event(left, right);
}

struct error *stat_sheet_arrange(struct stat_sheet *sheet, bool hide_zeros)
{
	sheet->shown.count = 0;
	for (size_t i = 0; i < sheet->place_count * sheet->event_count; i++) {
		const struct stat_row *row = &sheet->rows[i];

		if (row->state != STAT_ABSENT && !row->event->hidden &&
		    !(hide_zeros && row->value == 0))
			TRY(vector_push(&sheet->shown, row));
	}
	if (sheet->grouping == STAT_PER_CPU)
		vector_sort(&sheet->shown, row_compare_by_event);
	else if (sheet->grouping == STAT_PER_THREAD)
		vector_sort(&sheet->shown, row_compare_by_value);
	return NULL;
}

void stat_sheet_free(struct stat_sheet *sheet)
{
	vector_free(&sheet->shown);
	arena_free(&sheet->arena);
}

bool stat_events_share_cgroup(const struct stat_event *a, const struct stat_event *b)
{
	return a->cgroup && b->cgroup ? text_equal(a->cgroup, b->cgroup) : a->cgroup == b->cgroup;
}

bool stat_event_is_cpu_time(const struct stat_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_TASK_CLOCK ||
		event->attr.config == PERF_COUNT_SW_CPU_CLOCK);
}
