/* The names that mean the same on every machine. Letter case makes no difference to them. */
#pragma once

#include "base/common.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t type; /* PERF_TYPE_HARDWARE, _HW_CACHE, _SOFTWARE or EVENT_TYPE_TOOL */
	uint64_t config;
	const char *description;
};

/* All but the cache events. A NULL name ends the list. */
extern const struct generic_event generic_events[];

/* For a cache event, sets only the type and config. */
bool generic_find(const char *name, struct generic_event *found);

/* The Arm architecture's name for a generic hardware or cache event, as sysfs has it; or NULL. */
const char *generic_arm_name(const struct generic_event *generic);

#define CACHE_NAME_SIZE 32

/* Gives the usual name of each cache event in turn. Start with `*next` at 0; false ends it. */
bool generic_next_cache(unsigned int *next, char name[static CACHE_NAME_SIZE]);
