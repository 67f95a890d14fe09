#include "analysis/pairing.h"

#include <inttypes.h>
#include <string.h>

static size_t slot_words(const struct pairing *pairing)
{
	return ALIGN_UP(sizeof(struct span) + pairing->payload_size, 8) / 8;
}

static struct span *span_at(const struct pairing *pairing, uint32_t slot)
{
	return (struct span *)&pairing->words.items[slot * slot_words(pairing)];
}

static uint64_t chain_of(const struct pairing *pairing, int32_t tid, uint64_t key)
{
	return pairing->across_threads ? key : (uint32_t)tid;
}

struct span *pairing_find(const struct pairing *pairing, int32_t tid, uint64_t key)
{
	for (uint32_t slot = id_map_get(&pairing->chains, chain_of(pairing, tid, key));
	     slot != NO_ID; slot = span_at(pairing, slot)->below) {
		if (span_at(pairing, slot)->key == key)
			return span_at(pairing, slot);
	}
	return NULL;
}

static void slot_release(struct pairing *pairing, uint32_t slot)
{
	span_at(pairing, slot)->serial = 0;
	span_at(pairing, slot)->below = pairing->free_plus_one - 1;
	pairing->free_plus_one = slot + 1;
	pairing->open--;
}

static void span_close(struct pairing *pairing, struct span *span)
{
	uint64_t chain = chain_of(pairing, span->tid, span->key);
	struct id_slot *head = id_map_probe(&pairing->chains, chain);
	uint32_t slot = head->id_plus_one - 1;
	struct span *above = NULL;

	for (; span_at(pairing, slot) != span; slot = above->below)
		above = span_at(pairing, slot);
	if (above)
		above->below = span->below;
	else if (span->below != NO_ID)
		head->id_plus_one = span->below + 1;
	else
		id_map_remove(&pairing->chains, chain);
	slot_release(pairing, slot);
}

/* A chain runs from new to old, so what is dropped is the tail of each. */
static void older_half_drop(struct pairing *pairing)
{
	uint64_t oldest_kept = pairing->serial - PAIRING_MAX_OPEN / 2 + 1;
	uint32_t position = 0;

	for (struct span *span; (span = pairing_next_open(pairing, &position));) {
		if (span->below != NO_ID && span_at(pairing, span->below)->serial < oldest_kept)
			span->below = NO_ID;
		if (span->serial >= oldest_kept)
			continue;
		uint64_t chain = chain_of(pairing, span->tid, span->key);
		if (id_map_get(&pairing->chains, chain) == position - 1)
			id_map_remove(&pairing->chains, chain);
		slot_release(pairing, position - 1);
		pairing->dropped_at_limit++;
	}
}

static struct error *span_open(struct pairing *pairing, const struct item *item, uint64_t key,
			       struct span **span)
{
	uint64_t chain = chain_of(pairing, item->task->tid, key);

	if (pairing->open == PAIRING_MAX_OPEN)
		older_half_drop(pairing);
	uint32_t slot = pairing->free_plus_one ? pairing->free_plus_one - 1 : pairing->slot_count;
	uint32_t below = id_map_get(&pairing->chains, chain);
	TRY(vector_extend(&pairing->words, (slot + 1) * slot_words(pairing)));
	TRY(id_map_set(&pairing->chains, chain, slot));
	*span = span_at(pairing, slot);
	if (slot == pairing->slot_count)
		pairing->slot_count++;
	else
		pairing->free_plus_one = (*span)->below + 1;
	**span = (struct span){ key, item->time, item->task->tid, 1, ++pairing->serial, below };
	memset((*span)->payload, 0, pairing->payload_size);
	pairing->open++;
	return NULL;
}

struct error *pairing_begin(struct pairing *pairing, const struct item *item, uint64_t key,
			    struct span **span)
{
	*span = pairing->nesting == NESTING_ALL ? NULL :
						  pairing_find(pairing, item->task->tid, key);
	if (*span && pairing->nesting != NESTING_KEEP_LAST) {
		(*span)->begins++;
		return NULL;
	}
	if (*span) {
		span_close(pairing, *span);
		pairing->unended++;
	}
	return span_open(pairing, item, key, span);
}

struct span *pairing_end(struct pairing *pairing, const struct item *item, uint64_t key)
{
	struct span *span = pairing_find(pairing, item->task->tid, key);

	if (!span || (pairing->nesting == NESTING_OUTERMOST && --span->begins > 0))
		return NULL;
	span_close(pairing, span);
	/* The clocks of two CPUs can differ by a little. */
	span->start = MIN(span->start, item->time);
	return span;
}

struct span *pairing_next_open(const struct pairing *pairing, uint32_t *position)
{
	while (*position < pairing->slot_count) {
		struct span *span = span_at(pairing, (*position)++);

		if (span->serial)
			return span;
	}
	return NULL;
}

bool item_is_loss(const struct item *item)
{
	uint64_t lost;

	return item->kind == ITEM_RECORD &&
	       (item->record->type == PERF_RECORD_LOST ||
		item->record->type == PERF_RECORD_LOST_SAMPLES) &&
	       lost_record_decode(item->record, &lost) && lost > 0;
}

bool item_is_break(const struct item *item)
{
	return item->kind == ITEM_RECORD && item->record->type == SOURCE_RECORD_BREAK;
}

void pairing_observe(struct pairing *pairing, const struct item *item)
{
	struct task_record exited;

	if ((item_is_loss(item) || item_is_break(item)) && pairing->open) {
		*(item_is_break(item) ? &pairing->unended : &pairing->dropped_at_loss) +=
			pairing->open;
		pairing->open = pairing->slot_count = pairing->free_plus_one = 0;
		id_map_clear(&pairing->chains);
	}
	if (pairing->across_threads || item->kind != ITEM_RECORD ||
	    item->record->type != PERF_RECORD_EXIT || !task_record_decode(item->record, &exited))
		return;
	for (uint32_t slot; (slot = id_map_get(&pairing->chains, (uint32_t)exited.tid)) != NO_ID;) {
		span_close(pairing, span_at(pairing, slot));
		pairing->unended++;
	}
}

void pairing_describe(const struct pairing *pairing, const char *what, struct notes *notes)
{
	if (pairing->dropped_at_loss)
		notes_add_as(notes, NOTE_LOSS, "give larger rings with -m",
			     "%" PRIu64 " %s are left out: records were lost before they ended",
			     pairing->dropped_at_loss, what);
	if (pairing->dropped_at_limit)
		notes_add_as(notes, NOTE_LOSS, "check that each begin event has an end event",
			     "%" PRIu64 " %s are left out: more than %d were in progress at once",
			     pairing->dropped_at_limit, what, PAIRING_MAX_OPEN);
}

void pairing_free(struct pairing *pairing)
{
	vector_free(&pairing->words);
	id_map_free(&pairing->chains);
}
