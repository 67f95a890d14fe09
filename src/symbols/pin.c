#include "symbols/pin.h"

#include "base/clock.h"
#include "symbols/object.h"

enum {
	MAX_COPIED = 64 << 20, /* of all files that could stay open instead */
	MAX_SMALL_TABLES = 4 << 20,
	MAX_CODE_AND_LINES = 256 << 10,
	MAX_CHECKSUMMED = 32 << 20,
};

/* A file that was built or copied today may well be so again. */
static bool is_likely_to_go(const struct file_image *image)
{
	uint64_t day = SECOND * 24 * 60 * 60;

	return time_from_timespec(image->status.st_mtim) + day > clock_read(CLOCK_REALTIME) ||
	       !file_is_on_root_mount(image->fd);
}

static void copy_and_close(struct pins *pins, struct object *object)
{
	struct elf *elf = binary_elf(object->binary);
	uint32_t checksum;

	binary_preload(object->binary);
	object->size = binary_preload_size(object->binary);
	if (is_likely_to_go(&elf->image)) {
		object->size += binary_preload_rest(object->binary, MAX_CODE_AND_LINES);
		if (elf->build_id.size == 0 && elf->image.size <= MAX_CHECKSUMMED)
			file_image_checksum(&elf->image, &checksum);
	}
	pins->copied += object->size;
	cleanup_close(&elf->image.fd);
}

/* Most of a machine's programs are never sampled, so large installed ones are read on demand. */
static bool may_stay_open(const struct pins *pins, struct binary *binary)
{
	const struct file_image *image = &binary_elf(binary)->image;
	uint64_t size = binary_preload_size(binary);

	return (size > MAX_SMALL_TABLES || pins->copied + size > MAX_COPIED) &&
	       image->status.st_nlink > 0 && !is_likely_to_go(image) &&
	       !file_image_fd_over_budget(image);
}

static void remember_mapping(struct file_image *image, const struct object_mapping *mapping)
{
	image->mapped_by = mapping->pid;
	image->mapped_start = mapping->start;
	image->mapped_end = mapping->start + mapping->size;
}

static void hold(struct pins *pins, struct object *object, const struct object_mapping *mapping)
{
	struct file_image *image = &binary_elf(object->binary)->image;

	remember_mapping(image, mapping);
	object->is_pinned = !mapping->is_probe;
	if (mapping->is_probe)
		cleanup_close(&image->fd);
	else if (may_stay_open(pins, object->binary) &&
		 !error_discard(vector_push(&pins->open, object)))
		object_hold(object);
	else
		copy_and_close(pins, object);
}

void pins_poll(struct pins *pins)
{
	size_t open = 0;

	vector_each(object, &pins->open) {
		LOCKED(*object);
		const struct file_image *image = &binary_elf((*object)->binary)->image;
		struct stat status;

		if (fstat(image->fd, &status) == 0 && status.st_nlink > 0 &&
		    !process_is_gone(image->mapped_by)) {
			pins->open.items[open++] = *object;
			continue;
		}
		copy_and_close(pins, *object);
		object_release(*object);
	}
	pins->open.count = open;
}

static bool path_leads_to(const char *path, const struct file_image *image)
{
	struct stat status;

	return stat(path, &status) == 0 && file_is_same_version(&image->status, &status);
}

bool pin_is_in_place(struct object *object)
{
	LOCKED(object);

	return object->binary &&
	       path_leads_to(object->match.path, &binary_elf(object->binary)->image);
}

/* The same build may be a new file by now, or be under another root. Its code is read from there.
 */
static void follow(struct pins *pins, struct object *object, const struct object_mapping *mapping)
{
	struct file_image *image = &binary_elf(object->binary)->image;
	struct process_view view = process_view_of(mapping->pid, mapping->tid);
	struct build_match match = object->match;

	match.mapping = mapping;

	AUTO(elf_close)
	struct elf *found = process_find_file(&match, &view, &pins->neighbours).elf;

	if (!found || found->image.size != image->size)
		return;
	free(image->path);
	image->path = TAKE(found->image.path);
	image->status = found->image.status;
	image->changed = false;
}

void pins_renew(struct pins *pins, struct object *object, const struct object_mapping *mapping)
{
	if (!object->binary) {
		pins_take(pins, object, mapping); /* this process may still be there */
		return;
	}

	LOCKED(object);
	struct file_image *image = &binary_elf(object->binary)->image;

	if (image->fd >= 0 || mapping->is_probe ||
	    (object->is_pinned && mapping->time < object->last_used))
		return;
	remember_mapping(image, mapping);
	if (mapping->build_id.size > 0 && !path_leads_to(image->path, image))
		follow(pins, object, mapping);
	if (object->is_pinned)
		return;
	image->fd = file_image_reopen(image);
	hold(pins, object, mapping);

	struct process_view view = process_view_of(mapping->pid, mapping->tid);

	if (view.is_foreign)
		binary_preload_debug_file(object->binary, view.root);
}

void pins_take(struct pins *pins, struct object *object, const struct object_mapping *mapping)
{
	LOCKED(object);
	struct process_view view = process_view_of(mapping->pid, mapping->tid);
	struct build_match match = object->match;

	match.mapping = mapping;
	if (view.is_foreign)
		neighbours_add(&pins->neighbours, view.tid);

	struct lookup_result result = process_find_file(&match, &view, &pins->neighbours);

	if (!result.elf && (result.elf = search_binary(&object->search, &match.build_id)))
		result.gap = NAME_FOUND;
	object_adopt(object, result);
	if (!object->binary)
		return;
	hold(pins, object, mapping);
	if (view.is_foreign && !mapping->is_probe)
		binary_preload_debug_file(object->binary, view.root);
}

bool pin_is_current(struct object *object, const struct object_mapping *mapping)
{
	LOCKED(object);
	const struct file_image *image = &binary_elf(object->binary)->image;
	struct build_match match = object->match;

	match.mapping = mapping;
	if (mapping->time < object->mapping.time)
		return !build_match_is_rewritten(&match, &image->status, false);
	if (mapping->time <= object->last_mapped && mapping->time != 0)
		return true;

	AUTO_CLOSE int fd = file_image_reopen(image);

	if (fd < 0)
		return false;
	object->last_mapped = mapping->time;
	return true;
}

void pin_compat_vdso(struct object *object, const struct object_mapping *mapping)
{
	enum { MAX_VDSO_SIZE = 1024 * 1024 };
	LOCKED(object);

	if (object->binary || mapping->start > UINT32_MAX || mapping->size > MAX_VDSO_SIZE)
		return;
	AUTO_FREE uint8_t *copy = malloc(mapping->size);
	size_t size =
		copy ? process_read_memory(mapping->pid, mapping->start, copy, mapping->size) : 0;
	struct elf *elf = size ? elf_open_memory((struct bytes){ copy, size }) : NULL;

	if (!elf)
		return;
	elf->buffer = TAKE(copy);
	object_adopt(object, (struct lookup_result){ .elf = elf });
}
