/* The times of a run: on the wall, while counting, and on the CPU as user and system time. */
#pragma once

#include <sys/resource.h>

#include "analysis/stat/sheet.h"
#include "capture/open/target.h"
#include "kernel/proc.h"

struct stopwatch {
	uint64_t origin; /* by clock_now() */
	bool counting; /* change it only just after a stopwatch_advance() */
	struct stat_times total;

	const struct target *watched; /* whose CPU time is read from /proc; NULL if nobody's */
	struct cpu_times usage; /* at the last advance */
	struct stat_times at_lap;
};

struct stopwatch stopwatch_start(uint64_t now, bool counting, const struct target *watched);
/* Brings `total` up to `now`. Once a command has been reaped, `final` is its usage; else NULL. */
void stopwatch_advance(struct stopwatch *watch, uint64_t now, const struct rusage *final);
/* The part of `total` since the last lap. */
struct stat_times stopwatch_lap(struct stopwatch *watch);
