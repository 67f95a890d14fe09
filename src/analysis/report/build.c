/* Sums what was collected into the tables' histograms. */
#include "analysis/report/report.h"
#include "analysis/report/tables.h"

/* Details that differ only in the weights after the keys' values belong to one entry. */
static struct error *details_group(struct report *report)
{
	CLEANUP(interner_free) struct interner groups = { 0 };
	uint32_t group;

	report->detail_groups.count = 0;
	vector_each(detail, &report->details.entries) {
		TRY(interner_add(&groups, detail->data, report->plan.slot_count * sizeof(uint64_t),
				 &group));
		TRY(vector_push(&report->detail_groups, group));
	}
	return NULL;
}

static void extras_add(const struct report *report, const struct profile_row *row, uint64_t *extras)
{
	static const enum extra of_mode[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = EXTRA_KERNEL,
		[PERF_RECORD_MISC_USER] = EXTRA_USER,
		[PERF_RECORD_MISC_GUEST_KERNEL] = EXTRA_GUEST_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = EXTRA_GUEST_USER,
	};

	extras[of_mode[row->cpu_mode & PERF_RECORD_MISC_CPUMODE_MASK]] += row->weight.period;
	if (!report->plan.sums_weights)
		return;
	const uint64_t *weights = interner_get(&report->details, row->detail);
	weights += report->plan.slot_count;
	for (enum extra extra = EXTRA_WEIGHT; extra < EXTRA_COUNT; extra++)
		extras[extra] += *weights++ * row->weight.samples;
}

static struct error *extras_sum(const struct report *report, struct result_table *table)
{
	TRY(vector_extend(&table->extras, table->histogram.counts.count * EXTRA_COUNT));
	for (size_t i = 0; i < report->profile.rows.count; i++) {
		const struct profile_row *row = &report->profile.rows.items[i];
		uint32_t entry = table->histogram.entry_of_row.items[i];

		if (entry != NO_ID)
			extras_add(report, row,
				   result_table_extras(table, entry,
						       table->column_of_event.items[row->event]));
	}
	return NULL;
}

static struct error *table_build(const struct report *report, struct result_table *table)
{
	const struct report_plan *plan = &report->plan;
	struct histogram_options options = {
		.column_of_event = table->column_of_event.items,
		.event_count = table->column_of_event.count,
		.column_count = (uint32_t)table->totals.count,
		.task_group_keys = plan->group_keys,
		.detail_groups = report->detail_groups.items,
		.children = plan->children,
		.trees = table->graphs,
	};

	TRY(histogram_build(&table->histogram, &report->profile, &report->frame_keys, &options));
	if (plan->sums_modes || plan->sums_weights)
		TRY(extras_sum(report, table));
	return result_table_sort(report, table);
}

struct error *report_build(struct report *report)
{
	result_tables_free(report);
	if (report->plan.sums_weights)
		TRY(details_group(report));
	TRY(frame_keys_update(&report->frame_keys));
	TRY(result_tables_divide(report));
	vector_each(table, &report->tables)
		TRY(table_build(report, table));
	return NULL;
}
