#include "session/variable.h"

#include "session/pipeline.h"

/*
 * Only code is known to be mapped, and .bss is in no file at all. But a binary's data follows its
 * code at a fixed distance, so the nearest frame below the address tells where it was loaded.
 */
static const struct frame *frame_below(const struct item *sample, uint64_t address)
{
	const struct frame *nearest = NULL;

	for (uint32_t i = 0; i < sample->frame_count; i++) {
		const struct frame *frame = &sample->frames[i];
		const struct object *object = frame->location->dso->object;

		if (object && object_info(object)->kind == OBJECT_FILE &&
		    frame->address < address && (!nearest || frame->address > nearest->address))
			nearest = frame;
	}
	return nearest;
}

struct error *variable_locate(struct session *session, const struct item *sample, uint64_t address,
			      const struct location **location)
{
	const struct frame *frame = frame_below(sample, address);

	*location = pipeline_of(session)->named_variable;
	if (pipeline_of(session)->is_named || !frame || address - frame->address >= OFFSET_OF_DATA)
		return NULL;

	const struct dso *dso = frame->location->dso;
	uint64_t offset = OFFSET_OF_DATA + frame->location->offset + (address - frame->address);
	if (!object_symbol(dso->object, offset, 0).name)
		return NULL;

	struct location_state *state = dso_locate(dso_state_of(dso), offset, false);
	TRY_ALLOCATE(state);
	*location = &state->location;
	return pipeline_publish(pipeline_of(session), sample->time, location);
}
