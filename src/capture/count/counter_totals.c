#include "capture/count/counter_totals.h"

static uint64_t place_key(uint32_t event, int cpu, int tid)
{
	return id_pair(event, (uint32_t)(tid >= 0 ? tid : ~cpu));
}

uint32_t counter_totals_find(const struct counter_totals *counter_totals, uint32_t event, int cpu,
			     int tid)
{
	return id_map_get(&counter_totals->by_place, place_key(event, cpu, tid));
}

struct error *counter_totals_add(struct counter_totals *counter_totals,
				 const struct reading *reading, uint32_t *slot)
{
	uint32_t added = (uint32_t)counter_totals->readings.count;

	TRY(vector_extend(&counter_totals->list, (size_t)added + 1));
	TRY(vector_push(&counter_totals->readings, *reading));
	*slot = added;
	return id_map_set(&counter_totals->by_place,
			  place_key(reading->event, reading->cpu, reading->tid), added);
}

void counter_totals_resume(struct counter_totals *counter_totals, uint32_t slot)
{
	counter_totals->list.items[slot].offset = counter_totals->readings.items[slot].count;
}

/* A total never falls, so that the difference between two reads is never negative. */
static void raise_to(uint64_t *shown, uint64_t whole, uint64_t reset)
{
	if (whole > reset + *shown)
		*shown = whole - reset;
}

void counter_totals_settle(struct counter_totals *counter_totals, uint32_t slot, struct count part,
			   bool may_multiplex)
{
	struct count *shown = &counter_totals->readings.items[slot].count;
	struct count *whole = &counter_totals->list.items[slot].at_exit;
	const struct count *reset = &counter_totals->list.items[slot].reset;

	whole->value += part.value;
	whole->running += part.running;
	whole->enabled = may_multiplex ? MAX(whole->enabled, part.enabled) : whole->running;
	raise_to(&shown->value, whole->value, reset->value);
	raise_to(&shown->enabled, whole->enabled, reset->enabled);
	raise_to(&shown->running, whole->running, reset->running);
}

static void set_aside(uint64_t *shown, uint64_t *offset, uint64_t *reset)
{
	*offset -= *shown;
	*reset += *shown;
	*shown = 0;
}

void counter_totals_reset(struct counter_totals *counter_totals)
{
	for (size_t i = 0; i < counter_totals->readings.count; i++) {
		struct count *shown = &counter_totals->readings.items[i].count;
		struct counter_total *counter_total = &counter_totals->list.items[i];

		set_aside(&shown->value, &counter_total->offset.value, &counter_total->reset.value);
		set_aside(&shown->enabled, &counter_total->offset.enabled,
			  &counter_total->reset.enabled);
		set_aside(&shown->running, &counter_total->offset.running,
			  &counter_total->reset.running);
	}
}

void counter_totals_free(struct counter_totals *counter_totals)
{
	vector_free(&counter_totals->readings);
	vector_free(&counter_totals->list);
	id_map_free(&counter_totals->by_place);
}
