/*
 * An address space, as a value: a copy made with space_share() never changes, whatever is mapped
 * later. It is a treap whose nodes are shared until one is written, so a fork costs nothing and a
 * mapping costs O(log n). Any thread may look in a copy; only the session's owner does the rest.
 */
#pragma once

#include "base/error.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* an address less this is the module's offset */
	struct module_state *module;
	uint64_t time; /* of its record */
};

/* All zeros, with a lineage of its own, is an empty space. */
struct space {
	struct space_node *root;
	/*
	 * Within a lineage mappings are only added, so what an address means at one version it
	 * means at every later one. That keeps workers' caches warm while a program loads or a JIT
	 * grows.
	 */
	uint32_t lineage;
	uint32_t version;
};

/* Replaces whatever it overlaps. `lineages` counts those that are in use. */
MUST_CHECK struct error *space_map(struct space *space, struct mapping mapping, uint32_t *lineages);
const struct mapping *space_find(const struct space *space, uint64_t address);
/* The first mapping that ends after the address, or NULL. */
const struct mapping *space_next(const struct space *space, uint64_t address);
struct space space_share(const struct space *space);
void space_release(struct space *space);

/* Declares `mapping` as each in turn. The space must not change meanwhile. */
#define space_each(mapping_, space)                                               \
	for (const struct mapping *(mapping_) = space_next(space, 0); (mapping_); \
	     (mapping_) = space_next(space, (mapping_)->end))
