#include "event/generic.h"

#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "event/event.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define TOOL(name) EVENT_TYPE_TOOL, TOOL_##name

const struct generic_event generic_events[] = {
	{ "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS), "Branches executed" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that were predicted wrongly" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus clock" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "The cache-references that missed" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES),
	  "Accesses to a cache that depends on the processor, most often the last level" },
	{ "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES), "Core cycles, at the current frequency" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Busy cycles, at a fixed frequency" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles spent waiting for data or for an execution unit" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles spent waiting for instructions" },

	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS),
	  "Misaligned accesses that the kernel completed" },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "Records that a BPF program writes" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES),
	  "Context switches between tasks of different cgroups" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a task left its CPU" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time, by each CPU's timer" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS),
	  "Times that a task moved to another CPU" },
	{ "dummy", NULL, SOFTWARE(DUMMY), "Nothing: it carries the records of tasks and mappings" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS),
	  "Instructions that the kernel carried out in the processor's place" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for I/O" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults of every kind" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time that tasks spent on a CPU" },

	{ "duration_time", NULL, TOOL(DURATION_TIME), "Time that passed while counting" },
	{ "user_time", NULL, TOOL(USER_TIME), "CPU time in user mode" },
	{ "system_time", NULL, TOOL(SYSTEM_TIME), "CPU time in the kernel" },
	{ "has_pmem", NULL, TOOL(HAS_PMEM), "1 if the machine has persistent memory" },
	{ "num_cores", NULL, TOOL(NUM_CORES), "How many cores are online" },
	{ "num_cpus", NULL, TOOL(NUM_CPUS), "How many CPUs are present" },
	{ "num_cpus_online", NULL, TOOL(NUM_CPUS_ONLINE), "How many CPUs are online" },
	{ "num_dies", NULL, TOOL(NUM_DIES), "How many dies are online" },
	{ "num_packages", NULL, TOOL(NUM_PACKAGES), "How many sockets are online" },
	{ "smt_on", NULL, TOOL(SMT_ON), "1 if cores run several threads" },
	{ "system_tsc_freq", NULL, TOOL(SYSTEM_TSC_FREQ),
	  "The time stamp counter's rate in hertz" },
	{ NULL },
};

/* A cache event's name is a cache, then an operation or a result or both, joined by dashes. */
struct cache_word {
	const char *spellings; /* separated by '|'; the first is the usual one */
	unsigned int operations; /* of a cache: a bit for each that it can have */
};

#define LOADS (1u << PERF_COUNT_HW_CACHE_OP_READ)
#define STORES (1u << PERF_COUNT_HW_CACHE_OP_WRITE)
#define PREFETCHES (1u << PERF_COUNT_HW_CACHE_OP_PREFETCH)

static const struct cache_word caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache|L1-data|l1-d|l1d", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache|L1-instruction|l1-i|l1i", LOADS | PREFETCHES },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC|L2", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB|d-tlb|Data-TLB", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB|i-tlb|Instruction-TLB", LOADS },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch|branches|bpu|btb|bpc", LOADS },
	[PERF_COUNT_HW_CACHE_NODE] = { "node", LOADS | STORES | PREFETCHES },
	{ NULL },
};

static const struct cache_word operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load|loads|read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store|stores|write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch|prefetches|speculative-read|speculative-"
					      "load" },
	{ NULL },
};

static const struct cache_word results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs|Reference|ops|access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses|miss" },
	{ NULL },
};

/* Moves past one of the words and the dash after it, and gives its index; -1 if none is there. */
static int word_take(const char **text, const struct cache_word *words)
{
	for (int index = 0; words[index].spellings; index++) {
		for (const char *word = words[index].spellings; *word; word += *word == '|') {
			size_t length = strcspn(word, "|");

			if (strncasecmp(*text, word, length) == 0) {
				const char *rest = *text + length;

				if (!rest[0] || (rest[0] == '-' && rest[1])) {
					*text = rest + (rest[0] == '-');
					return index;
				}
			}
			word += length;
		}
	}
	return -1;
}

static bool cache_find(const char *name, struct generic_event *found)
{
	int cache = word_take(&name, caches);
	int operation = word_take(&name, operations);
	int result = word_take(&name, results);

	if (operation < 0)
		operation = word_take(&name, operations);
	operation = MAX(operation, 0);
	if (cache < 0 || *name || !(caches[cache].operations & 1u << operation))
		return false;
	*found = (struct generic_event){
		.type = PERF_TYPE_HW_CACHE,
		.config = (uint64_t)(cache | operation << 8 | MAX(result, 0) << 16),
	};
	return true;
}

bool generic_find(const char *name, struct generic_event *found)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (strcasecmp(name, event->name) == 0 ||
		    (event->alias && strcasecmp(name, event->alias) == 0)) {
			*found = *event;
			return true;
		}
	}
	return cache_find(name, found);
}

#define CACHE_LOADS(cache, result) \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} arm_events[] = {
	{ "br_mis_pred", HARDWARE(BRANCH_MISSES) },
	{ "br_mis_pred", CACHE_LOADS(BPU, MISS) },
	{ "br_pred", CACHE_LOADS(BPU, ACCESS) },
	{ "br_retired", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "bus_cycles", HARDWARE(BUS_CYCLES) },
	{ "cpu_cycles", HARDWARE(CPU_CYCLES) },
	{ "inst_retired", HARDWARE(INSTRUCTIONS) },
	{ "l1d_cache", HARDWARE(CACHE_REFERENCES) },
	{ "l1d_cache", CACHE_LOADS(L1D, ACCESS) },
	{ "l1d_cache_refill", HARDWARE(CACHE_MISSES) },
	{ "l1d_cache_refill", CACHE_LOADS(L1D, MISS) },
	{ "l1d_tlb", CACHE_LOADS(DTLB, ACCESS) },
	{ "l1d_tlb_refill", CACHE_LOADS(DTLB, MISS) },
	{ "l1i_cache", CACHE_LOADS(L1I, ACCESS) },
	{ "l1i_cache_refill", CACHE_LOADS(L1I, MISS) },
	{ "l1i_tlb", CACHE_LOADS(ITLB, ACCESS) },
	{ "l1i_tlb_refill", CACHE_LOADS(ITLB, MISS) },
	{ "ll_cache_miss_rd", CACHE_LOADS(LL, MISS) },
	{ "ll_cache_rd", CACHE_LOADS(LL, ACCESS) },
	{ "stall_backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "stall_frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
};

const char *generic_arm_name(const struct generic_event *generic)
{
	for (size_t i = 0; i < COUNT_OF(arm_events); i++) {
		if (arm_events[i].type == generic->type && arm_events[i].config == generic->config)
			return arm_events[i].name;
	}
	return NULL;
}

bool generic_next_cache(unsigned int *next, char name[static CACHE_NAME_SIZE])
{
	static const char *const endings[] = { "loads",	       "load-misses", "stores",
					       "store-misses", "prefetches",  "prefetch-misses" };

	for (;;) {
		const struct cache_word *cache = &caches[*next / COUNT_OF(endings)];
		unsigned int ending = *next % COUNT_OF(endings);

		if (!cache->spellings)
			return false;
		++*next;
		if (cache->operations & 1u << ending / 2) {
			snprintf(name, CACHE_NAME_SIZE, "%.*s-%s",
				 (int)strcspn(cache->spellings, "|"), cache->spellings,
				 endings[ending]);
			return true;
		}
	}
}
