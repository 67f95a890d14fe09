/* Builds the annotation of one function. */
#pragma once

#include "render/annotate/annotation_rows.h"

/* All zeros gives the defaults. */
struct annotation_options {
	bool no_source; /* instructions only; they still have their files and lines */
	bool intel_syntax;
	bool mangled; /* the names of targets are not demangled */
	/* A source file's path loses this many leading folders, and then gains the prefix. */
	const char *prefix;
	uint32_t prefix_strip;
	const char *symfs; /* where else to look for source files and the binary's date */
};

/*
 * Starts from all zeros, and is to be freed even after an error. ERROR_UNSUPPORTED means that this
 * function's code is not at hand, and says why; other functions may do better.
 */
MUST_CHECK struct error *annotation_build(struct annotation *annotation, struct session *session,
					  const struct hot_addresses *hot_addresses,
					  const struct hot_function *hot,
					  const struct annotation_options *options);
void annotation_free(struct annotation *annotation);
