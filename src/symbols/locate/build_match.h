/* Decides whether a file is the one that was mapped, and finds the one that is. Any thread. */
#pragma once

#include "symbols/locate/debug_search.h"
#include "symbols/mapping.h"

/* Stands in for the build id of a file that has none. All zeros is none. */
struct fingerprint {
	uint64_t size;
	uint32_t checksum;
};

/* All that is known about the file. */
struct build_match {
	const struct object_options *options;
	const struct object_mapping *mapping;
	const char *path; /* the mapping's, without " (deleted)" */
	struct build_id build_id;
	struct fingerprint fingerprint;
};

/* Whether it can tell any other file from the one that ran. */
static inline bool build_match_is_exact(const struct build_match *match)
{
	return match->build_id.size > 0 || match->fingerprint.size > 0;
}

struct lookup_result {
	struct elf *elf; /* the caller's to close */
	enum unresolved_reason gap; /* why it is NULL */
	int number; /* the errno that kept a file from being read, or 0 */
};

/* No earlier than the moment, by CLOCK_REALTIME, of a time in the recording; 0 if not known. */
uint64_t wall_time_of(const struct object_options *options, uint64_t time);

/* Whether the file may have been written to since the mapping was made. */
bool build_match_is_rewritten(const struct build_match *match, const struct stat *status,
			      bool is_held);
/* Takes the file at `path` if it is the one. `is_held` if the process vouches for the path. */
bool build_match_try(const struct build_match *match, const char *path, bool is_held,
		     struct lookup_result *result);
/* Looks in the file system and the caches. */
struct lookup_result build_match_search(const struct build_match *match,
					const struct debug_search *search);
