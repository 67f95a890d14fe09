/*
 * An address space, as a value: a copy made with address_space_share() never changes, whatever is
 * mapped later. It is a treap whose nodes are shared until one is written, so a fork costs nothing
 * and a mapping costs O(log n). Any thread may look in a copy; only the session's owner does the
 * rest.
 */
#pragma once

#include "base/error.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* an address less this is the dso's offset */
	struct dso_state *dso;
	uint64_t time; /* when it was mapped */
	const struct record *record; /* that made the mapping, in a live session; otherwise NULL */
};

/* All zeros, with a lineage of its own, is an empty space. */
struct address_space {
	struct address_space_node *root;
	/*
	 * Within a lineage mappings are only added, so what an address means at one version it
	 * means at every later one. That keeps workers' caches warm while a program loads or a JIT
	 * grows.
	 */
	uint32_t lineage;
	uint32_t version;
};

/* The mapping replaces whatever it overlaps. `lineages` counts the lineages in use. */
MUST_CHECK struct error *address_space_map(struct address_space *space, struct mapping mapping,
					   uint32_t *lineages);
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The first mapping that ends after the address, or NULL. */
const struct mapping *address_space_next(const struct address_space *space, uint64_t address);
struct address_space address_space_share(const struct address_space *space);
void address_space_release(struct address_space *space);

/* Declares `mapping` as each mapping in turn. The space must not change meanwhile. */
#define address_space_each(mapping_, space)                                               \
	for (const struct mapping *(mapping_) = address_space_next(space, 0); (mapping_); \
	     (mapping_) = address_space_next(space, (mapping_)->end))
