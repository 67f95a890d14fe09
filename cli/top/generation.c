#include "cli/top/generation.h"

#include "render/report/text.h"

struct error *generation_open(const struct top_settings *settings, struct profiler *profiler,
			      struct generation *old, struct generation **result)
{
	const struct input_options *input = &settings->input;
	AUTO(generation_close) struct generation *generation = calloc(1, sizeof(*generation));
	struct report_plan plan;

	TRY_ALLOCATE(generation);
	*generation = (struct generation){ settings, profiler };
	TRY(report_plan_make(&plan, &settings->report, profiler->recording));
	struct session_options options = {
		.objects = { .kallsyms = input->kallsyms, .vmlinux = input->vmlinux },
		.skip_stacks = !plan.needs_stacks,
		.max_stack = (uint32_t)input->max_stack,
		.mangled = input->demangle == CHOICE_NO,
	};
	struct session *retired = NULL;
	struct error *error =
		old ? profiler_rotate(profiler, &retired) : profiler_start(profiler, &options);
	if (retired)
		old->is_retired = true;
	TRY(error);
	generation->session = profiler->session;
	TRY(filter_open(&input->filter, profiler->session, (struct time_span){ 0 },
			&generation->filter));
	TRY(report_open(&plan, profiler->session, &report_trace_writer, &generation->report));
	*result = TAKE(generation);
	return NULL;
}

static struct error *sample_take(struct generation *generation, const struct item *item)
{
	uint16_t mode = item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_GUEST_USER;
	enum filter_verdict verdict;

	if (in_user ? generation->settings->hides_user : generation->settings->hides_kernel)
		return NULL;
	TRY(filter_judge(generation->filter, item, &verdict));
	return report_add(generation->report, item, verdict != FILTER_KEPT);
}

struct error *generation_read(struct generation *generation, bool keeps, uint64_t *samples)
{
	for (const struct item *item;;) {
		TRY(profiler_next(generation->profiler, &item));
		if (item->kind == ITEM_WAIT || item->kind == ITEM_END)
			return NULL;
		*samples += item->kind == ITEM_SAMPLE;
		if (item->kind == ITEM_SAMPLE && keeps)
			TRY(sample_take(generation, item));
	}
}

static void rows_limit(struct result_table *table, uint64_t max_rows, uint64_t min_samples)
{
	size_t kept = 0;

	vector_each(entry, &table->rows) {
		uint64_t samples = 0;

		for (uint32_t column = 0; column < table->histogram.column_count; column++)
			samples +=
				histogram_counts(&table->histogram, *entry, column)->total.samples;
		if (kept < max_rows && samples >= min_samples)
			table->rows.items[kept++] = *entry;
	}
	table->rows.count = kept;
}

static struct weight total_of(const struct profile *profile, size_t event)
{
	return event < profile->totals.count ? profile->totals.items[event] : (struct weight){ 0 };
}

/* Samples that the filters hide are in the totals but in no row, and decay at the same rate. */
static void totals_decay(struct generation *generation)
{
	struct report *report = generation->report;

	for (size_t event = 0; event < report->totals.count; event++) {
		struct weight *whole = &report->totals.items[event];
		struct weight hidden = weight_less(*whole, total_of(&generation->shown, event));

		*whole = total_of(&report->profile, event);
		weight_add(whole, weight_decay(hidden, 0));
	}
}

struct error *generation_refresh(struct generation *generation, bool zeroes, uint64_t max_rows)
{
	struct report *report = generation->report;

	TRY(report_build(report));
	vector_each(table, &report->tables)
		rows_limit(table, max_rows, (uint64_t)generation->settings->min_samples);
	profile_free(&generation->shown);
	generation->shown = report->profile;
	profile_seal(&generation->shown);
	report->profile = (struct profile){ .session = generation->session };
	if (zeroes) {
		vector_free(&report->totals);
		return NULL;
	}
	TRY(profile_add_decayed(&report->profile, &generation->shown, generation->refreshes++));
	totals_decay(generation);
	return NULL;
}

bool generation_is_over_budget(struct generation *generation)
{
	enum { VALUE_BYTES = 32 };
	const struct report *report = generation->report;

	return profiler_is_over_budget(
		generation->profiler,
		(report->details.entries.count + report->texts.entries.count) * VALUE_BYTES);
}

void generation_close(struct generation *generation)
{
	if (!generation)
		return;
	profile_free(&generation->shown);
	report_close(generation->report);
	filter_close(generation->filter);
	if (generation->is_retired)
		session_close(generation->session);
	free(generation);
}
