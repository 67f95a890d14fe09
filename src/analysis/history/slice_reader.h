/* Reads the definitions of one slice into a named session. */
#pragma once

#include "analysis/history/slice.h"
#include "base/cursor.h"
#include "base/trie.h"
#include "session/named_session.h"

struct slice_task {
	const struct task *task;
	const char *cgroup; /* in the slice; or NULL */
};

/* Start as { session }. The lists are by the slice's numbers. */
struct slice_reader {
	struct session *session;
	struct cursor entries;
	uint64_t last_time;
	VECTOR(const char *) texts;
	VECTOR(struct slice_task) tasks;
	VECTOR(const struct dso *) dsos;
	VECTOR(const struct function *) functions;
	VECTOR(const struct location *) locations;
	VECTOR(struct trie_node) stacks;
	VECTOR(struct source_frame) source;
};

/* Forgets the last slice. */
MUST_CHECK struct error *slice_reader_begin(struct slice_reader *reader, const struct slice *slice);
/* Reads the rest of an entry that has that tag, which is one before SLICE_SAMPLE. */
MUST_CHECK struct error *slice_reader_define(struct slice_reader *reader, enum slice_tag tag);
void slice_reader_free(struct slice_reader *reader);

static inline uint64_t slice_read_number(struct slice_reader *reader)
{
	return cursor_uleb(&reader->entries);
}

static inline uint64_t slice_read_time(struct slice_reader *reader)
{
	return reader->last_time = slice_time_decode(slice_read_number(reader), reader->last_time);
}

/* What the next number refers to in that list. Only this process writes slices: it is in range. */
#define slice_read_from(reader, list) ((reader)->list.items[slice_read_number(reader)])
