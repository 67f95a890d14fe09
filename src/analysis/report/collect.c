/* Turns each sample into the rows of a profile that the plan asks for. */
#include "analysis/report/report.h"
#include "analysis/report/tables.h"
#include "analysis/wait.h"
#include "base/clock.h"

#define USUAL_QUANTUM (100 * MILLISECOND)
enum { MAX_SLICES_OF_WAIT = 1000000 };

uint64_t report_quantum(const struct report *report)
{
	return report->plan.options.time_quantum ?: USUAL_QUANTUM;
}

struct error *report_open(const struct report_plan *plan, struct session *session,
			  const struct trace_writer *trace_writer, struct report **report)
{
	static const unsigned label_group_keys[] = {
		[GRAPH_BY_FUNCTION] = GROUP_KEY_FUNCTION,
		[GRAPH_BY_ADDRESS] = GROUP_KEY_FUNCTION | GROUP_KEY_LINE | GROUP_KEY_ADDRESS,
		[GRAPH_BY_LINE] = GROUP_KEY_FUNCTION | GROUP_KEY_LINE,
	};
	AUTO(report_close) struct report *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->session = made->profile.session = made->frame_keys.session = session;
	made->plan = *plan;
	made->trace_writer = trace_writer;
	made->frame_keys.options = (struct frame_key_options){
		.entry_group_keys = plan->group_keys & CODE_GROUP_KEYS,
		.label_group_keys = plan->graphs ? label_group_keys[plan->options.graph.key] : 0,
		.inlines = (plan->children || plan->graphs) && !plan->options.no_inlines,
		.dsos_by_path = plan->options.full_paths,
	};
	TRY(frame_pattern_compile(&made->parent, plan->options.parent));
	TRY(frame_pattern_compile(&made->ignored, plan->options.ignore_callees));
	TRY(result_tables_check(made));
	/* With few locations or none so far, this tells the workers what to name ahead. */
	TRY(frame_keys_update(&made->frame_keys));
	*report = TAKE(made);
	return NULL;
}

static struct error *value_take(struct report *report, const struct key *key,
				const struct subject *subject, uint64_t *value)
{
	struct output *text = &report->scratch;
	struct subject keyed = *subject;
	uint32_t id;

	keyed.key = key;
	if (key->take)
		return key->take(report, &keyed, value);
	text->size = 0;
	TRY(key->take_text(report, &keyed, text));
	TRY(output_flush(text));
	TRY(interner_add(&report->texts, output_string(text), text->size, &id));
	*value = id;
	return NULL;
}

static struct error *detail_take(struct report *report, const struct subject *subject,
				 uint32_t *detail)
{
	const struct report_plan *plan = &report->plan;
	const struct sample *sample = subject->item->sample;
	uint64_t values[MAX_COLUMNS + EXTRA_COUNT];
	size_t count = plan->slot_count;

	for (const struct column *column = plan->columns;
	     column < plan->columns + plan->column_count; column++) {
		if (key_takes_value(column->key))
			TRY(value_take(report, column->key, subject, &values[column->slot]));
	}
	if (plan->sums_weights) {
		values[count++] = sample->weight;
		values[count++] = sample->instruction_latency;
		values[count++] = sample->retire_latency;
	}
	return interner_add(&report->details, values, count * sizeof(*values), detail);
}

static struct error *subject_add(struct report *report, const struct subject *subject)
{
	uint32_t detail = 0;

	if (report->plan.slot_count > 0 || report->plan.sums_weights)
		TRY(detail_take(report, subject, &detail));
	return profile_add(&report->profile, subject->item, detail);
}

/* Each counts as a sample at its target. */
static struct error *branches_add(struct report *report, const struct item *item)
{
	struct frame target = { 0 };
	struct item counted = *item;

	counted.period = counted.frame_count = 1;
	counted.frames = &target;
	counted.end = STACK_WHOLE;
	for (uint64_t i = 0; i < item->sample->branch_count; i++) {
		struct subject subject = { &counted, &item->sample->branches[i] };

		TRY(session_locate(report->session, subject.branch->from, &subject.from));
		TRY(session_locate(report->session, subject.branch->to, &subject.to));
		target = (struct frame){ subject.to, subject.branch->to };
		counted.location = subject.to;
		TRY(subject_add(report, &subject));
	}
	return NULL;
}

static struct error *sample_add(struct report *report, const struct item *item, uint64_t period)
{
	struct item counted = *item;
	uint32_t last_kept;

	counted.period = period;
	TRY(frame_pattern_find(&report->ignored, report->session, item, true, &last_kept));
	if (last_kept != NO_ID) {
		counted.frames += last_kept;
		counted.frame_count -= last_kept;
		counted.location = counted.frames[0].location;
	}
	return subject_add(report, &(struct subject){ &counted });
}

static bool plan_has_time_slices(const struct report_plan *plan)
{
	for (uint32_t i = 0; i < plan->column_count; i++) {
		if (text_equal(plan->columns[i].key->name, "time"))
			return true;
	}
	return false;
}

/* Each slice of time gets the part of the wait that lies in it. */
static struct error *wait_add_in_slices(struct report *report, const struct item *wait)
{
	uint64_t quantum = report_quantum(report);
	struct wait_part part;

	if (wait->period / quantum > MAX_SLICES_OF_WAIT)
		return error_hint(error_new(ERROR_FAILED,
					    "a wait of %.3f s spans more than %d slices of time",
					    (double)wait->period / SECOND, MAX_SLICES_OF_WAIT),
				  "give a longer --time-quantum, or a shorter --time");
	for (uint64_t start = wait_start(wait), length; start < wait->time; start += length) {
		length = MIN(quantum - start % quantum, wait->time - start);
		TRY(sample_add(report, wait_cut(wait, start, start + length, &part), length));
	}
	return NULL;
}

static uint64_t item_period(const struct item *item, enum report_mode mode)
{
	if (mode == REPORT_BRANCHES)
		return item->sample->branch_count;
	return mode == REPORT_MEMORY ? MAX(item->sample->weight, 1) : item->period;
}

struct error *report_add(struct report *report, const struct item *item, bool hidden)
{
	const struct report_options *options = &report->plan.options;
	uint64_t period = item_period(item, options->mode);
	uint32_t parent = 0;

	if (options->only_with_parent)
		TRY(frame_pattern_find(&report->parent, report->session, item, false, &parent));
	hidden = hidden || parent == NO_ID;
	if (hidden && options->relative)
		return NULL;
	TRY(vector_extend(&report->totals, (size_t)item->event->index + 1));
	weight_add(&report->totals.items[item->event->index], (struct weight){ 1, period });
	if (hidden)
		return NULL;
	if (options->mode == REPORT_SAMPLES && item_is_wait(item) &&
	    plan_has_time_slices(&report->plan))
		return wait_add_in_slices(report, item);
	return options->mode == REPORT_BRANCHES ? branches_add(report, item) :
						  sample_add(report, item, period);
}

void report_close(struct report *report)
{
	if (!report)
		return;
	result_tables_free(report);
	frame_keys_free(&report->frame_keys);
	profile_free(&report->profile);
	vector_free(&report->totals);
	vector_free(&report->detail_groups);
	interner_free(&report->details);
	interner_free(&report->texts);
	output_free(&report->scratch);
	frame_pattern_free(&report->parent);
	frame_pattern_free(&report->ignored);
	if (report->traces)
		report->trace_writer->close(report->traces);
	free(report);
}
