/* Which CPUs there are, and where each one sits. Every call reads sysfs afresh. */
#pragma once

#include "base/number_set.h"

/* Each adds to the set. Where sysfs does not say, the CPUs are numbered from 0. */
MUST_CHECK struct error *topology_online_cpus(struct number_set *cpus);
MUST_CHECK struct error *topology_present_cpus(struct number_set *cpus);
MUST_CHECK struct error *topology_possible_cpus(struct number_set *cpus);

/* Unknown levels are 0. For an offline CPU, sysfs gives only the node. */
struct cpu_place {
	int socket;
	int die;
	int cluster;
	int core;
	int node;
};

struct cpu_place topology_place(int cpu);

struct cpu_cache {
	int level;
	int id; /* the lowest CPU that shares it */
};

/* The CPU's cache of that level, or its last level for 0. False if there is none. */
bool topology_cache(int cpu, int level, struct cpu_cache *cache);

/* How many of each the online CPUs span. */
struct topology_counts {
	int sockets;
	int dies;
	int cores;
	int cpus;
	int nodes;
};

MUST_CHECK struct error *topology_count(struct topology_counts *counts);
