/* The call graph below a row, as text in each of perf's styles. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/report/report.h"

/* A branch of the graph that is being drawn. */
struct graph_level {
	uint32_t next, end; /* its nodes that are still to come */
	bool limited; /* the print limit hides more */
	uint64_t whole; /* what their shares are of */
	uint64_t remaining; /* the part of that which no node has shown yet */
};

struct graph_chain {
	uint64_t period;
	uint32_t node;
};

struct graph_name {
	size_t start, length; /* in `texts`; a length of 0 means not spelt yet */
};

/* Each thread needs its own. */
struct graph_writer {
	const struct report *report;
	const struct result_table *table;
	bool colour;
	const char *joint; /* between the frames of a folded chain */
	struct call_tree tree;
	VECTOR(struct graph_level) levels;
	VECTOR(struct graph_chain) chains;
	VECTOR(uint32_t) frames;
	VECTOR(struct graph_name) names; /* by frame key */
	struct output texts, margin, scratch;
};

/* A tree for the table's entries, in the plan's direction and with its threshold. */
struct call_tree graph_tree_make(const struct report *report, const struct result_table *table);

struct graph_writer graph_writer_make(const struct report *report, const struct result_table *table,
				      bool colour, const char *separator);
/* Writes nothing if no branch passes the threshold. */
MUST_CHECK struct error *graph_write(struct graph_writer *writer, uint32_t entry,
				     struct output *output);
void graph_writer_free(struct graph_writer *writer);
