/* Turns a recording's descriptions of mappings into modules. The session's owner only. */
#pragma once

#include "profile/module.h"
#include "profile/space.h"

struct module_set {
	const struct recording *recording;
	struct object_set *objects;
	const struct machine *unwinds_for;

	struct module_state *unknown;
	struct module_state *unsampled; /* of IP_UNSAMPLED */
	struct location_state cut_marks[STACK_END_COUNT];

	VECTOR(struct module_state *) all;
	struct id_map by_object; /* by its address; a data mapping has its path's instead */
	struct interner data_paths;
	struct interner build_id_paths;
	VECTOR(uint32_t) build_id_of_path; /* an index in the recording's */
	size_t build_ids_indexed;
};

/* With the first three members set, and the rest zero. */
MUST_CHECK struct error *module_set_open(struct module_set *set);
MUST_CHECK struct error *module_set_map_code(struct module_set *set,
					     struct object_mapping described,
					     struct mapping *mapping);
/* A mapping that cannot be run has a module with a name, and no object. */
MUST_CHECK struct error *module_set_map_data(struct module_set *set,
					     const struct object_mapping *described,
					     struct mapping *mapping);
void module_set_close(struct module_set *set);
