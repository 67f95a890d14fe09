/* Turns a recording's descriptions of mappings into dsos. The session's owner only. */
#pragma once

#include "session/address_space.h"
#include "session/dso.h"
#include "wire/language.h"

struct dso_set {
	const struct recording *recording;
	struct object_set *objects;
	const struct unwind_arch *unwinds_for;

	struct dso_state *unknown;
	struct dso_state *unsampled; /* of IP_UNSAMPLED and IP_UNCAUGHT */
	struct dso_state *runnable; /* of IP_RUNNABLE */
	struct dso_state *languages[LANGUAGE_COUNT];
	struct location_state cut_marks[STACK_END_COUNT];

	VECTOR(struct dso_state *) all;
	struct id_map by_object; /* by the object's address; a data mapping uses its path's */
	struct interner data_paths;
	struct interner build_id_paths;
	VECTOR(uint32_t) build_id_of_path; /* an index in the recording's list */
	size_t build_ids_indexed;
};

/* With the first three members set, and the rest zero. */
MUST_CHECK struct error *dso_set_open(struct dso_set *set);
/* The dso of an address that is in no mapping. Any thread. */
struct dso_state *dso_set_unmapped(const struct dso_set *set, uint64_t address);
MUST_CHECK struct error *dso_set_map_code(struct dso_set *set, struct object_mapping described,
					  struct mapping *mapping);
/* The set's dso for `dso.object`, which need not be in `objects`. */
MUST_CHECK struct error *dso_set_add(struct dso_set *set, struct dso dso, struct dso_state **state);
/* A mapping that cannot be run has a dso with a name, and no object. */
MUST_CHECK struct error *dso_set_map_data(struct dso_set *set,
					  const struct object_mapping *described,
					  struct mapping *mapping);
/* Replaces a dso of an earlier generation by this set's for the same code. */
/* `keeps_past` is for a child that has its parent's JIT code as of the fork. */
MUST_CHECK struct error *dso_set_carry(struct dso_set *set, bool keeps_past,
				       struct dso_state **dso);
void dso_set_close(struct dso_set *set);
