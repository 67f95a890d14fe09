/*
 * The kernel's symbols take the longest to read, and most recordings need them for their first
 * samples. A worker starts on them early, and the owner reads other dsos' symbols meanwhile.
 */
#include "session/pipeline.h"

void kernel_names_begin(struct pipeline *pipeline, const struct batch *batch)
{
	if (pipeline->has_kernel_sample || pipeline->parts ||
	    pipeline->options.preload == NAMES_NONE)
		return;
	vector_each(slot, &batch->slots) {
		if (slot_is_sample(slot) &&
		    (slot->source.record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			    PERF_RECORD_MISC_KERNEL)
			pipeline->has_kernel_sample = true;
	}
	if (!pipeline->has_kernel_sample)
		return;
	vector_each(dso, &pipeline->tracker.dsos.all) {
		struct object *object = (*dso)->dso.object;

		if (object && object_info(object)->kind == OBJECT_KERNEL)
			dso_preload(*dso, pipeline->session.pool, 0, pipeline->options.preload);
	}
}

void kernel_names_await(struct pipeline *pipeline, const struct dso_state *kernel)
{
	struct pool *pool = pipeline->session.pool;

	if (!kernel->preload.job.run)
		return;
	for (size_t age = 0; age < pipeline->in_flight; age++) {
		struct batch *batch = batch_at(pipeline, age);

		if (pool_has_run(pool, &kernel->preload.job))
			return;
		pool_wait(pool, &batch->job);
		if (batch->error)
			return;
		vector_each(frame, &batch->frames.list) {
			const struct dso *dso = frame->location->dso;

			if (pool_has_run(pool, &kernel->preload.job))
				return;
			if (dso->object && !dso->in_kernel && !dso->is_jit)
				dso_load(dso, location_instruction(frame->location),
					 pipeline->options.preload);
		}
	}
}
