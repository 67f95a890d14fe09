#include "symbols/described_object.h"

#include "symbols/private.h"

struct object *described_object_new(struct arena *arena, struct object_info info,
				    struct build_id build_id)
{
	static const struct object_options options;
	struct object *object = arena_new(arena, struct object);

	if (object)
		*object = (struct object){ .info = info,
					   .match = { .options = &options, .build_id = build_id },
					   .details_lock = PTHREAD_MUTEX_INITIALIZER,
					   .lock = PTHREAD_MUTEX_INITIALIZER,
					   .sought = true,
					   .requested = true,
					   .absence = NAME_NO_FILE };
	return object;
}
