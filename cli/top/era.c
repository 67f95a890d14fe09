#include "cli/top/era.h"

enum { MAX_GROWTH = 32 << 20 };

/* What each costs a session and its report, with the tasks and objects that a record brings. */
enum { RECORD_BYTES = 512, LOCATION_BYTES = 256, VALUE_BYTES = 128 };

struct error *era_open(const struct top_settings *settings, struct live *live, struct era **result)
{
	const struct input_options *input = &settings->input;
	struct source *source = live_source(live);
	AUTO(era_close) struct era *era = calloc(1, sizeof(*era));
	struct report_plan plan;

	TRY_ALLOCATE(era);
	era->settings = settings;
	TRY(report_plan_make(&plan, &settings->report, source->recording));
	struct session_options options = {
		.objects = { .live = true, .kallsyms = input->kallsyms, .vmlinux = input->vmlinux },
		.threads = plan.needs_stacks ? 0 : 1,
		.skip_stacks = !plan.needs_stacks,
		.max_stack = (uint32_t)input->max_stack,
		.mangled = input->demangle == CHOICE_NO,
	};
	TRY(session_open(source, &options, &era->session));
	TRY(filter_open(&input->filter, era->session, (struct time_span){ 0 }, &era->filter));
	TRY(report_open(&plan, era->session, &era->report));
	*result = TAKE(era);
	return NULL;
}

static struct error *sample_take(struct era *era, const struct item *item)
{
	uint16_t mode = item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_GUEST_USER;
	enum filter_verdict verdict;

	if (in_user ? era->settings->hides_user : era->settings->hides_kernel)
		return NULL;
	TRY(filter_judge(era->filter, item, &verdict));
	return report_add(era->report, item, verdict != FILTER_KEPT);
}

struct error *era_read(struct era *era, bool keeps, uint64_t *samples)
{
	for (const struct item *item;;) {
		TRY(session_next(era->session, &item));
		if (item->kind == ITEM_WAIT || item->kind == ITEM_END)
			return NULL;
		era->side_records += item->kind == ITEM_RECORD;
		*samples += item->kind == ITEM_SAMPLE;
		if (item->kind == ITEM_SAMPLE && keeps)
			TRY(sample_take(era, item));
	}
}

static void rows_limit(struct result_table *sheet, uint64_t max_rows, uint64_t min_samples)
{
	size_t kept = 0;

	vector_each(entry, &sheet->rows) {
		uint64_t samples = 0;

		for (uint32_t column = 0; column < sheet->table.column_count; column++)
			samples += histogram_counts(&sheet->table, *entry, column)->total.samples;
		if (kept < max_rows && samples >= min_samples)
			sheet->rows.items[kept++] = *entry;
	}
	sheet->rows.count = kept;
}

static struct weight total_of(const struct profile *profile, size_t event)
{
	return event < profile->totals.count ? profile->totals.items[event] : (struct weight){ 0 };
}

/* What the filters hide is in the wholes but in no row, and fades at the same rate. */
static void wholes_fade(struct era *era)
{
	struct report *report = era->report;

	for (size_t event = 0; event < report->wholes.count; event++) {
		struct weight *whole = &report->wholes.items[event];
		struct weight hidden = weight_less(*whole, total_of(&era->shown, event));

		*whole = total_of(&report->profile, event);
		weight_add(whole, weight_fade(hidden, 0));
	}
}

struct error *era_refresh(struct era *era, bool zeroes, uint64_t max_rows)
{
	struct report *report = era->report;

	TRY(report_build(report));
	vector_each(sheet, &report->sheets)
		rows_limit(sheet, max_rows, (uint64_t)era->settings->min_samples);
	profile_free(&era->shown);
	era->shown = report->profile;
	profile_seal(&era->shown);
	report->profile = (struct profile){ .session = era->session };
	if (zeroes) {
		vector_free(&report->wholes);
		return NULL;
	}
	TRY(profile_add_faded(&report->profile, &era->shown, era->refreshes++));
	wholes_fade(era);
	return NULL;
}

/* What the first stretch costs would only come back. */
bool era_is_worn(struct era *era)
{
	const struct report *report = era->report;
	uint64_t size = era->side_records * RECORD_BYTES +
			era->session->locations.count * LOCATION_BYTES +
			(report->details.entries.count + report->texts.entries.count) * VALUE_BYTES;

	era->first_size = era->first_size ?: size;
	return size - era->first_size > MAX_GROWTH;
}

struct error *era_succeed(struct era *old, struct live *live, struct era **result)
{
	AUTO(era_close) struct era *era = NULL;
	AUTO_NUMBER_SET struct number_set pids = { 0 };

	vector_each(task, &old->session->tasks) {
		if ((*task)->pid > 0)
			TRY(number_set_add(&pids, (*task)->pid));
	}
	TRY(era_open(old->settings, live, &era));
	TRY(live_start_over(live, era->session->objects, &pids, &old->command_lines));
	*result = TAKE(era);
	return NULL;
}

void era_close(struct era *era)
{
	if (!era)
		return;
	profile_free(&era->shown);
	report_close(era->report);
	filter_close(era->filter);
	session_close(era->session);
	arena_free(&era->command_lines);
	free(era);
}
