#include "symbols/build_match.h"

#include <errno.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbols/copy.h"

uint64_t wall_time_of(const struct object_options *options, uint64_t time)
{
	if (options->live) {
		uint64_t now = clock_now();
		bool is_known = options->monotonic && time != 0 && time < now;

		return clock_read(CLOCK_REALTIME) - (is_known ? now - time : 0);
	}
	if (options->written_at && time && time < options->last_time)
		return options->written_at - (options->last_time - time);
	return options->written_at;
}

static bool has_device(const struct stat *status, const struct object_mapping *mapping)
{
	return status->st_dev == makedev(mapping->major, mapping->minor);
}

/* On these, stat() gives another device than a mapping does. */
static bool has_virtual_devices(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 &&
	       (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC);
}

/* File systems soon give a deleted file's inode to a new one, but with another generation. */
static bool has_other_generation(int fd, uint64_t generation)
{
	unsigned long actual = 0;

	return generation != 0 && ioctl(fd, FS_IOC_GETVERSION, &actual) == 0 &&
	       (uint32_t)actual != (uint32_t)generation;
}

static bool is_mapped_inode(const struct file_image *image, const struct object_mapping *mapping)
{
	if (has_other_generation(image->fd, mapping->generation))
		return false;
	if (has_device(&image->status, mapping))
		return image->status.st_ino == mapping->inode;
	/* An overlay may put the number of the layer into the highest bits. */
	return has_virtual_devices(image->fd) && (image->status.st_ino ^ mapping->inode) << 16 == 0;
}

/*
 * A copy can carry an old modification time, so the inode's change time is the evidence. Renaming
 * and deleting set that too, and are forgiven for a file that the process is seen to hold.
 */
bool build_match_is_rewritten(const struct build_match *identity, const struct stat *status,
			      bool is_held)
{
	uint64_t mapped_at = wall_time_of(identity->options, identity->mapping->time);
	uint64_t changed_at = time_from_timespec(status->st_ctim);

	if (mapped_at == 0 || changed_at <= mapped_at)
		return false;
	if (changed_at > clock_read(CLOCK_REALTIME) + SECOND)
		return false; /* a file server's clock, which proves nothing */
	return !is_held || time_from_timespec(status->st_mtim) > mapped_at;
}

/*
 * A recording whose mappings have inodes got its build ids as it ended, from whatever was at each
 * path by then. If that file came while it ran, the id is not that of the code that was mapped.
 */
static bool id_is_of_replacement(const struct build_match *identity, const struct file_image *image)
{
	const struct object_options *options = identity->options;
	const struct object_mapping *mapping = identity->mapping;
	uint64_t changed_at = time_from_timespec(image->status.st_ctim);

	if (options->live || options->embedded_names.size > 0 || mapping->inode == 0 ||
	    changed_at > options->written_at || !has_device(&image->status, mapping))
		return false;

	uint64_t mapped_at = wall_time_of(options, mapping->time);

	/* The estimate is late by however long the recorder took to finish its file. */
	if (!is_mapped_inode(image, mapping))
		return changed_at + 2 * SECOND > mapped_at;
	/* perf links the file into its cache, which sets the change time too. */
	return (image->status.st_nlink > 1 ? time_from_timespec(image->status.st_mtim) :
					     changed_at) > mapped_at;
}

static bool has_fingerprint(struct file_image *image, struct fingerprint fingerprint)
{
	uint32_t checksum;

	return image->size == fingerprint.size && file_image_checksum(image, &checksum) &&
	       checksum == fingerprint.checksum;
}

static bool is_mapped_file(const struct build_match *identity, struct elf *elf, bool is_held)
{
	if (identity->mapping->inode != 0 && !is_mapped_inode(&elf->image, identity->mapping))
		return false;

	/* Any later run of perf may have linked a file that has a build id into its cache. */
	bool is_linked = !identity->options->live && elf->build_id.size > 0 &&
			 elf->image.status.st_nlink > 1;

	return !build_match_is_rewritten(identity, &elf->image.status, is_held || is_linked);
}

