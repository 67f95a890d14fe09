#include "recorder/machine_sections.h"

#include "base/text.h"
#include "kernel/sysfs.h"
#include "perfdata/write/feature_write.h"

enum {
	LINE_SIZE = 1024,
	SECTION_VERSION = 1,
	/* Each CPU and each block of memory costs reads of sysfs before the command can start. */
	MAX_CACHE_CPUS = 32,
	MAX_BLOCKS_MEMORY_KB = 256 << 20,
	MAX_BLOCK = 1 << 24,
};

#define CACHE_FOLDER "devices/system/cpu/cpu%u/cache/index%d"

/* Encoded items, which a section gives after their count. */
struct items {
	uint32_t count;
	struct output bytes;
};

static void items_free(struct items *items)
{
	output_free(&items->bytes);
}

#define AUTO_ITEMS CLEANUP(items_free)

static struct error *items_write(struct items *items, struct output *section)
{
	output_u32(section, items->count);
	output_bytes(section, items->bytes.data, items->bytes.size);
	return output_flush(&items->bytes);
}

static struct error *caps_read(const char *pmu, struct items *caps)
{
	AUTO_FOLDER_NAMES struct folder_names files = { 0 };
	char value[LINE_SIZE];

	TRY(sysfs_list(&files, SYSFS_PMUS "/%s/caps", pmu));
	vector_each(name, &files.names) {
		if (!sysfs_read_line(value, sizeof(value), SYSFS_PMUS "/%s/caps/%s", pmu, *name))
			continue;
		feature_text_encode(*name, &caps->bytes);
		feature_text_encode(value, &caps->bytes);
		caps->count++;
	}
	return NULL;
}

static struct error *encode_cpu_caps(UNUSED const struct recording *recording,
				     struct output *section)
{
	AUTO_ITEMS struct items caps = { 0 };

	TRY(caps_read("cpu", &caps));
	return caps.count ? items_write(&caps, section) : NULL;
}

static struct error *encode_other_caps(const struct recording *recording, struct output *section)
{
	AUTO_ITEMS struct items pmus = { 0 };

	vector_each(pmu, &recording->pmus) {
		AUTO_ITEMS struct items caps = { 0 };

		if (!text_equal(pmu->name, "cpu"))
			TRY(caps_read(pmu->name, &caps));
		if (!caps.count)
			continue;
		TRY(items_write(&caps, &pmus.bytes));
		feature_text_encode(pmu->name, &pmus.bytes);
		pmus.count++;
	}
	return pmus.count ? items_write(&pmus, section) : NULL;
}

/* The PMU of one kind of core lists its CPUs in the file "cpus". */
static struct error *encode_hybrid(const struct recording *recording, struct output *section)
{
	AUTO_ITEMS struct items kinds = { 0 };
	char cpus[LINE_SIZE];

	vector_each(pmu, &recording->pmus) {
		if (!sysfs_read_line(cpus, sizeof(cpus), SYSFS_PMUS "/%s/cpus", pmu->name))
			continue;
		feature_text_encode(pmu->name, &kinds.bytes);
		feature_text_encode(cpus, &kinds.bytes);
		kinds.count++;
	}
	return kinds.count > 1 ? items_write(&kinds, section) : NULL;
}

/* A cache is listed under the first of the CPUs that share it. False if there is no such cache. */
static bool cache_add(uint32_t cpu, int index, struct items *caches)
{
	static const char *const numbers[] = { "level", "coherency_line_size", "number_of_sets",
					       "ways_of_associativity" };
	static const char *const texts[] = { "type", "size" };
	char cpus[LINE_SIZE], text[64];

	if (!sysfs_read_line(cpus, sizeof(cpus), CACHE_FOLDER "/shared_cpu_list", cpu, index))
		return false;
	if (strtoul(cpus, NULL, 10) != cpu)
		return true;
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		int64_t number;
		bool found =
			sysfs_read_integer(&number, CACHE_FOLDER "/%s", cpu, index, numbers[i]);

		output_u32(&caches->bytes, found ? (uint32_t)number : 0);
	}
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		bool found = sysfs_read_line(text, sizeof(text), CACHE_FOLDER "/%s", cpu, index,
					     texts[i]);

		feature_text_encode(found ? text : "", &caches->bytes);
	}
	feature_text_encode(cpus, &caches->bytes);
	caches->count++;
	return true;
}

