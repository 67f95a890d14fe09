#include "recorder/wait_sums.h"

struct error *wait_sums_add(struct wait_sums *sums, const struct sample *wait,
			    const struct sample_quality *quality)
{
	size_t size = wait->chain_length * sizeof(*wait->chain);
	uint32_t id;

	TRY(vector_reserve(&sums->list, sums->list.count + 1));
	TRY(interner_add(&sums->chains, wait->chain, size, &id));
	if (id < sums->list.count) {
		sums->list.items[id].sample.period += wait->period;
		return NULL;
	}
	struct wait_sum *sum = &sums->list.items[sums->list.count++];
	*sum = (struct wait_sum){ *wait, .has_stack = quality != NULL };
	sum->sample.chain = interner_get(&sums->chains, id);
	if (quality)
		sum->quality = *quality;
	return NULL;
}

void wait_sums_free(struct wait_sums *sums)
{
	vector_free(&sums->list);
	interner_free(&sums->chains);
	*sums = (struct wait_sums){ 0 };
}
