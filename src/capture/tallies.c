#include "capture/tallies.h"

static uint64_t place_key(uint32_t event, int cpu, int tid)
{
	return id_pair(event, (uint32_t)(tid >= 0 ? tid : ~cpu));
}

uint32_t tallies_find(const struct tallies *tallies, uint32_t event, int cpu, int tid)
{
	return id_map_get(&tallies->by_place, place_key(event, cpu, tid));
}

struct error *tallies_add(struct tallies *tallies, const struct reading *reading, uint32_t *slot)
{
	uint32_t added = (uint32_t)tallies->readings.count;

	TRY(vector_extend(&tallies->list, (size_t)added + 1));
	TRY(vector_push(&tallies->readings, *reading));
	*slot = added;
	return id_map_set(&tallies->by_place, place_key(reading->event, reading->cpu, reading->tid),
			  added);
}

void tallies_resume(struct tallies *tallies, uint32_t slot)
{
	tallies->list.items[slot].offset = tallies->readings.items[slot].count;
}

/* A total never falls, so that the difference between two reads is never negative. */
static void raise_to(uint64_t *shown, uint64_t whole, uint64_t reset)
{
	if (whole > reset + *shown)
		*shown = whole - reset;
}

void tallies_settle(struct tallies *tallies, uint32_t slot, struct count part, bool may_multiplex)
{
	struct count *shown = &tallies->readings.items[slot].count;
	struct count *whole = &tallies->list.items[slot].at_exit;
	const struct count *reset = &tallies->list.items[slot].reset;

	whole->value += part.value;
	whole->running += part.running;
	whole->enabled = may_multiplex ? MAXIMUM(whole->enabled, part.enabled) : whole->running;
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

void tallies_reset(struct tallies *tallies)
{
	for (size_t i = 0; i < tallies->readings.count; i++) {
		struct count *shown = &tallies->readings.items[i].count;
		struct tally *tally = &tallies->list.items[i];

		set_aside(&shown->value, &tally->offset.value, &tally->reset.value);
		set_aside(&shown->enabled, &tally->offset.enabled, &tally->reset.enabled);
		set_aside(&shown->running, &tally->offset.running, &tally->reset.running);
	}
}

void tallies_free(struct tallies *tallies)
{
	vector_free(&tallies->readings);
	vector_free(&tallies->list);
	id_map_free(&tallies->by_place);
}
