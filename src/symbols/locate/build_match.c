#include "symbols/locate/build_match.h"

#include <errno.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbols/locate/copy.h"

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
bool build_match_is_rewritten(const struct build_match *match, const struct stat *status,
			      bool is_held)
{
	uint64_t mapped_at = wall_time_of(match->options, match->mapping->time);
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
static bool id_is_of_replacement(const struct build_match *match, const struct file_image *image)
{
	const struct object_options *options = match->options;
	const struct object_mapping *mapping = match->mapping;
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

static bool is_mapped_file(const struct build_match *match, struct elf *elf, bool is_held)
{
	if (match->mapping->inode != 0 && !is_mapped_inode(&elf->image, match->mapping))
		return false;

	/* Any later run of perf may have linked a file that has a build id into its cache. */
	bool is_linked =
		!match->options->live && elf->build_id.size > 0 && elf->image.status.st_nlink > 1;

	return !build_match_is_rewritten(match, &elf->image.status, is_held || is_linked);
}

/* Whether the file that is at the recorded path now came there after the mapping was made. */
static bool is_replacement(const struct build_match *match, struct elf *present)
{
	const struct object_mapping *mapping = match->mapping;

	if (wall_time_of(match->options, mapping->time) == 0)
		return has_device(&present->image.status, mapping) &&
		       !is_mapped_file(match, present, false);
	return build_match_is_rewritten(match, &present->image.status, false) &&
	       !is_mapped_file(match, present, false);
}

/*
 * A copy has no inode to show. If the file that ran is gone, only the copy's modification time
 * tells it from a rebuild with the same layout.
 */
static bool copy_may_have_run(const struct build_match *match, struct elf *copy)
{
	AUTO(elf_close) struct elf *present = elf_open(match->path);
	const struct stat *status = &copy->image.status;
	uint64_t mapped_at = wall_time_of(match->options, match->mapping->time);

	if (present && match->mapping->inode != 0 && is_mapped_file(match, present, false))
		return copy_has_code_of(copy, present);
	if (!copy_fits_mapping(copy, match->mapping) ||
	    (mapped_at && time_from_timespec(status->st_mtim) > mapped_at))
		return false;
	if (!present || !is_replacement(match, present) || !copy_has_code_of(copy, present))
		return true;

	/* It is the replacement, or a copy of that; unless the same build was put there again. */
	bool is_present = status->st_dev == present->image.status.st_dev &&
			  status->st_ino == present->image.status.st_ino;

	return !is_present && mapped_at && !build_match_is_rewritten(match, status, false);
}

static bool is_match(const struct build_match *match, struct elf *elf, bool is_held)
{
	if (match->build_id.size > 0)
		return build_id_equal(&elf->build_id, &match->build_id);
	if (match->fingerprint.size > 0)
		return has_fingerprint(&elf->image, match->fingerprint);
	if (match->options->symfs && !match->options->live)
		return copy_may_have_run(match, elf);
	return is_mapped_file(match, elf, is_held);
}

bool build_match_try(const struct build_match *match, const char *path, bool is_held,
		     struct lookup_result *result)
{
	AUTO(elf_close) struct elf *elf = elf_open(path);

	if (!elf && errno == ENOEXEC)
		elf = elf_open_member(path, match->mapping->offset);
	if (elf && is_match(match, elf, is_held))
		*result = (struct lookup_result){ .elf = TAKE(elf) };
	else if (elf)
		result->gap = NAME_FILE_CHANGED;
	else if (result->gap == NAME_NO_FILE && errno == ENOEXEC && !is_held)
		result->gap = NAME_FILE_DAMAGED;
	else if (!is_held)
		result->number = errno;
	return result->elf != NULL;
}

struct lookup_result build_match_search(const struct build_match *match,
					const struct debug_search *search)
{
	struct lookup_result result = { .gap = NAME_NO_FILE };
	struct path path;

	if (match->path[0] == '/' &&
	    !build_match_try(match, path_format(&path, "%s%s", search->root, match->path), false,
			     &result) &&
	    *search->root)
		build_match_try(
			match,
			path_format(&path, "%s/%s", search->root, text_base_name(match->path)),
			false, &result);
	if (result.elf && match->build_id.size > 0 && !*search->root &&
	    id_is_of_replacement(match, &result.elf->image)) {
		elf_close(result.elf);
		return (struct lookup_result){ .gap = NAME_FILE_CHANGED };
	}

	if (result.elf && *search->root && !build_match_is_exact(match))
		search_note(search,
			    error_hint(error_new(ERROR_FAILED,
						 "the recording lacks build ids, so some files "
						 "under --symfs may not be the builds that ran"),
				       "tacho record stores build ids, and so does perf record "
				       "--buildid-mmap"));
	else if (result.gap == NAME_FILE_CHANGED && *search->root && !build_match_is_exact(match))
		search_note(search,
			    error_hint(error_new(ERROR_FAILED,
						 "the recording lacks build ids, so a file under "
						 "--symfs that is newer than it may be a rebuild"),
				       "keep the modification times of true copies, as 'cp -p', "
				       "'scp -p' and 'rsync -a' do"));

	struct elf *kept = result.elf ? NULL : search_binary(search, &match->build_id);

	return kept ? (struct lookup_result){ .elf = kept } : result;
}
