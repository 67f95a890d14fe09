/*
 * Rows are sorted by one criterion at a time, and only the runs that tie go on to the next. Each
 * criterion is read once for a row, so the comparisons touch nothing but a small array.
 */
#include "analysis/report/tables.h"
#include "base/text.h"

enum { MARK_LENGTH = 4 };

struct criterion {
	const struct column
		*column; /* NULL: the depth of the call graph, which puts callers first */
	uint32_t member;
};

struct ranked {
	uint64_t rank; /* or where its text starts */
	uint32_t entry;
	bool ties; /* with the one before */
};

struct sorter {
	const struct report *report;
	const struct result_table *table;
	VECTOR(struct criterion) criteria;
	VECTOR(struct ranked) rows;
	struct output texts;
};

static void sorter_free(struct sorter *sorter)
{
	vector_free(&sorter->criteria);
	vector_free(&sorter->rows);
	output_free(&sorter->texts);
}

static struct error *criteria_add(struct sorter *sorter, const struct column *column)
{
	const struct report_plan *plan = &sorter->report->plan;
	uint32_t members = key_is_measure(column->key) ? sorter->table->histogram.column_count : 1;
	int64_t chosen = plan->options.group_sort_index;

	if (chosen > 0 && chosen < members)
		TRY(vector_push(&sorter->criteria, (struct criterion){ column, (uint32_t)chosen }));
	for (uint32_t member = 0; member < members; member++)
		TRY(vector_push(&sorter->criteria, (struct criterion){ column, member }));
	if (sorter->table->graphs && text_equal(column->key->name, "overhead_children"))
		TRY(vector_push(&sorter->criteria, (struct criterion){ 0 }));
	return NULL;
}

/* Lower comes first. */
static uint64_t row_rank(struct sorter *sorter, const struct criterion *criterion, uint32_t entry)
{
	if (!criterion->column) {
		const uint32_t *reach = sorter->table->histogram.entries.items[entry].reach;

		return sorter->report->plan.options.graph.order == GRAPH_CALLER_FIRST ?
			       NO_ID - reach[TOWARD_CALLEES] :
			       reach[TOWARD_CALLERS];
	}
	struct cell cell = report_cell(sorter->report, sorter->table, entry, criterion->column,
				       criterion->member);
	if (cell.key->kind != KEY_TEXT || cell.key->number)
		return cell.key->kind <= KEY_RISING ? cell_number(&cell) : ~cell_number(&cell);
	size_t start = sorter->texts.size + (cell.key->flags & KEY_MARKED ? MARK_LENGTH : 0);
	cell_write(&cell, &sorter->texts);
	output_char(&sorter->texts, '\0');
	return start;
}

static int rank_compare(const void *left, const void *right, void *texts)
{
	const struct ranked *a = left, *b = right;

	return texts ? strcmp((char *)texts + a->rank, (char *)texts + b->rank) :
		       COMPARE(a->rank, b->rank);
}

static int row_compare(const void *left, const void *right, void *texts)
{
	const struct ranked *a = left, *b = right;
	int order = rank_compare(left, right, texts);

	return order ? order : COMPARE(a->entry, b->entry);
}

static struct error *run_sort(struct sorter *sorter, const struct criterion *criterion,
			      struct ranked *rows, size_t count)
{
	uint32_t *entries = sorter->table->rows.items; /* free for this until the sorting is done */
	bool sorted = true;

	sorter->texts.size = 0;
	for (size_t i = 0; i < count; i++)
		entries[i] = rows[i].entry;
	for (size_t i = 0; i < count; i++) {
		if (criterion->column && !key_is_measure(criterion->column->key))
			histogram_prefetch(&sorter->table->histogram, entries + i, count - i);
		rows[i].rank = row_rank(sorter, criterion, entries[i]);
	}
	TRY(output_flush(&sorter->texts));
	char *texts = sorter->texts.size ? sorter->texts.data : NULL;
	for (size_t i = 1; i < count && sorted; i++)
		sorted = rank_compare(&rows[i - 1], &rows[i], texts) <= 0;
	if (!sorted)
		qsort_r(rows, count, sizeof(*rows), row_compare, texts);
	rows[0].ties = false;
	for (size_t i = 1; i < count; i++)
		rows[i].ties = rank_compare(&rows[i - 1], &rows[i], texts) == 0;
	return NULL;
}

static struct error *ties_break(struct sorter *sorter, const struct criterion *criterion)
{
	struct ranked *rows = sorter->rows.items;

	for (size_t first = 0, end; first < sorter->rows.count; first = end) {
		end = first + 1;
		while (end < sorter->rows.count && rows[end].ties)
			end++;
		if (end - first > 1)
			TRY(run_sort(sorter, criterion, rows + first, end - first));
	}
	return NULL;
}

static bool entry_is_shown(const struct report *report, const struct result_table *table,
			   uint32_t entry)
{
	const char *part = report->plan.options.row_part;
	int64_t chosen = report->plan.options.group_sort_index;
	uint32_t member = chosen < table->histogram.column_count ? (uint32_t)chosen : 0;

	if (part && !strstr(histogram_frame_key(&table->histogram, entry)->function->name, part))
		return false;
	return percent_of(histogram_counts(&table->histogram, entry, member)->total.period,
			  table->totals.items[member].period) >= report->plan.options.percent_limit;
}

struct error *result_table_sort(const struct report *report, struct result_table *table)
{
	CLEANUP(sorter_free) struct sorter sorter = { .report = report, .table = table };
	const struct report_plan *plan = &report->plan;

	for (uint32_t i = 0; i < plan->column_count; i++)
		TRY(criteria_add(&sorter, &plan->columns[plan->order[i]]));
	for (uint32_t entry = 0; entry < table->histogram.entries.count; entry++) {
		if (entry_is_shown(report, table, entry))
			TRY(vector_push(&sorter.rows,
					(struct ranked){ .entry = entry, .ties = true }));
	}
	TRY(vector_reserve(&table->rows, sorter.rows.count));
	vector_each(criterion, &sorter.criteria)
		TRY(ties_break(&sorter, criterion));
	vector_each(row, &sorter.rows)
		TRY(vector_push(&table->rows, row->entry));
	return NULL;
}
