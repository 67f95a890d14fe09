#include "runtime/kinds.h"

#include "runtime/hotspot/hotspot.h"
#include "runtime/python/python.h"
#include "runtime/v8/v8.h"

static const struct runtime_kind *const kinds[] = {
	&runtime_hotspot,
	&runtime_python,
	&runtime_v8,
	NULL,
};

const struct runtime_kind *runtime_kind_of(struct object *object)
{
	uint64_t address;

	for (const struct runtime_kind *const *kind = kinds; *kind; kind++) {
		if (object_find_export(object, (*kind)->symbol, &address))
			return *kind;
	}
	return NULL;
}
