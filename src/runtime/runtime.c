#include "runtime/runtime.h"

void runtime_scratch_free(struct runtime_scratch *scratch)
{
	for (size_t i = 0; i < COUNT_OF(scratch->by_kind); i++)
		free(scratch->by_kind[i]);
}

static enum runtime_step look_step(struct walk_runtime *stepper, struct runtime_frame *frame)
{
	struct look *look = CONTAINER_OF(stepper, struct look, stepper);

	return look->runtime->kind->step(look->runtime, look, frame);
}

struct walk_runtime *look_begin(struct look *look, struct runtime *runtime,
				struct runtime_scratch *scratch)
{
	if (!runtime)
		return NULL;

	void **own = &scratch->by_kind[runtime->kind->language];

	if (!*own && !(*own = calloc(1, MAX(runtime->kind->scratch_size, 1))))
		return NULL;
	look->runtime = runtime;
	look->scratch = *own;
	look->stepper.step = look_step;
	return runtime->kind->step ? &look->stepper : NULL;
}

void look_finish(struct look *look, const struct walk_frame *frames, size_t count)
{
	struct runtime *runtime = look->runtime;
	size_t start = look->words->size;
	enum stack_end end = look->end;

	if (!runtime || !runtime->kind->describe(runtime, look, frames, count) ||
	    look->frame_count == 0 || look->read_count > LOOK_MAX_READS) {
		look->words->size = start;
		look->frame_count = 0;
		look->end = end;
		for (size_t i = 0; i < count; i++)
			look_add_native(look, &frames[i]);
	}
	if (look_is_full(look))
		look->end = STACK_CUT_DEPTH;
}
