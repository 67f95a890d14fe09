#include "analysis/stat/ratios.h"

/* An event's type and config in one word. A hybrid CPU's PMU is not part of it. */
#define KIND(type, config) ((uint64_t)(type) << 32 | (config))
#define HARDWARE(name) KIND(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define CACHE(name, result)      \
	KIND(PERF_TYPE_HW_CACHE, \
	     PERF_COUNT_HW_CACHE_##name | PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define CACHE_MISSES(name, unit)                                    \
	CACHE(name, MISS), CACHE(name, ACCESS), unit, STAT_PERCENT, \
	{                                                           \
		5, 10, 20                                           \
	}

static const struct ratio {
	uint64_t part, whole;
	const char *unit;
	enum stat_notation notation;
	double limits[3]; /* above these it is less good, nearly bad and bad; or zeros */
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle", STAT_HUNDREDTHS },
	{ HARDWARE(BRANCH_MISSES),
	  HARDWARE(BRANCH_INSTRUCTIONS),
	  "of all branches",
	  STAT_PERCENT,
	  { 5, 10, 20 } },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs",
	  STAT_FINE_PERCENT },
	{ HARDWARE(STALLED_CYCLES_FRONTEND),
	  HARDWARE(CPU_CYCLES),
	  "frontend cycles idle",
	  STAT_PERCENT,
	  { 10, 30, 50 } },
	{ HARDWARE(STALLED_CYCLES_BACKEND),
	  HARDWARE(CPU_CYCLES),
	  "backend cycles idle",
	  STAT_PERCENT,
	  { 20, 50, 75 } },
	{ CACHE_MISSES(L1D, "of all L1-dcache accesses") },
	{ CACHE_MISSES(L1I, "of all L1-icache accesses") },
	{ CACHE_MISSES(LL, "of all LL-cache accesses") },
	{ CACHE_MISSES(DTLB, "of all dTLB cache accesses") },
	{ CACHE_MISSES(ITLB, "of all iTLB cache accesses") },
};

static bool event_is_kind(const struct stat_event *event, uint64_t kind)
{
	return KIND(event->attr.type, (uint32_t)event->attr.config) == kind;
}

/* Counts divide only if they saw the same code: same PMU, privilege levels and cgroup. */
static bool events_comparable(const struct stat_event *a, const struct stat_event *b)
{
	const struct event_attr *x = &a->attr, *y = &b->attr;

	return x->config >> 32 == y->config >> 32 && x->exclude_user == y->exclude_user &&
	       x->exclude_kernel == y->exclude_kernel && x->exclude_hv == y->exclude_hv &&
	       x->exclude_idle == y->exclude_idle && x->exclude_host == y->exclude_host &&
	       stat_events_share_cgroup(a, b);
}

/* The rows at one place. */
struct row_span {
	struct stat_row *first, *end;
	const struct stat_row *first_cpu_time; /* or `end`; it spares each of many rows a search */
};

static bool row_has_counter(const struct stat_row *row)
{
	return row->state != STAT_ABSENT && !row->event->refusal;
}

/* The nearest is taken, so that an event that is in several groups pairs within its own. */
static const struct stat_row *partner_find(struct row_span rows, const struct stat_row *row,
					   uint64_t kind)
{
	const struct stat_row *best = NULL;

	for (const struct stat_row *other = rows.first; other < rows.end; other++) {
		if (row_has_counter(other) && event_is_kind(other->event, kind) &&
		    events_comparable(row->event, other->event) &&
		    (!best || labs(other - row) < labs(best - row)))
			best = other;
	}
	return best;
}

static const struct stat_row *cpu_time_find(struct row_span rows, const struct stat_row *row)
{
	for (const struct stat_row *other = rows.first_cpu_time; other < rows.end; other++) {
		if (row_has_counter(other) && stat_event_is_cpu_time(other->event) &&
		    stat_events_share_cgroup(row->event, other->event))
			return other;
	}
	return NULL;
}

static double row_raw(const struct stat_row *row)
{
	return row->state == STAT_COUNTED ? row->value / row->event->scale : NAN;
}

/* An operand that was not counted, or a division by zero, leaves it unavailable. */
static struct stat_figure figure_make(const char *unit, enum stat_notation notation, double value)
{
	return (struct stat_figure){ .name = unit,
				     .unit = unit,
				     .notation = notation,
				     .value = isfinite(value) ? value : 0,
				     .unavailable = isfinite(value) ? NULL : "not counted",
				     .unasked = true };
}

