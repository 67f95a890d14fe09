#include "analysis/sched_latency.h"

#include "base/interner.h"
#include "base/text.h"

struct error *latency_order_parse(const char *text, struct latency_order *order)
{
	static const char *const names[] = { "avg", "max", "switch", "runtime", "pid" };
	AUTO_FREE char *copy = strdup(text);
	unsigned seen = 0;

	TRY_ALLOCATE(copy);
	*order = (struct latency_order){ 0 };
	for (char *rest = copy, *name; (name = strsep(&rest, ", "));) {
		enum latency_key key = 0;

		while (key < LATENCY_KEY_COUNT && !text_equal(names[key], name))
			key++;
		if (key == LATENCY_KEY_COUNT && *name)
			return error_hint(error_new(ERROR_USAGE, "unknown sort key '%s'", name),
					  "the keys are avg, max, switch, runtime and pid");
		if (*name && !(seen & 1U << key))
			order->keys[order->count++] = key;
		seen |= 1U << key;
	}
	return NULL;
}

static uint64_t row_value(const struct latency_row *row, enum latency_key key)
{
	const struct distribution *lengths = &row->delays.lengths;
	const uint64_t values[] = { distribution_mean(lengths), lengths->max, lengths->count,
				    row->runtime, (uint32_t)row->first->tid };

	return values[key];
}

static int row_compare(const void *left, const void *right, void *context)
{
	const struct latency_order *order = context;

	for (size_t i = 0; i < order->count + LATENCY_KEY_COUNT; i++) {
		enum latency_key key = i < order->count ? order->keys[i] : i - order->count;
		uint64_t a = row_value(left, key), b = row_value(right, key);

		if (a != b)
			return COMPARE(b, a);
	}
	return 0;
}

static struct error *row_add(struct latency_row *row, const struct sched_thread *thread)
{
	if (!row->first || thread->serial < row->first->serial)
		row->first = thread;
	row->thread_count += 1 + thread->merged;
	row->runtime += thread->runtime;
	return delays_merge(&row->delays, &thread->delays);
}

struct error *latency_table_make(const struct schedule *schedule, bool by_thread,
				 struct latency_order order, struct latency_table *table)
{
	CLEANUP(interner_free) struct interner names = { 0 };

	vector_each(each, &schedule->threads) {
		const struct sched_thread *thread = *each;
		uint32_t row = (uint32_t)table->rows.count;

		if (thread->tid == 0 || thread->delays.lengths.count == 0)
			continue;
		/* In a recording of some tasks, the others are seen to arrive only now and then. */
		if (schedule->gaps && thread->runs.count == 0)
			continue;
		if (!by_thread)
			TRY(interner_add_text(&names, thread->comm, &row));
		TRY(vector_extend(&table->rows, (size_t)row + 1));
		TRY(row_add(&table->rows.items[row], thread));
		table->runtime += thread->runtime;
		table->count += thread->delays.lengths.count;
	}
	if (table->rows.count > 1)
		qsort_r(table->rows.items, table->rows.count, sizeof(*table->rows.items),
			row_compare, &order);
	return NULL;
}

void latency_table_free(struct latency_table *table)
{
	vector_each(row, &table->rows)
		distribution_free(&row->delays.lengths);
	vector_free(&table->rows);
}
