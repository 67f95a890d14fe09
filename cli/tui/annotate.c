#include "cli/tui/annotate.h"

/* Of the samples that the zoom into a task keeps. */
static struct error *hot_addresses_of_function(struct hot_addresses *hot_addresses,
					       const struct browser *browser,
					       const struct function *function)
{
	const struct profile *profile = browser->profile;
	struct session *session = profile->session;
	struct profile kept = { session, .stacks = profile->stacks }; /* which it only borrows */
	struct error *error = NULL;

	vector_each(row, &profile->rows) {
		if (!error &&
		    (function->dso->is_language ||
		     session->locations.items[row->location]->dso == function->dso) &&
		    zooms_keep_task(&browser->outline.zooms, session->tasks.items[row->task]))
			error = vector_push(&kept.rows, *row);
	}
	error = error ?: hot_addresses_build(hot_addresses, &kept);
	vector_free(&kept.rows);
	return error;
}

static struct error *function_annotate(struct browser *browser, const struct function *function)
{
	const struct outline *outline = &browser->outline;
	const struct result_table *table = outline->table;
	uint32_t count = table->histogram.column_count;
	AUTO_FREE uint32_t *events = calloc(count, sizeof(*events));
	AUTO_FREE struct listing_column *columns = calloc(count, sizeof(*columns));
	CLEANUP(hot_addresses_free) struct hot_addresses hot_addresses = { events, count };
	CLEANUP(annotation_free) struct annotation annotation = { 0 };
	const struct hot_function cold = { function };

	TRY_ALLOCATE(events);
	TRY_ALLOCATE(columns);
	for (uint32_t i = 0; i < count; i++) {
		events[i] = table->events.items[i]->index;
		columns[i] = (struct listing_column){ table->events.items[i]->name,
						      table->totals.items[i] };
	}
	TRY(hot_addresses_of_function(&hot_addresses, browser, function));
	TRY(annotation_build(&annotation, outline->report->session, &hot_addresses,
			     hot_addresses_find(&hot_addresses, function) ?: &cold,
			     &browser->annotating));
	TRY(page_add_annotation(&browser->page, &annotation, columns,
				&(struct listing_style){ 0 }));
	output_text(&browser->page.title, page_text(&browser->page, 0));
	if (!page_go_hottest(&browser->page))
		output_text(&browser->message, "no sample was taken in this function itself");
	return NULL;
}

/* An inlined function is shown in the one that holds its code. */
struct error *browser_annotate(struct browser *browser)
{
	const struct report *report = browser->outline.report;
	const struct outline_line *line = outline_current(&browser->outline);
	const struct location *location = &report->frame_keys.list.items[line->frame_key].location;
	const struct function *function;

	if (line->depth == 0 && !(report->plan.group_keys & (GROUP_KEY_FUNCTION | GROUP_KEY_LINE)))
		return error_hint(error_new(ERROR_USAGE, "this row is not a function"),
				  "add sym to -s");
	if (location->cut)
		return error_new(ERROR_USAGE, "this mark stands for callers that are not known");
	TRY(names_function(report->session, report->session->locations.items[location->id],
			   &function));
	return function_annotate(browser, function);
}
