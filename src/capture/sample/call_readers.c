#include "capture/sample/call_readers.h"

#include "base/text.h"
#include "wire/call_memory.h"

static struct error *reader_add(struct call_readers *readers, const struct sampler_ring *ring)
{
	TRY(vector_extend(&readers->by_cpu, (size_t)ring->cpu + 1));
	if (readers->by_cpu.items[ring->cpu])
		return NULL;
	return prompt_reader_open(&(struct prompt_reader_options){ &ring->ring, ring->cpu,
								   readers->id_remap->recording,
								   readers->work,
								   readers->drain_wake },
				  &readers->by_cpu.items[ring->cpu]);
}

struct error *call_readers_follow(struct call_readers *readers, struct sampler *sampler)
{
	struct sampler_rings rings = sampler_rings(sampler);
	struct sampler_ids ids = sampler_ids(sampler);

	if (!readers->work)
		return NULL;
	for (size_t i = 0; i < rings.count; i++) {
		if (rings.items[i]->use == RING_SAMPLES && rings.items[i]->cpu >= 0)
			TRY(reader_add(readers, rings.items[i]));
	}
	for (; readers->ids_known < ids.count; readers->ids_known++) {
		const struct sampler_id *id = &ids.items[readers->ids_known];
		const char *name = readers->id_remap->plan->events.items[id->event].name;

		if ((size_t)id->cpu >= readers->by_cpu.count || !readers->by_cpu.items[id->cpu] ||
		    !text_equal(name, CALL_MEMORY_EVENT))
			continue;
		TRY(id_map_set(&readers->cpu_by_id, id->id, (uint32_t)id->cpu));
		prompt_reader_follow(readers->by_cpu.items[id->cpu], id->fd, id->id, id->event,
				     true);
	}
	return NULL;
}

bool call_readers_result(struct call_readers *readers, const struct ring *ring,
			 const struct record *record, const struct sample_id *sample,
			 struct prompt_result *result)
{
	uint32_t cpu = id_map_get(&readers->cpu_by_id, sample->id);

	return cpu != NO_ID &&
	       prompt_reader_result(readers->by_cpu.items[cpu], sample, ring->read + record->size,
				    result) &&
	       result->preemption == PREEMPTION_SURE;
}

void call_readers_free(struct call_readers *readers)
{
	vector_each(reader, &readers->by_cpu)
		prompt_reader_close(*reader);
	vector_free(&readers->by_cpu);
	id_map_free(&readers->cpu_by_id);
}
