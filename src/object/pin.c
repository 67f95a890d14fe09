#include "object/pin.h"

#include "base/clock.h"

enum { COPIED_LIMIT = 64 * 1024 * 1024, COPIED_LIMIT_FOR_ONE = 4 * 1024 * 1024 };

/* A file that was built or copied today may well be so again. */
static bool is_worth_copying(const struct image *image, uint64_t size)
{
	uint64_t day = SECOND * 24 * 60 * 60;

	return size <= COPIED_LIMIT_FOR_ONE ||
	       time_from_timespec(image->status.st_mtim) + day > clock_read(CLOCK_REALTIME);
}

/* With no descriptor to spare, the tables are copied whatever their size: names come first. */
static void hold(struct pins *pins, struct binary *binary)
{
	struct image *image = &binary_elf(binary)->image;
	uint64_t size = binary_preload_size(binary);

	if (image_descriptor_is_dear(image) ||
	    (is_worth_copying(image, size) && pins->copied + size <= COPIED_LIMIT)) {
		binary_preload(binary);
		pins->copied += size;
	}
	image_spare_descriptor(image);
}

void pins_take(struct pins *pins, struct object *object, const struct object_mapping *mapping)
{
	LOCKED(object);
	struct process_view view = process_view_of(mapping->pid, mapping->tid);
	struct identity identity = object->identity;

	identity.mapping = mapping;
	if (view.is_foreign)
		neighbours_add(&pins->neighbours, view.tid);

	struct finding finding = process_find_file(&identity, &view, &pins->neighbours);

	if (!finding.elf && (finding.elf = search_binary(&object->search, &identity.build_id)))
		finding.gap = NAME_FOUND;
	object_adopt(object, finding);
	if (!object->binary)
		return;
	hold(pins, object->binary);
	if (view.is_foreign)
		binary_preload_debug_file(object->binary, view.root);
}

bool pin_is_current(struct object *object, const struct object_mapping *mapping)
{
	LOCKED(object);
	const struct image *image = &binary_elf(object->binary)->image;
	struct identity identity = object->identity;
	struct stat status;

	identity.mapping = mapping;
	if (mapping->time < object->mapping.time)
		return !identity_is_rewritten(&identity, &image->status, false);
	if (mapping->time <= object->last_mapped && mapping->time != 0)
		return true;
	if (image->descriptor >= 0 ? fstat(image->descriptor, &status) : stat(image->path, &status))
		return false;
	if (!file_is_same_version(&image->status, &status))
		return false;
	object->last_mapped = mapping->time;
	return true;
}
