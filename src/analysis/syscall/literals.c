#include "analysis/syscall/literals.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/hash.h"

enum { MAX_RANGES = 4096 };

void literals_forget(struct literals *literals)
{
	vector_free(&literals->ranges);
	literals->is_complete = false;
}

void literals_begin(struct literals *literals)
{
	literals->ranges.count = 0;
	literals->is_complete = true;
}

struct error *literals_copy(struct literals *copy, const struct literals *literals)
{
	literals_forget(copy);
	vector_each(range, &literals->ranges)
		TRY(vector_push(&copy->ranges, *range));
	copy->is_complete = literals->is_complete;
	return NULL;
}

/* A file's range that was writable is kept for good: it may be made read-only again. */
static bool is_spoiled(const struct mapped_range *range)
{
	return range->file && range->is_writable;
}

static struct error *range_add(struct literals *literals, struct mapped_range new)
{
	bool matters = new.file != 0;
	size_t kept = 0;

	if (!literals->is_complete)
		return NULL;
	vector_each(old, &literals->ranges) {
		bool is_covered = new.start <= old->start && old->end <= new.end;

		if (is_covered && (!is_spoiled(old) || is_spoiled(&new)))
			continue;
		matters |= old->file && old->start < new.end &&new.start < old->end;
		literals->ranges.items[kept++] = *old;
	}
	literals->ranges.count = kept;
	if (kept == MAX_RANGES)
		return literals_forget(literals), NULL;
	return matters ? vector_push(&literals->ranges, new) : NULL;
}

struct error *literals_map(struct literals *literals, const struct mmap_record *mmap)
{
	struct mapped_range range = { mmap->start, mmap->start + mmap->size, mmap->offset,
				      .is_writable = mmap->protection & PROT_WRITE,
				      .is_code = mmap->protection & PROT_EXEC };

	if (mmap->path[0] == '/' && mmap->path[1] != '/' && mmap->flags & MAP_PRIVATE)
		range.file = hash_bytes(hash_bytes(mmap->inode, mmap->build_id.bytes,
						   mmap->build_id.size),
					mmap->path, strlen(mmap->path)) |
			     1;
	return range_add(literals, range);
}

struct error *literals_hide(struct literals *literals, uint64_t start, uint64_t size)
{
	return range_add(literals, (struct mapped_range){ start, start + size });
}

/* The range that holds the address, or NULL; and where its unchanged bytes from there end. */
static const struct mapped_range *range_find(const struct literals *literals, uint64_t address,
					     uint64_t *end)
{
	const struct mapped_range *found = NULL;
	uint64_t spoiled_from = UINT64_MAX;

	vector_each(range, &literals->ranges) {
		if (range->end <= address)
			continue;
		if (is_spoiled(range))
			spoiled_from = MIN(spoiled_from, range->start);
		if (range->start <= address)
			found = range;
		*end = range->start <= address ? range->end : MIN(*end, range->start);
	}
	*end = MIN(*end, spoiled_from);
	return found && found->file && address < *end ? found : NULL;
}

struct error *literal_read(const struct literals *literals, struct session *session,
			   uint64_t address, struct bytes *string)
{
	uint64_t end = 0, code_end = 0;
	const struct mapped_range *range = range_find(literals, address, &end);
	const struct location *location;

	*string = (struct bytes){ 0 };
	/* The session knows a binary only by its code. */
	vector_each(code, &literals->ranges) {
		if (!range || !code->is_code || code->file != range->file ||
		    range_find(literals, code->start, &code_end) != code)
			continue;
		TRY(session_locate(session, code->start, &location));
		if (!location->dso->object || location->dso->is_jit)
			return NULL;
		struct bytes bytes = object_code(location->dso->object,
						 location->offset - code->offset + range->offset +
							 (address - range->start),
						 MIN(end - address, PATH_MAX));
		const uint8_t *nul = bytes.size ? memchr(bytes.data, 0, bytes.size) : NULL;
		if (nul)
			*string = (struct bytes){ bytes.data, (size_t)(nul - bytes.data) };
		break;
	}
	return NULL;
}
