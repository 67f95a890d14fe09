#include "kernel/topology.h"

#include "base/interner.h"
#include "base/text.h"
#include "kernel/sysfs.h"

#define CPUS "devices/system/cpu"

static struct error *cpus_read(struct number_set *cpus, const char *file, int count_name)
{
	if (sysfs_exists(CPUS "/%s", file))
		return sysfs_read_numbers(cpus, CPUS "/%s", file);

	long count = sysconf(count_name);

	for (int cpu = 0; cpu < MAX(count, 1); cpu++)
		TRY(number_set_add(cpus, cpu));
	return NULL;
}

struct error *topology_online_cpus(struct number_set *cpus)
{
	return cpus_read(cpus, "online", _SC_NPROCESSORS_ONLN);
}

struct error *topology_present_cpus(struct number_set *cpus)
{
	return cpus_read(cpus, "present", _SC_NPROCESSORS_CONF);
}

struct error *topology_possible_cpus(struct number_set *cpus)
{
	return cpus_read(cpus, "possible", _SC_NPROCESSORS_CONF);
}

/* The kernel writes -1 for a level that the architecture lacks. */
static int place_read(int cpu, const char *file)
{
	int64_t id;

	return sysfs_read_integer(&id, CPUS "/cpu%d/topology/%s", cpu, file) && id > 0 ? (int)id :
											 0;
}

/* A CPU's folder holds a link named after its node. */
static int node_read(int cpu)
{
	AUTO_FOLDER_NAMES struct folder_names folder = { 0 };

	error_discard(sysfs_list(&folder, CPUS "/cpu%d", cpu));
	vector_each(name, &folder.names) {
		const char *number = text_after(*name, "node");
		uint64_t node;

		if (number && text_to_u64(number, &node))
			return (int)node;
	}
	return 0;
}

struct cpu_place topology_place(int cpu)
{
	return (struct cpu_place){
		.socket = place_read(cpu, "physical_package_id"),
		.die = place_read(cpu, "die_id"),
		.cluster = place_read(cpu, "cluster_id"),
		.core = place_read(cpu, "core_id"),
		.node = node_read(cpu),
	};
}

static int cache_first_cpu(int cpu, int index)
{
	AUTO_NUMBER_SET struct number_set sharers = { 0 };

	error_discard(sysfs_read_numbers(&sharers, CPUS "/cpu%d/cache/index%d/shared_cpu_list", cpu,
					 index));
	return sharers.numbers.count ? sharers.numbers.items[0] : cpu;
}

bool topology_cache(int cpu, int level, struct cpu_cache *cache)
{
	int64_t found;

	*cache = (struct cpu_cache){ 0 };
	for (int index = 0;
	     sysfs_read_integer(&found, CPUS "/cpu%d/cache/index%d/level", cpu, index); index++) {
		if (found > cache->level && (!level || found == level))
			*cache = (struct cpu_cache){ (int)found, cache_first_cpu(cpu, index) };
	}
	return cache->level != 0;
}

/* A die's number is unique only within its socket, and a core's within its die and cluster. */
static struct error *place_count(struct interner *seen, struct cpu_place place,
				 struct topology_counts *counts)
{
	const int path[] = { place.socket, place.die, place.cluster, place.core };
	int *const totals[] = { &counts->sockets, &counts->dies, NULL, &counts->cores };

	for (size_t depth = 0; depth < COUNT_OF(path); depth++) {
		size_t known = seen->entries.count;
		uint32_t id;

		TRY(interner_add(seen, path, (depth + 1) * sizeof(int), &id));
		if (id == known && totals[depth])
			++*totals[depth];
	}
	return NULL;
}

struct error *topology_count(struct topology_counts *counts)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	CLEANUP(interner_free) struct interner seen = { 0 }, nodes = { 0 };

	TRY(topology_online_cpus(&cpus));
	*counts = (struct topology_counts){ .cpus = (int)cpus.numbers.count };
	vector_each(cpu, &cpus.numbers) {
		struct cpu_place place = topology_place(*cpu);
		uint32_t id;

		TRY(place_count(&seen, place, counts));
		TRY(interner_add(&nodes, &place.node, sizeof(place.node), &id));
	}
	counts->nodes = (int)nodes.entries.count;
	return NULL;
}
