#include "analysis/stat/metrics.h"

#include "base/clock.h"
#include "base/text.h"

/* One copy of the event list, at one place. */
struct scope {
	struct stat_sheet *sheet;
	const struct metric_set *set;
	size_t place, first_event;
};

static const struct stat_event *scope_event(const struct scope *scope, uint32_t index)
{
	return &scope->sheet->events[scope->first_event + index];
}

static struct stat_row *scope_row(const struct scope *scope, uint32_t index)
{
	return stat_sheet_row(scope->sheet, scope->place, scope_event(scope, index)->shown_as);
}

/* As in perf, a count is raw whatever its unit, but a tool's time is in seconds. */
static double row_operand(const struct stat_row *row, bool scaled)
{
	if (row->event->origin != STAT_FROM_COUNTERS && row->event->origin != STAT_FROM_CONSTANT)
		return row->value / SECOND;
	return scaled ? row->value : row->value / row->event->scale;
}

static const char *row_absence(const struct stat_row *row)
{
	if (row->event->is_latency)
		return "has no samples and no default";
	if (row->partial)
		return "was counted only in part";
	if (row->state == STAT_NOT_SUPPORTED)
		return "is not supported";
	return row->state == STAT_ABSENT ? "is not counted here" : "was not counted";
}

/* An operand is the sum over its PMUs. Those that are not at this place add nothing. */
static struct error *operand_read(const struct scope *scope, const struct operand *operand,
				  struct value *value)
{
	const struct stat_row *lacking = NULL;
	size_t counted = 0;

	/* An unused operand must not pass for the cause of what another one lacks. */
	*value = (struct value){ .missing = operand->missing, .varies = !operand->use };
	for (size_t i = 0; i < operand->event_count; i++) {
		size_t index = scope->first_event + operand->events[i];
		const struct stat_event *event = &scope->sheet->events[index];
		/* A tool event has a row only at the first place, and its value applies to every
		 * place. */
		const struct stat_row *row = stat_sheet_row(
			scope->sheet, event->origin == STAT_FROM_COUNTERS ? scope->place : 0,
			index);

		if (event->shown_as != index)
			continue;
		if (row->state == STAT_COUNTED) {
			value->number += operand->counts_counters ?
						 MAX(row->counter_count, 1) :
						 row_operand(row, operand->scaled);
			value->is_default |= row->is_default;
			counted++;
		} else if (!lacking || row->state != STAT_ABSENT) {
			lacking = row;
		}
	}
	if (lacking && (!counted || lacking->state != STAT_ABSENT))
		TRY_ALLOCATE(value->missing = arena_format(&scope->sheet->arena, "%s %s",
							   operand->name, row_absence(lacking)));
	return NULL;
}

/* A metric belongs where its counters are; failing those, where its latencies or times are. */
static int event_claim(const struct stat_event *event)
{
	return event->origin != STAT_FROM_COUNTERS ? 1 : event->is_latency ? 2 : 3;
}

/* The row beside which the metric is shown, or NULL if it has nothing to do with this place. */
static struct stat_row *home_find(const struct scope *scope, const struct metric *metric)
{
	struct stat_row *home = NULL;
	int best = 0;

	vector_each(operand, &metric->operands) {
		for (size_t i = 0; operand->use == OPERAND_FOR_VALUE && i < operand->event_count;
		     i++) {
			struct stat_row *row = scope_row(scope, operand->events[i]);
			int claim = event_claim(row->event);

			if (claim > best || (claim == best && home->state == STAT_ABSENT))
				home = row;
			best = MAX(best, claim);
		}
	}
	home = home ?: scope_row(scope, scope->set->spare_event);
	return home->state == STAT_ABSENT ? NULL : home;
}

static struct error *figure_add(struct stat_sheet *sheet, struct stat_row *row,
				const struct metric *metric, uint32_t rank,
				const struct metric_result *result)
{
	struct stat_figure figure = {
		.name = metric->name,
		.unit = metric->unit,
		.label = arena_format(&sheet->arena, "%s%s%s", metric->unit,
				      *metric->unit ? "  " : "", metric->name),
		.rank = rank,
		.value = result->value.number,
		.notation = *metric->unit == '%' ? STAT_TENTHS : STAT_FOUR_DIGITS,
		.unavailable = result->value.missing,
		.is_default = result->value.is_default && !result->value.missing,
	};

	TRY_ALLOCATE(figure.label);
	if (!figure.unavailable && !result->exceeded.missing)
		figure.verdict = result->exceeded.number != 0 ? STAT_BAD : STAT_GOOD;
	return stat_row_add_figure(sheet, row, &figure);
}

static struct error *metric_add(const struct scope *scope, const struct metric *metric,
				struct stat_row *row)
{
	AUTO_FREE struct value *operands = calloc(metric->operands.count + 1, sizeof(*operands));
	struct metric_result result;

	TRY_ALLOCATE(operands);
	for (size_t i = 0; i < metric->operands.count; i++)
		TRY(operand_read(scope, &metric->operands.items[i], &operands[i]));
	TRY(metric_evaluate(metric, operands, &result));
	/* Ranks start at 1, after the ratios of the events that were named. */
	return figure_add(scope->sheet, row, metric,
			  (uint32_t)(metric - scope->set->metrics.items) + 1, &result);
}

static struct error *scope_fill(const struct scope *scope)
{
	vector_each(metric, &scope->set->metrics) {
		struct stat_row *row = home_find(scope, metric);

		if (row)
			TRY(metric_add(scope, metric, row));
	}
	return NULL;
}

struct error *stat_add_metrics(struct stat_sheet *sheet, const struct metric_set *set)
{
	for (size_t place = 0; set->metrics.count && place < sheet->place_count; place++) {
		for (size_t first = 0; first < sheet->event_count; first += set->event_end)
			TRY(scope_fill(&(struct scope){ sheet, set, place, first }));
	}
	return NULL;
}

void stat_explain_metrics(const struct stat_sheet *sheet, struct notes *notes)
{
	bool counted = false, figured = false;

	vector_each(row, &sheet->shown) {
		counted |= (*row)->state == STAT_COUNTED;
		figured |= (*row)->figures != NULL;
		for (const struct stat_figure *at = (*row)->figures; at; at = at->next) {
			if (at->unavailable && !at->unasked)
				notes_add_as(notes, NOTE_UNCOUNTED, NULL, "%s is unavailable: %s",
					     at->name, at->unavailable);
			if (at->is_default)
				notes_add_as(notes, NOTE_UNCOUNTED, NULL,
					     "%s rests on a default retire latency", at->name);
		}
	}
	if (counted && !figured)
		notes_add_as(notes, NOTE_UNCOUNTED, "name metrics with -M",
			     "--metric-only has nothing to show: these events give no ratio");
}