/* Whether the file that is at the recorded path now came there after the mapping was made. */
static bool is_replacement(const struct build_match *identity, struct elf *present)
{
	const struct object_mapping *mapping = identity->mapping;

	if (wall_time_of(identity->options, mapping->time) == 0)
		return has_device(&present->image.status, mapping) &&
		       !is_mapped_file(identity, present, false);
	return build_match_is_rewritten(identity, &present->image.status, false) &&
	       !is_mapped_file(identity, present, false);
}

/* A copy has no inode or time to show, so it is judged by the mapping and by the file at the path.
 */
static bool copy_may_have_run(const struct build_match *identity, struct elf *copy)
{
	AUTO(elf_close) struct elf *present = elf_open(identity->path);
	const struct stat *status = &copy->image.status;

	if (present && identity->mapping->inode != 0 && is_mapped_file(identity, present, false))
		return copy_has_code_of(copy, present);
	if (!copy_fits_mapping(copy, identity->mapping))
		return false;
	if (!present || !is_replacement(identity, present) || !copy_has_code_of(copy, present))
		return true;

	/* It is the replacement, or a copy of that; unless the same build was put there again. */
	bool is_present = status->st_dev == present->image.status.st_dev &&
			  status->st_ino == present->image.status.st_ino;

	return !is_present && !build_match_is_rewritten(identity, status, false) &&
	       wall_time_of(identity->options, identity->mapping->time) != 0;
}

static bool identity_matches(const struct build_match *identity, struct elf *elf, bool is_held)
{
	if (identity->build_id.size > 0)
		return build_id_equal(&elf->build_id, &identity->build_id);
	if (identity->fingerprint.size > 0)
		return has_fingerprint(&elf->image, identity->fingerprint);
	if (identity->options->symfs && !identity->options->live)
		return copy_may_have_run(identity, elf);
	return is_mapped_file(identity, elf, is_held);
}

bool build_match_try(const struct build_match *identity, const char *path, bool is_held,
		     struct lookup_result *lookup_result)
{
	AUTO(elf_close) struct elf *elf = elf_open(path);

	if (!elf && errno == ENOEXEC)
		elf = elf_open_member(path, identity->mapping->offset);
	if (elf && identity_matches(identity, elf, is_held))
		*lookup_result = (struct lookup_result){ .elf = TAKE(elf) };
	else if (elf)
		lookup_result->gap = NAME_FILE_CHANGED;
	else if (lookup_result->gap == NAME_NO_FILE && errno == ENOEXEC && !is_held)
		lookup_result->gap = NAME_FILE_DAMAGED;
	else if (!is_held)
		lookup_result->number = errno;
	return lookup_result->elf != NULL;
}

struct lookup_result build_match_search(const struct build_match *identity,
					const struct debug_search *search)
{
	struct lookup_result lookup_result = { .gap = NAME_NO_FILE };
	struct path path;

	if (identity->path[0] == '/' &&
	    !build_match_try(identity, path_format(&path, "%s%s", search->root, identity->path),
			     false, &lookup_result) &&
	    *search->root)
		build_match_try(
			identity,
			path_format(&path, "%s/%s", search->root, text_base_name(identity->path)),
			false, &lookup_result);
	if (lookup_result.elf && identity->build_id.size > 0 && !*search->root &&
	    id_is_of_replacement(identity, &lookup_result.elf->image)) {
		elf_close(lookup_result.elf);
		return (struct lookup_result){ .gap = NAME_FILE_CHANGED };
	}

	if (lookup_result.elf && *search->root && !identity_is_exact(identity))
		search_note(search,
			    error_hint(error_new(ERROR_FAILED,
						 "the recording lacks build ids, so some files "
						 "under --symfs may not be the builds that ran"),
				       "tacho record stores build ids, and so does perf record "
				       "--buildid-mmap"));

	struct elf *kept = lookup_result.elf ? NULL : search_binary(search, &identity->build_id);

	return kept ? (struct lookup_result){ .elf = kept } : lookup_result;
}
