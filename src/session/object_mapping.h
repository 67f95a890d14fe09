/* Converts a record's description of a mapping to the one that src/symbols takes. */
#pragma once

#include "symbols/object_set.h"
#include "wire/record.h"

static inline struct object_mapping object_mapping_of(const struct mmap_record *mmap, uint64_t time)
{
	return (struct object_mapping){
		.path = mmap->path,
		.start = mmap->start,
		.size = mmap->size,
		.offset = mmap->offset,
		.build_id = mmap->build_id,
		.major = mmap->major,
		.minor = mmap->minor,
		.inode = mmap->inode,
		.generation = mmap->generation,
		.pid = mmap->pid,
		.tid = mmap->tid,
		.time = time,
	};
}
