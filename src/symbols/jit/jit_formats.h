/*
 * The two files in which runtimes name their code. Both grow as the program runs, so each parser
 * takes the whole entries that it is given, and leaves the cursor at the first that is cut.
 */
#pragma once

#include "base/cursor.h"
#include "base/id_map.h"
#include "base/output.h"
#include "symbols/jit/jit_table.h"

/* Lines of "START SIZE NAME", all of which were written between the two times. */
MUST_CHECK struct error *perf_map_parse(struct cursor *input, uint64_t after, uint64_t by,
					struct jit_table *table);

/* What a jitdump holds of some code besides its entry in the table. Valid during one call. */
struct jit_image {
	uint16_t machine; /* as in an ELF header */
	struct bytes code;
	/* .eh_frame and then .eh_frame_hdr, as they lie from the first multiple of 8 after the code
	 */
	struct bytes unwinding;
	uint64_t unwinding_header_size;
	bool is_unwinding_mapped; /* the process has left room for it there */
};

/* `index` is that of a new entry of the table. Code that has moved has `earlier`, and no image. */
typedef struct error *jit_watcher(void *context, uint32_t index, uint32_t earlier,
				  const struct jit_image *image);

/* Start with all zeros but for `use_times`. */
struct jitdump {
	bool use_times; /* the recording's clock is CLOCK_MONOTONIC */
	bool started, swapped, broken;
	bool has_cycle_times; /* JITDUMP_FLAGS_ARCH_TIMESTAMP, which clears `use_times` */
	uint32_t pid; /* of its writer, or 0 */
	struct id_map code_by_number;

	bool is_v8s, has_exact_lines; /* these tell whether addresses of lines are shifted */
	uint64_t lines_start; /* the address of the code that `lines` are for; it is loaded next */
	struct jit_lines lines;

	jit_watcher *watch; /* or NULL */
	void *context;
	struct jit_image image; /* what is known of the code that is loaded next */
	struct output unwinding; /* holds that of the image */
};

MUST_CHECK struct error *jitdump_parse(struct jitdump *dump, struct cursor *input,
				       struct jit_table *table);
void jitdump_free(struct jitdump *dump);
