/* The state of a script, for the files that write the parts of a line. */
#pragma once

#include "render/annotate/disassembler.h"
#include "render/annotate/sources.h"
#include "render/script/counts.h"
#include "render/script/options.h"
#include "session/symbolize.h"

/* A frame's lines depend only on its location, so each is made once for each way of showing it. */
struct frame_text {
	const char *text; /* NULL until it is made */
	uint32_t size;
	bool stops; /* --stop-bt names it */
};

struct frame_texts {
	uint64_t fields;
	bool unwound;
	VECTOR(struct frame_text) by_location;
};

struct event_layout {
	uint64_t fields;
	bool hidden, has_stacks;
};

struct script {
	const struct script_options *options;
	struct session *session;
	VECTOR(struct event_layout) layouts; /* by event */
	int name_width; /* of the widest event */
	uint64_t first_time, last_time;

	VECTOR(struct frame_texts) frame_texts;
	struct arena arena;
	struct output scratch;
	struct trace_printer *traces;
	struct count_lines counts;
	struct disassembler *disassembler;
	uint16_t machine; /* that it is for */
	struct sources sources;
	struct source_frame last_line;
};

/* The fields up to the time, which samples and other records share. */
void head_write(struct script *script, const struct item *item, const struct event_layout *layout,
		struct output *output);

/* These write the fields from sym to dsoff, each with a space before it. */
MUST_CHECK struct error *place_write(struct script *script, const struct location *location,
				     uint64_t fields, struct output *output);
/* The sample's ip, or a line for each frame of its stack. */
MUST_CHECK struct error *ip_write(struct script *script, const struct item *item, uint64_t fields,
				  struct output *output);
MUST_CHECK struct error *stack_write(struct script *script, const struct item *item,
				     uint64_t fields, struct output *output);

/* The fields from addr to cgroup, and those from iregs on. */
MUST_CHECK struct error *details_write_before(struct script *script, const struct item *item,
					      uint64_t fields, struct output *output);
MUST_CHECK struct error *details_write_after(struct script *script, const struct item *item,
					     uint64_t fields, struct output *output);

/* The fields from insnlen on. */
MUST_CHECK struct error *code_write(struct script *script, const struct item *item, uint64_t fields,
				    struct output *output);

/* What follows the name of the record's type. */
void record_write_body(const struct record *record, struct output *output);
void record_write(struct script *script, const struct item *item, const struct event_layout *layout,
		  struct output *output);