static struct error *encode_caches(const struct recording *recording, struct output *section)
{
	AUTO_ITEMS struct items caches = { 0 };

	if (recording->cpus_online > MAX_CACHE_CPUS)
		return NULL;
	for (uint32_t cpu = 0; cpu < recording->cpus.count; cpu++) {
		for (int index = 0;
		     recording->cpus.items[cpu].core >= 0 && cache_add(cpu, index, &caches);)
			index++;
	}
	if (!caches.count)
		return NULL;
	output_u32(section, SECTION_VERSION);
	return items_write(&caches, section);
}

/* The node's folder has a link "memoryN" for each of its blocks. They are stored as a bitmap. */
static struct error *node_blocks_encode(uint32_t node, struct output *section)
{
	AUTO_FOLDER_NAMES struct folder_names entries = { 0 };
	AUTO_VECTOR VECTOR(uint64_t) words = { 0 };
	uint64_t bits = 0, block;

	TRY(sysfs_list(&entries, "devices/system/node/node%u", node));
	vector_each(name, &entries.names) {
		const char *number = text_after(*name, "memory");

		if (!number || !text_to_u64(number, &block) || block > MAX_BLOCK)
			continue;
		while (words.count <= block / 64)
			TRY(vector_push(&words, 0));
		words.items[block / 64] |= UINT64_C(1) << block % 64;
		bits = MAX(bits, block + 1);
	}
	output_u64(section, node);
	output_u64(section, bits);
	output_u64(section, bits);
	output_bytes(section, words.items, words.count * sizeof(*words.items));
	return NULL;
}

/* `perf c2c` finds the node of a physical address by this section. */
static struct error *encode_memory_blocks(const struct recording *recording, struct output *section)
{
	bool is_wanted = recording->memory_kb <= MAX_BLOCKS_MEMORY_KB;
	char size[32];

	vector_each(event, &recording->events)
		is_wanted |= ((*event)->attr.sample_type & PERF_SAMPLE_PHYS_ADDR) != 0;
	if (!is_wanted || !recording->nodes.count ||
	    !sysfs_read_line(size, sizeof(size), "devices/system/memory/block_size_bytes"))
		return NULL;
	output_u64(section, SECTION_VERSION);
	output_u64(section, strtoull(size, NULL, 16));
	output_u64(section, recording->nodes.count);
	vector_each(node, &recording->nodes)
		TRY(node_blocks_encode(node->number, section));
	return NULL;
}

static const struct {
	uint32_t number;
	/* Writes nothing if the machine has nothing to tell. */
	struct error *(*encode)(const struct recording *recording, struct output *section);
} sections[] = {
	{ FEATURE_CACHE, encode_caches },
	{ FEATURE_MEMORY_TOPOLOGY, encode_memory_blocks },
	{ FEATURE_CPU_PMU_CAPS, encode_cpu_caps },
	{ FEATURE_HYBRID_TOPOLOGY, encode_hybrid },
	{ FEATURE_PMU_CAPS, encode_other_caps },
};

struct error *machine_add_sections(struct recording *recording)
{
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		AUTO_OUTPUT struct output section = { 0 };
		struct recorded_feature feature = { sections[i].number };

		TRY(sections[i].encode(recording, &section));
		TRY(output_flush(&section));
		if (!section.size)
			continue;
		feature.bytes.size = section.size;
		TRY_ALLOCATE(feature.bytes.data =
				     arena_copy(&recording->arena, section.data, section.size));
		TRY(vector_push(&recording->features, feature));
	}
	return NULL;
}
