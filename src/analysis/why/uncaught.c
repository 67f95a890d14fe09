/*
 * Shares out each thread's waits that were too short to catch among the places where waits of like
 * length were caught. The thread's count and total stay as they were measured.
 */
#include <math.h>

#include "analysis/why/parts.h"
#include "base/clock.h"
#include "base/text.h"
#include "session/event_kind.h"
#include "wire/chain.h"

/* One that is shorter would stand for too many. */
#define SHORTEST_CATCH (10.0 * MICROSECOND)

enum {
	/* The short waits are one class, and each further one is twice as long. */
	CLASS_COUNT = 7,
	MIN_CATCHES = 8,
	/* Catches say nothing of waits that are this many times shorter than any of them. */
	MAX_SHORTFALL = 4,
};

struct amount {
	double time, count;
};

struct length_class {
	uint64_t catches, shortest;
	struct amount weight; /* of the catches that have not had their share yet */
	uint64_t time, count; /* of the uncaught waits that are still to be shared out */
};

struct thread_classes {
	struct length_class of[CLASS_COUNT];
};

struct sharing {
	struct why *why;
	bool is_by_looks;
	struct id_map by_thread; /* those that have uncaught waits */
	VECTOR(struct thread_classes) threads;
	VECTOR(struct tally_row *) caught, uncaught;
};

static void sharing_free(struct sharing *sharing)
{
	id_map_free(&sharing->by_thread);
	vector_free(&sharing->threads);
	vector_free(&sharing->caught);
	vector_free(&sharing->uncaught);
}

/* NULL if the waits are too long for any, or their thread has nothing to share out. */
static struct length_class *class_find(const struct sharing *sharing, const struct tally_row *row,
				       const struct distribution_bucket *bucket)
{
	uint32_t thread = id_map_get(&sharing->by_thread, row->key.thread);
	uint64_t units = bucket->first / SHORT_WAIT_NS;
	int class = units ? 64 - __builtin_clzll(units) : 0;

	return thread == NO_ID || class >= CLASS_COUNT ? NULL :
							 &sharing->threads.items[thread].of[class];
}

static uint64_t bucket_time(const struct distribution_bucket *bucket)
{
	return bucket->first * bucket->count + (uint64_t)bucket->excess;
}

/* A look meets a wait by its length, so each stands for the same time; a sample, for as many. */
static struct amount bucket_weight(const struct sharing *sharing,
				   const struct distribution_bucket *bucket)
{
	double count = (double)bucket->count, length = fmax((double)bucket->first, SHORTEST_CATCH);

	return sharing->is_by_looks ? (struct amount){ count, count / length } :
				      (struct amount){ count * length, count };
}

static struct error *rows_sort_out(struct sharing *sharing)
{
	struct named_stacks *stacks = &sharing->why->stacks;
	uint32_t id;

	vector_each(row, &sharing->why->tally.rows) {
		if (row->key.kind != ROW_BLOCKED)
			continue;
		if (row->key.wait_kind != WAIT_UNKNOWN) {
			TRY(vector_push(&sharing->caught, row));
			continue;
		}
		TRY(named_stacks_read(stacks, row->key.stack));
		if (!text_equal(named_stacks_name(stacks, 0), UNCAUGHT_NAME))
			continue;
		TRY(vector_push(&sharing->uncaught, row));
		TRY(id_map_index(&sharing->by_thread, row->key.thread, &sharing->threads, &id,
				 (struct thread_classes){ 0 }));
	}
	return NULL;
}

static void catches_count(const struct sharing *sharing, const struct tally_row *row)
{
	vector_each(bucket, &row->waits.buckets) {
		struct length_class *class = class_find(sharing, row, bucket);
		struct amount weight = bucket_weight(sharing, bucket);

		if (!class)
			continue;
		class->shortest =
			class->catches ? MIN(class->shortest, bucket->first) : bucket->first;
		class->catches += bucket->count;
		class->weight.time += weight.time;
		class->weight.count += weight.count;
	}
}

/* Leaves in the row what no catches stand for. */
static struct error *uncaught_take(const struct sharing *sharing, struct tally_row *row)
{
	AUTO_DISTRIBUTION struct distribution all = row->waits;

	row->waits = (struct distribution){ 0 };
	vector_each(bucket, &all.buckets) {
		struct length_class *class = class_find(sharing, row, bucket);

		if (class && class->catches >= MIN_CATCHES &&
		    bucket->first >= class->shortest / MAX_SHORTFALL) {
			class->time += bucket_time(bucket);
			class->count += bucket->count;
		} else {
			TRY(distribution_add_sum(&row->waits, bucket_time(bucket), bucket->count));
		}
	}
	row->time = row->waits.total;
	return NULL;
}

/* Each share is of what is left, so that rounding loses nothing: the last catches take it all. */
static struct error *shares_give(const struct sharing *sharing, struct tally_row *row)
{
	AUTO_DISTRIBUTION struct distribution shares = { 0 };

	vector_each(bucket, &row->waits.buckets) {
		struct length_class *class = class_find(sharing, row, bucket);
		struct amount weight = bucket_weight(sharing, bucket);

		if (!class || !class->count)
			continue;
		uint64_t time = (uint64_t)((double)class->time * weight.time / class->weight.time);
		uint64_t count =
			(uint64_t)round((double)class->count * weight.count / class->weight.count);

		class->weight.time -= weight.time;
		class->weight.count -= weight.count;
		class->catches -= bucket->count;
		if (count >= class->count || !class->catches) {
			time = class->time;
			count = class->count;
		}
		if (!count)
			continue;
		TRY(distribution_add_sum(&shares, time, count));
		class->time -= time;
		class->count -= count;
	}
	row->time += shares.total;
	row->estimated_time = shares.total;
	return distribution_merge(&row->waits, &shares);
}

struct error *why_share_uncaught(struct why *why)
{
	CLEANUP(sharing_free) struct sharing sharing = { why };

	vector_each(event, &why->tally.session->recording->events)
		sharing.is_by_looks |= recorded_is_off_cpu(*event) && (*event)->attr.exclude_kernel;
	TRY(rows_sort_out(&sharing));
	vector_each(row, &sharing.caught)
		catches_count(&sharing, *row);
	vector_each(row, &sharing.uncaught)
		TRY(uncaught_take(&sharing, *row));
	vector_each(row, &sharing.caught)
		TRY(shares_give(&sharing, *row));
	return NULL;
}
