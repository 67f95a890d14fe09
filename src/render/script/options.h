/* What `script` is asked to show. */
#pragma once

#include "render/script/fields.h"

/* The records other than samples that are shown. */
struct script_records {
	bool tasks, mmaps, switches, losses, namespaces, cgroups, rounds, bpf, text_pokes;
};

struct script_options {
	struct field_choice fields;
	struct script_records records;
	bool hide_stacks, inlines, full_paths;
	bool nanoseconds, relative_time, delta_time;
	const char *stop_at; /* names with commas between: their callers are left out */
};
