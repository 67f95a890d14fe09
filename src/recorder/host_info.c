#include "recorder/host_info.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/cpuid.h"
#include "kernel/sysfs.h"
#include "kernel/topology.h"
#include "recorder/machine_sections.h"

/* What follows "KEY: " in a text of such lines; "" if the key is absent. */
static const char *value_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? at + strlen(key) + strspn(at + strlen(key), " \t:") : "";
}

static struct error *names_describe(struct recording *recording)
{
	struct arena *arena = &recording->arena;
	char first_cpu[1024], id[CPUID_SIZE];
	struct utsname names;

	if (uname(&names) == 0) {
		TRY_ALLOCATE(recording->machine = arena_text(arena, names.machine));
		TRY_ALLOCATE(recording->hostname = arena_text(arena, names.nodename));
		TRY_ALLOCATE(recording->os_release = arena_text(arena, names.release));
	}
	if (cpuid_for_header(id))
		TRY_ALLOCATE(recording->cpu_id = arena_text(arena, id));
	if (!file_read_line(first_cpu, sizeof(first_cpu), "/proc/cpuinfo"))
		return NULL;
	const char *model = value_after(first_cpu, "model name");
	if (*model)
		TRY_ALLOCATE(recording->cpu_description =
				     arena_text_span(arena, model, strcspn(model, "\n")));
	return NULL;
}

/* Every CPU that could come online counts as available, so that its samples keep its number. */
static struct error *cpus_describe(struct recording *recording)
{
	AUTO_NUMBER_SET struct number_set possible = { 0 }, online = { 0 };

	TRY(topology_possible_cpus(&possible));
	TRY(topology_online_cpus(&online));
	vector_each(cpu, &online.numbers)
		TRY(number_set_add(&possible, *cpu));
	recording->cpus_online = (uint32_t)online.numbers.count;
	recording->cpus_available =
		possible.numbers.count ? (uint32_t)*vector_last(&possible.numbers) + 1 : 0;
	for (int number = 0; number < (int)recording->cpus_available; number++) {
		struct recorded_cpu cpu = { -1, -1, -1 };

		if (number_set_has(&online, number)) {
			struct cpu_place place = topology_place(number);

			cpu = (struct recorded_cpu){ place.socket, place.die, place.core };
		}
		TRY(vector_push(&recording->cpus, cpu));
	}
	return NULL;
}

static struct error *nodes_describe(struct recording *recording)
{
	AUTO_NUMBER_SET struct number_set nodes = { 0 };

	TRY(sysfs_read_numbers(&nodes, "devices/system/node/online"));
	vector_each(number, &nodes.numbers) {
		char memory[256], cpus[1024];

		if (!sysfs_read_line(memory, sizeof(memory), "devices/system/node/node%d/meminfo",
				     *number) ||
		    !sysfs_read_line(cpus, sizeof(cpus), "devices/system/node/node%d/cpulist",
				     *number))
			continue;
		struct recorded_node node = {
			.number = (uint32_t)*number,
			.memory_kb = strtoull(value_after(memory, "MemTotal"), NULL, 10),
			.free_kb = strtoull(value_after(memory, "MemFree"), NULL, 10),
			.cpus = arena_text(&recording->arena, cpus),
		};
		TRY_ALLOCATE(node.cpus);
		TRY(vector_push(&recording->nodes, node));
	}
	return NULL;
}

static struct error *pmus_describe(struct recording *recording)
{
	AUTO_FOLDER_NAMES struct folder_names pmus = { 0 };

	TRY(sysfs_list(&pmus, SYSFS_PMUS));
	vector_each(name, &pmus.names) {
		int64_t type;

		if (!sysfs_read_integer(&type, SYSFS_PMUS "/%s/type", *name))
			continue;
		struct recorded_pmu pmu = { (uint32_t)type, arena_text(&recording->arena, *name) };
		TRY_ALLOCATE(pmu.name);
		TRY(vector_push(&recording->pmus, pmu));
	}
	return NULL;
}

void host_info_read_clock(struct recording *recording)
{
	struct timespec resolution;

	if (!recording->events.count)
		return;
	const struct event_attr *attr = &recording->events.items[0]->attr;
	if (attr->use_clockid && clock_getres(attr->clockid, &resolution) == 0)
		recording->clock = (struct recorded_clock){
			.id = attr->clockid,
			.resolution = time_from_timespec(resolution),
			.wall_time = clock_read(CLOCK_REALTIME),
			.time = clock_read(attr->clockid),
		};
}

struct error *host_info_describe(struct recording *recording)
{
	struct sysinfo system;

	recording->arch = ARCH_HOST;
	if (sysinfo(&system) == 0)
		recording->memory_kb = (uint64_t)system.totalram * system.mem_unit / 1024;
	host_info_read_clock(recording);
	TRY(names_describe(recording));
	TRY(cpus_describe(recording));
	TRY(nodes_describe(recording));
	TRY(pmus_describe(recording));
	return machine_add_sections(recording);
}
