/*
 * The kernel's symbols take the longest to read, and most recordings need them for their first
 * samples. A worker starts on them early, and the owner reads other dsos' symbols meanwhile.
 */
#include "session/names_ahead.h"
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
			names_ahead_nudge(pipeline, *dso, 0);
	}
}

void kernel_names_await(struct pipeline *pipeline, const struct dso_state *kernel)
{
	struct pool *pool = pipeline->session.pool;

	if (!kernel->ahead || pipeline->has_kernel_names)
		return;
	pipeline->has_kernel_names = true; /* or soon will, since the caller waits for them */
	for (size_t age = 0; age < pipeline->in_flight; age++) {
		struct batch *batch = batch_at(pipeline, age);

		if (!names_ahead_is_busy(kernel, pool))
			return;
		pool_wait(pool, &batch->job);
		if (batch->error)
			return;
		vector_each(frame, &batch->frames.list) {
			const struct dso *dso = frame->location->dso;

			if (!names_ahead_is_busy(kernel, pool))
				return;
			if (dso->object && !dso->in_kernel && !dso->is_jit)
				dso_load(dso, location_instruction(frame->location),
					 pipeline->options.preload);
		}
	}
}
