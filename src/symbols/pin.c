#include "symbols/pin.h"

#include "base/clock.h"

enum { COPIED_LIMIT = 64 * 1024 * 1024, COPIED_LIMIT_FOR_ONE = 4 * 1024 * 1024 };

/* A file that was built or copied today may well be so again. */
static bool is_worth_copying(const struct file_image *image, uint64_t size)
{
	uint64_t day = SECOND * 24 * 60 * 60;

	return size <= COPIED_LIMIT_FOR_ONE ||
	       time_from_timespec(image->status.st_mtim) + day > clock_read(CLOCK_REALTIME);
}

/* With no fd to spare, the tables are copied whatever their size: names come first. */
static void hold(struct pins *pins, struct binary *binary)
{
	struct file_image *image = &binary_elf(binary)->image;
	uint64_t size = binary_preload_size(binary);

	if (file_image_fd_over_budget(image) ||
	    (is_worth_copying(image, size) && pins->copied + size <= COPIED_LIMIT)) {
		binary_preload(binary);
		pins->copied += size;
	}
	file_image_spare_fd(image);
}

void pins_take(struct pins *pins, struct object *object, const struct object_mapping *mapping)
{
	LOCKED(object);
	struct process_view view = process_view_of(mapping->pid, mapping->tid);
	struct build_match identity = object->identity;

	identity.mapping = mapping;
	if (view.is_foreign)
		neighbours_add(&pins->neighbours, view.tid);

	struct lookup_result lookup_result = process_find_file(&identity, &view, &pins->neighbours);

	if (!lookup_result.elf &&
	    (lookup_result.elf = search_binary(&object->search, &identity.build_id)))
		lookup_result.gap = NAME_FOUND;
	object_adopt(object, lookup_result);
	if (!object->binary)
		return;
	hold(pins, object->binary);
	if (view.is_foreign)
		binary_preload_debug_file(object->binary, view.root);
}

bool pin_is_current(struct object *object, const struct object_mapping *mapping)
{
	LOCKED(object);
	const struct file_image *image = &binary_elf(object->binary)->image;
	struct build_match identity = object->identity;
	struct stat status;

	identity.mapping = mapping;
	if (mapping->time < object->mapping.time)
		return !build_match_is_rewritten(&identity, &image->status, false);
	if (mapping->time <= object->last_mapped && mapping->time != 0)
		return true;
	if (image->fd >= 0 ? fstat(image->fd, &status) : stat(image->path, &status))
		return false;
	if (!file_is_same_version(&image->status, &status))
		return false;
	object->last_mapped = mapping->time;
	return true;
}
