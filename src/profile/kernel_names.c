/*
 * The kernel's names take the longest to read, and most recordings need them for their first
 * samples. They are begun early on a worker, and the owner reads other names until they are there.
 */
#include "profile/pipeline.h"

void kernel_names_begin(struct pipeline *pipeline, const struct batch *batch)
{
	if (pipeline->has_kernel_sample || pipeline->options.preload == NAMES_NONE)
		return;
	vector_each(slot, &batch->slots) {
		if (slot_is_sample(slot) &&
		    (slot->source.record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			    PERF_RECORD_MISC_KERNEL)
			pipeline->has_kernel_sample = true;
	}
	if (!pipeline->has_kernel_sample)
		return;
	vector_each(module, &pipeline->tracker.modules.all) {
		struct object *object = (*module)->module.object;

		if (object && object_info(object)->kind == OBJECT_KERNEL)
			module_preload(*module, pipeline->session.pool, 0,
				       pipeline->options.preload);
	}
}

void kernel_names_await(struct pipeline *pipeline, const struct module_state *kernel)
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
			const struct module *module = frame->location->module;

			if (pool_has_run(pool, &kernel->preload.job))
				return;
			if (module->object && !module->in_kernel && !module->is_jit)
				module_load(module, location_instruction(frame->location),
					    pipeline->options.preload);
		}
	}
}
