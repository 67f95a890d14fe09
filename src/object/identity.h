/* Decides whether a file is the one that was mapped, and finds the one that is. Any thread. */
#pragma once

#include "object/object_set.h"
#include "object/search.h"

/* Stands in for the build id of a file that has none. All zeros is none. */
struct fingerprint {
	uint64_t size;
	uint32_t checksum;
};

/* All that is known about the file. */
struct identity {
	const struct object_options *options;
	const struct object_mapping *mapping;
	const char *path; /* the mapping's, without " (deleted)" */
	struct build_id build_id;
	struct fingerprint fingerprint;
};

/* Whether it can tell any other file from the one that ran. */
static inline bool identity_is_exact(const struct identity *identity)
{
	return identity->build_id.size > 0 || identity->fingerprint.size > 0;
}

struct finding {
	struct elf *elf; /* the caller's to close */
	enum name_gap gap; /* why it is NULL */
	int number; /* the errno that kept a file from being read, or 0 */
};

/* No earlier than the moment, by CLOCK_REALTIME, of a time in the recording; 0 if not known. */
uint64_t wall_time_of(const struct object_options *options, uint64_t time);

/* Whether the file may have been written to since the mapping was made. */
bool identity_is_rewritten(const struct identity *identity, const struct stat *status,
			   bool is_held);
/* Takes the file at `path` if it is the one. `is_held` if the process vouches for the path. */
bool identity_try(const struct identity *identity, const char *path, bool is_held,
		  struct finding *finding);
/* Looks in the file system and the caches. */
struct finding identity_search(const struct identity *identity, const struct search *search);
