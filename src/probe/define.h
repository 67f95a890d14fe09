/* From a probe as it was typed to the sites that the kernel is given. */
#pragma once

#include "event/catalogue.h"

struct located_probe {
	struct probe_definition definition;
	const char *path; /* of the binary; NULL in the kernel */
	int fd; /* of a binary whose path the kernel's syntax cannot hold, or -1 */
	struct arena arena;
};

#define AUTO_LOCATED_PROBE CLEANUP(located_probe_free)

/* Only reads files. The result must be freed even after an error. */
MUST_CHECK struct error *probe_locate(const struct probe_spec *spec,
				      const struct probe_scope *scope, struct located_probe *probe);
void located_probe_free(struct located_probe *probe);

/* For catalogue_options.add_probe. */
MUST_CHECK struct error *probe_add_transient(const struct probe_spec *spec,
					     const struct probe_scope *scope,
					     struct transient_event *event);
