#include "analysis/report/tables.h"

#include "analysis/events.h"

static const struct recorded_event *event_find(const struct recording *recording,
					       bool (*matches)(const struct recorded_event *event))
{
	vector_each(event, &recording->events) {
		if (matches(*event))
			return *event;
	}
	return NULL;
}

static bool event_is_member(const struct recorded_event *event)
{
	return event->leader != event->index;
}

struct error *result_tables_check(const struct report *report)
{
	const struct recording *recording = report->session->recording;

	if (report->plan.options.grouping != GROUP_WALL)
		return NULL;
	if (!event_find(recording, recorded_is_off_cpu))
		return error_hint(error_new(ERROR_FAILED, "the recording has no time off the CPU"),
				  "record with --off-cpu");
	if (!event_find(recording, recorded_is_clock))
		return error_hint(error_new(ERROR_FAILED, "no event of the recording counts the "
							  "nanoseconds on the CPU"),
				  "record with --off-cpu -e task-clock");
	return NULL;
}

static struct weight event_total(const struct report *report, const struct recorded_event *event)
{
	return event->index < report->totals.count ? report->totals.items[event->index] :
						     (struct weight){ 0 };
}

static struct error *table_add_event(const struct report *report, struct result_table *table,
				     const struct recorded_event *event, size_t column)
{
	while (table->column_of_event.count <= event->index)
		TRY(vector_push(&table->column_of_event, NO_ID));
	table->column_of_event.items[event->index] = (uint32_t)column;
	TRY(vector_extend(&table->totals, column + 1));
	weight_add(&table->totals.items[column], event_total(report, event));
	table->graphs |= column == 0 && report->plan.graphs && recorded_has_stacks(event);
	return vector_push(&table->events, event);
}

static struct error *tables_divide_wall(struct report *report)
{
	const struct recording *recording = report->session->recording;

	TRY(vector_extend(&report->tables, 1));
	TRY(table_add_event(report, report->tables.items, event_find(recording, recorded_is_clock),
			    0));
	vector_each(event, &recording->events) {
		if (recorded_is_wait(*event))
			TRY(table_add_event(report, report->tables.items, *event, 0));
	}
	return NULL;
}

static bool event_is_shown(const struct report *report, const struct recorded_event *event)
{
	const struct report_options *options = &report->plan.options;
	bool has_samples = event_total(report, event).samples > 0;

	if (has_samples || !options->show_empty_events || !options->hide_empty_siblings)
		return has_samples || options->show_empty_events;
	vector_each(other, &report->session->recording->events) {
		if (events_are_siblings(*other, event) &&
		    (event_total(report, *other).samples > 0 || (*other)->index < event->index))
			return false;
	}
	return true;
}

/* Of the tables of one event on several kinds of core, the heaviest comes first. */
static void siblings_order(struct report *report)
{
	vector_each(table, &report->tables) {
		for (struct result_table *later = table + 1; later <= vector_last(&report->tables);
		     later++) {
			if (later->totals.items[0].period <= table->totals.items[0].period ||
			    !events_are_siblings(table->events.items[0], later->events.items[0]))
				continue;
			struct result_table lighter = *table;
			*table = *later;
			*later = lighter;
		}
	}
}

struct error *result_tables_divide(struct report *report)
{
	const struct recording *recording = report->session->recording;
	const struct report_options *options = &report->plan.options;
	bool together =
		options->grouping == GROUP_ALWAYS && !event_find(recording, event_is_member);
	uint32_t open_group = NO_ID;

	if (options->grouping == GROUP_WALL)
		return tables_divide_wall(report);
	vector_each(each, &recording->events) {
		const struct recorded_event *event = *each;
		uint32_t group = options->grouping == GROUP_NONE ? event->index : event->leader;

		if (!event_is_shown(report, event))
			continue;
		if (open_group == NO_ID || (group != open_group && !together))
			TRY(vector_extend(&report->tables, report->tables.count + 1));
		open_group = group;
		struct result_table *table = vector_last(&report->tables);
		TRY(table_add_event(report, table, event, table->events.count));
	}
	siblings_order(report);
	return NULL;
}

void result_tables_free(struct report *report)
{
	vector_each(table, &report->tables) {
		vector_free(&table->events);
		vector_free(&table->column_of_event);
		vector_free(&table->totals);
		histogram_free(&table->histogram);
		vector_free(&table->extras);
		vector_free(&table->rows);
	}
	vector_free(&report->tables);
}