static struct stat_figure ratio_figure(const struct ratio *ratio, double value)
{
	bool percent = ratio->notation == STAT_PERCENT || ratio->notation == STAT_FINE_PERCENT;
	struct stat_figure figure =
		figure_make(ratio->unit, ratio->notation, percent ? 100 * value : value);

	for (size_t i = 0; ratio->limits[0] > 0 && i < COUNT_OF(ratio->limits); i++) {
		if (figure.value > ratio->limits[i])
			figure.verdict = (enum stat_verdict)(STAT_LESS_GOOD + i);
	}
	return figure;
}

static struct error *add_stalls(struct stat_sheet *sheet, struct row_span rows,
				struct stat_row *row)
{
	const struct stat_row *front = partner_find(rows, row, HARDWARE(STALLED_CYCLES_FRONTEND));
	const struct stat_row *back = partner_find(rows, row, HARDWARE(STALLED_CYCLES_BACKEND));

	if (!event_is_kind(row->event, HARDWARE(INSTRUCTIONS)) || (!front && !back))
		return NULL;
	double stalls = fmax(front ? row_raw(front) : NAN, back ? row_raw(back) : NAN);
	struct stat_figure figure =
		figure_make("stalled cycles per insn", STAT_HUNDREDTHS, stalls / row_raw(row));
	return stat_row_add_figure(sheet, row, &figure);
}

static struct error *add_ratio(struct stat_sheet *sheet, struct row_span rows, struct stat_row *row,
			       const struct ratio *ratio)
{
	const struct stat_row *whole = partner_find(rows, row, ratio->whole);

	if (whole) {
		struct stat_figure figure = ratio_figure(ratio, row_raw(row) / row_raw(whole));

		TRY(stat_row_add_figure(sheet, row, &figure));
	}
	return add_stalls(sheet, rows, row);
}

static struct error *add_rate(struct stat_sheet *sheet, struct stat_row *row,
			      const struct stat_row *cpu_time)
{
	double per_nanosecond = row_raw(row) / row_raw(cpu_time);
	struct stat_figure figure = figure_make("GHz", STAT_THOUSANDTHS, per_nanosecond);

	if (!event_is_kind(row->event, HARDWARE(CPU_CYCLES))) {
		figure = figure_make("/sec", STAT_RATE, 1e9 * per_nanosecond);
		figure.minor = true;
		TRY_ALLOCATE(figure.name = arena_format(&sheet->arena, "%s/sec", row->event->name));
	}
	return stat_row_add_figure(sheet, row, &figure);
}

static struct error *add_utilisation(struct stat_sheet *sheet, struct stat_row *row)
{
	struct stat_figure figure = figure_make("CPUs utilized", STAT_THOUSANDTHS,
						row_raw(row) / (double)sheet->times.counted);

	figure.minor = true;
	return stat_row_add_figure(sheet, row, &figure);
}

static struct error *row_derive(struct stat_sheet *sheet, struct row_span rows,
				struct stat_row *row)
{
	if (stat_event_is_cpu_time(row->event))
		return add_utilisation(sheet, row);
	for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
		if (!event_is_kind(row->event, ratio->part))
			continue;
		TRY(add_ratio(sheet, rows, row, ratio));
		if (row->figures || ratio->part == HARDWARE(INSTRUCTIONS))
			return NULL;
	}
	const struct stat_row *cpu_time = cpu_time_find(rows, row);
	if (!cpu_time || row->event->snapshot || row->event->origin == STAT_FROM_CONSTANT)
		return NULL;
	return add_rate(sheet, row, cpu_time);
}

struct error *stat_add_ratios(struct stat_sheet *sheet)
{
	for (size_t place = 0; place < sheet->place_count; place++) {
		struct row_span rows = { stat_sheet_row(sheet, place, 0),
					 stat_sheet_row(sheet, place + 1, 0) };

		rows.first_cpu_time = rows.first;
		while (rows.first_cpu_time < rows.end &&
		       !stat_event_is_cpu_time(rows.first_cpu_time->event))
			rows.first_cpu_time++;
		for (struct stat_row *row = rows.first; row < rows.end; row++) {
			if (row_has_counter(row) && !row->event->for_metrics)
				TRY(row_derive(sheet, rows, row));
		}
	}
	return NULL;
}
