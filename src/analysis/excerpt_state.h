/* The state of an excerpt, for the files that implement it. */
#pragma once

#include "analysis/filter.h"
#include "wire/group_history.h"

/* A record that may be written. */
struct held_record {
	const struct record *record;
	const struct recorded_event *event;
	const struct task *task;
	struct bytes chain;
	uint64_t time;
	uint32_t image;
	bool is_kept; /* a sample or other record that passed the filter, or a mapping in use */
};

struct held_mapping {
	uint64_t start, size;
	uint32_t record;
};

/* One address space: the kernel's, or a process's from its fork or exec to its next exec. */
struct process_image {
	int32_t pid;
	uint64_t time; /* when it began */
	uint32_t first_record; /* the fork or exec that began it, or NO_ID */
	uint32_t parent; /* the image that it was forked from, or NO_ID */
	uint32_t inherited_count; /* how many mappings that one had then */
	VECTOR(struct held_mapping) mappings; /* oldest first */
	VECTOR(uint32_t) inherited; /* the records of its ancestors' mappings that it uses */
	const struct task *task; /* of its first kept sample; NULL if it has none */
	/*
	 * Where no names are saved, JIT code from before a fork is named by the parent's files. So
	 * the fork stays, and the parent with it, as a number that has those mappings.
	 */
	bool needs_parents_jit, lends_jit;
};

enum { KERNEL_IMAGE };

struct excerpt {
	struct session *session;
	struct filter *filter;
	struct arena arena;
	VECTOR(struct held_record) records;
	VECTOR(struct process_image) images;
	struct id_map image_by_pid;
	struct interner addresses; /* an image and an address in it */
	VECTOR(uint32_t)
	searched; /* by the id in `addresses`: the mappings looked through for it */
	struct interner threads; /* the image, tid and name of each thread that has a kept sample */
	struct id_map inherited, cgroups; /* sets: of an image and a record; of cgroup ids */
	VECTOR(bool) locations; /* by id: a kept sample has it */
	struct group_history groups;
	struct interner counters; /* a counter's id, and the tid if each thread has its own */
	VECTOR(uint64_t) counts; /* by the id in `counters`: what the kept samples have counted */
	VECTOR(uint64_t) words; /* scratch */
	struct output encoded; /* scratch */

	struct recording recording; /* owns only its build ids, commands and notes */
	struct output names;
};

/* A NULL name stands for any. */
bool excerpt_has_thread(const struct excerpt *excerpt, uint32_t image, int32_t tid,
			const char *name);
/* Marks the record of a mapping, the image's own or an ancestor's, as one that the image needs. */
MUST_CHECK struct error *excerpt_use_mapping(struct excerpt *excerpt, uint32_t image,
					     uint32_t record);

/* Whether the fork that began the image is written, and so hands down the parent's mappings. */
bool excerpt_keeps_fork(const struct excerpt *excerpt, const struct process_image *image);
