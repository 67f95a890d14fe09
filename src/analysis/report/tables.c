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

struct error *sheets_check(const struct report *report)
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

static struct weight event_whole(const struct report *report, const struct recorded_event *event)
{
	return event->index < report->wholes.count ? report->wholes.items[event->index] :
						     (struct weight){ 0 };
}

static struct error *sheet_add_event(const struct report *report, struct result_table *sheet,
				     const struct recorded_event *event, size_t column)
{
	while (sheet->column_of_event.count <= event->index)
		TRY(vector_push(&sheet->column_of_event, NO_ID));
	sheet->column_of_event.items[event->index] = (uint32_t)column;
	TRY(vector_extend(&sheet->wholes, column + 1));
	weight_add(&sheet->wholes.items[column], event_whole(report, event));
	sheet->graphs |= column == 0 && report->plan.graphs && recorded_has_stacks(event);
	return vector_push(&sheet->events, event);
}

static struct error *sheets_divide_wall(struct report *report)
{
	const struct recording *recording = report->session->recording;

	TRY(vector_extend(&report->sheets, 1));
	TRY(sheet_add_event(report, report->sheets.items, event_find(recording, recorded_is_clock),
			    0));
	return sheet_add_event(report, report->sheets.items,
			       event_find(recording, recorded_is_off_cpu), 0);
}

static bool event_is_shown(const struct report *report, const struct recorded_event *event)
{
	const struct report_options *options = &report->plan.options;
	bool has_samples = event_whole(report, event).samples > 0;

	if (has_samples || !options->show_empty_events || !options->hide_empty_siblings)
		return has_samples || options->show_empty_events;
	vector_each(other, &report->session->recording->events) {
		if (events_are_siblings(*other, event) &&
		    (event_whole(report, *other).samples > 0 || (*other)->index < event->index))
			return false;
	}
	return true;
}

/* Of the sheets of one event on several kinds of core, the heaviest comes first. */
static void siblings_order(struct report *report)
{
	vector_each(sheet, &report->sheets) {
		for (struct result_table *later = sheet + 1; later <= vector_last(&report->sheets);
		     later++) {
			if (later->wholes.items[0].period <= sheet->wholes.items[0].period ||
			    !events_are_siblings(sheet->events.items[0], later->events.items[0]))
				continue;
			struct result_table lighter = *sheet;
			*sheet = *later;
			*later = lighter;
		}
	}
}

struct error *sheets_divide(struct report *report)
{
	const struct recording *recording = report->session->recording;
	const struct report_options *options = &report->plan.options;
	bool together =
		options->grouping == GROUP_ALWAYS && !event_find(recording, event_is_member);
	uint32_t open_group = NO_ID;

	if (options->grouping == GROUP_WALL)
		return sheets_divide_wall(report);
	vector_each(each, &recording->events) {
		const struct recorded_event *event = *each;
		uint32_t group = options->grouping == GROUP_NONE ? event->index : event->leader;

		if (!event_is_shown(report, event))
			continue;
		if (open_group == NO_ID || (group != open_group && !together))
			TRY(vector_extend(&report->sheets, report->sheets.count + 1));
		open_group = group;
		struct result_table *sheet = vector_last(&report->sheets);
		TRY(sheet_add_event(report, sheet, event, sheet->events.count));
	}
	siblings_order(report);
	return NULL;
}

void sheets_free(struct report *report)
{
	vector_each(sheet, &report->sheets) {
		vector_free(&sheet->events);
		vector_free(&sheet->column_of_event);
		vector_free(&sheet->wholes);
		histogram_free(&sheet->table);
		vector_free(&sheet->extras);
		vector_free(&sheet->rows);
	}
	vector_free(&report->sheets);
}
