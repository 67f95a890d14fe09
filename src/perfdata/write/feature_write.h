/* Encodes what a recording says about its events and its machine. */
#pragma once

#include "perfdata/format.h"
#include "wire/recording.h"

/* The most that one compressed record unpacks to; perf sizes its buffer by what the file states. */
#define COMPRESSION_CHUNK ((size_t)256 << 10)

struct description {
	const struct recording *recording;
	int compression; /* the zstd level, or 0 */
	uint32_t compression_ratio;
	bool with_extras; /* or else, of those, only the notes */
	bool is_padded; /* each section will be, to 8 bytes */

	/* In file form: where each AUXTRACE record is in the data, which perf reads ahead by. */
	bool has_trace, with_trace_index;
	VECTOR(uint64_t) trace_index;
	struct file_section data;
};

/* Appends the section; nothing, if the recording has no such feature. */
void feature_encode(const struct description *description, uint32_t number, struct output *output);

/* The size at which the recording's attrs are stored: one that perf 6.1 reads, if they fit. */
uint32_t attrs_stored_size(const struct recording *recording);
void attr_encode(const struct event_attr *attr, uint32_t size, struct output *output);
/* Each as a RECORD_BUILD_ID, which is also the form of the feature. */
void build_ids_encode(const struct recording *recording, struct output *output);

/* A string as sections hold it: its padded length, and the text. */
static inline void feature_text_encode(const char *text, struct output *output)
{
	size_t length = strlen(text), room = ALIGN_UP(length + 1, 64);

	output_u32(output, (uint32_t)room);
	output_bytes(output, text, length);
	output_repeat(output, 0, (ptrdiff_t)(room - length));
}
