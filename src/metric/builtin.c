#include "metric/builtin.h"

#include <strings.h>

#define CPU_NANOSECONDS "(cpu\\-clock if #target_cpu else task\\-clock)"
#define PER_CPU_SECOND(event) "1e9 * " event " / " CPU_NANOSECONDS

#define SHARE(name, expression, limit, groups, brief)                     \
	{                                                                 \
		name, expression, "100%", name " > " limit, groups, brief \
	}
#define MISS_RATE(name, cache, groups, what)                                      \
	SHARE(name, cache "\\-load\\-misses / " cache "\\-loads", "0.05", groups, \
	      "Share of loads that miss " what)

static const struct metric_definition general[] = {
	{ "CPUs_utilized", CPU_NANOSECONDS " / 1e9 / duration_time", "1CPUs", NULL, "Default",
	  "How many CPUs were in use, on average" },
	{ "cs_per_second", PER_CPU_SECOND("context\\-switches"), "1cs/sec", NULL, "Default",
	  "Context switches in a second of CPU time" },
	{ "migrations_per_second", PER_CPU_SECOND("cpu\\-migrations"), "1migrations/sec", NULL,
	  "Default", "Moves between CPUs in a second of CPU time" },
	{ "page_faults_per_second", PER_CPU_SECOND("page\\-faults"), "1faults/sec", NULL, "Default",
	  "Page faults in a second of CPU time" },
	{ "insn_per_cycle", "instructions / cycles", "1instructions", "insn_per_cycle < 1",
	  "Default", "Instructions retired in a cycle (IPC)" },
	{ "IPC", "insn_per_cycle", NULL, "IPC < 1", NULL, "A short name for insn_per_cycle" },
	{ "cycles_frequency", "cycles / " CPU_NANOSECONDS, "1GHz", NULL, "Default",
	  "The clock rate, as cycles over CPU time" },
	{ "branch_frequency", PER_CPU_SECOND("branches"), "1e-6M/sec", NULL, "Default",
	  "Branches in a second of CPU time" },
	SHARE("branch_miss_rate", "branch\\-misses / branches", "0.05", "Default",
	      "Share of branches that are mispredicted"),
	{ "cache_miss_rate", "cache\\-misses / cache\\-references", "100%", NULL, NULL,
	  "Share of cache references that miss, at the level that the kernel picks for this CPU" },
	MISS_RATE("l1d_miss_rate", "L1\\-dcache", "Default2", "the first-level data cache"),
	MISS_RATE("llc_miss_rate", "LLC", "Default2", "the last-level cache"),
	MISS_RATE("l1i_miss_rate", "L1\\-icache", "Default3", "the instruction cache"),
	MISS_RATE("dtlb_miss_rate", "dTLB", "Default3", "the data TLB"),
	MISS_RATE("itlb_miss_rate", "iTLB", "Default3", "the instruction TLB"),
	SHARE("l1_prefetch_miss_rate", "L1\\-dcache\\-prefetch\\-misses / L1\\-dcache\\-prefetches",
	      "0.05", "Default4", "Share of prefetches that miss the first-level data cache"),
	SHARE("frontend_cycles_idle", "stalled\\-cycles\\-frontend / cycles", "0.1", NULL,
	      "Share of cycles in which the front end is stalled"),
	SHARE("backend_cycles_idle", "stalled\\-cycles\\-backend / cycles", "0.2", NULL,
	      "Share of cycles in which the back end is stalled"),
	{ "stalled_cycles_per_instruction",
	  "max(stalled\\-cycles\\-frontend, stalled\\-cycles\\-backend) / instructions", NULL, NULL,
	  NULL, "Stalled cycles of the worse end, for each instruction" },
	{ 0 },
};

/* Each kind of CPU has its own way to the same four shares of the pipeline's slots. */
#define LEVEL_ONE(retiring, speculation, frontend, backend)                      \
	SHARE("tma_retiring", retiring, "0.7", "TopdownL1",                      \
	      "Share of slots that do work which is kept"),                      \
		SHARE("tma_bad_speculation", speculation, "0.15", "TopdownL1",   \
		      "Share of slots that are lost to wrong guesses"),          \
		SHARE("tma_frontend_bound", frontend, "0.15", "TopdownL1",       \
		      "Share of slots that are empty for want of decoded work"), \
		SHARE("tma_backend_bound", backend, "0.2", "TopdownL1",          \
		      "Share of slots that wait for memory or for execution units")

#define OF_SLOTS(event)                                                       \
	"topdown\\-" event " / (topdown\\-retiring + topdown\\-bad\\-spec + " \
	"topdown\\-fe\\-bound + topdown\\-be\\-bound)"

static const struct metric_definition intel_level_one[] = {
	LEVEL_ONE(OF_SLOTS("retiring"), OF_SLOTS("bad\\-spec"), OF_SLOTS("fe\\-bound"),
		  OF_SLOTS("be\\-bound")),
	{ 0 },
};

/* The CPU counts one part of a level-one share, and the other is what is left. */
#define LEVEL_TWO(parent, event, counted, counted_what, rest, rest_what)     \
	SHARE(counted, OF_SLOTS(event), "0.1", "TopdownL2;" parent "_group", \
	      "The part of " parent " that is due to " counted_what),        \
	{                                                                    \
		rest, "max(" parent " - " counted ", 0)", "100%", NULL,      \
			"TopdownL2;" parent "_group",                        \
			"The part of " parent " that is due to " rest_what   \
	}

static const struct metric_definition intel_level_two[] = {
	LEVEL_TWO("tma_retiring", "heavy\\-ops", "tma_heavy_operations",
		  "instructions of several operations", "tma_light_operations",
		  "instructions of one operation"),
	LEVEL_TWO("tma_bad_speculation", "br\\-mispredict", "tma_branch_mispredicts",
		  "mispredicted branches", "tma_machine_clears", "other flushes of the pipeline"),
	LEVEL_TWO("tma_frontend_bound", "fetch\\-lat", "tma_fetch_latency",
		  "waiting for instructions", "tma_fetch_bandwidth", "slow decoding"),
	LEVEL_TWO("tma_backend_bound", "mem\\-bound", "tma_memory_bound", "waiting for memory",
		  "tma_core_bound", "busy execution units and dependencies"),
	{ 0 },
};

#define OF_TOTAL(events) "(" events ") / topdown\\-total\\-slots"

static const struct metric_definition older_intel_level_one[] = {
	LEVEL_ONE(OF_TOTAL("topdown\\-slots\\-retired"),
		  OF_TOTAL("topdown\\-slots\\-issued - topdown\\-slots\\-retired + "
			   "topdown\\-recovery\\-bubbles"),
		  OF_TOTAL("topdown\\-fetch\\-bubbles"),
		  "max(1 - tma_retiring - tma_bad_speculation - tma_frontend_bound, 0)"),
	{ 0 },
};

/* Neoverse N2 before r0p3 counts one front-end slot too many in every cycle. */
#define ARM_EXCESS "(strcmp_cpuid_str(0x410fd490) ^ strcmp_cpuid_str(0x410fd493))"
#define ARM_ISSUED "(1 - (stall_slot / cpu_cycles - " ARM_EXCESS ") / #slots)"

static const struct metric_definition arm_level_one[] = {
	LEVEL_ONE(ARM_ISSUED " * op_retired / op_spec", ARM_ISSUED " * (1 - op_retired / op_spec)",
		  "(stall_slot_frontend / cpu_cycles - " ARM_EXCESS ") / #slots",
		  "stall_slot_backend / cpu_cycles / #slots"),
	{ 0 },
};

static const struct metric_definition transactions[] = {
	{ "tsx_transactional_cycles", "cycles\\-t / cycles", "100%", NULL, "transaction",
	  "Share of cycles inside transactions" },
	{ "tsx_aborted_cycles", "max(cycles\\-t - cycles\\-ct, 0) / cycles", "100%", NULL,
	  "transaction", "Share of cycles inside transactions that abort" },
	{ "tsx_cycles_per_transaction", "cycles\\-t / tx\\-start", "1cycles", NULL, "transaction",
	  "The mean length of a transaction" },
	{ 0 },
};

const struct builtin_family builtin_families[] = {
	{ general },
	{ intel_level_one, "topdown-retiring" },
	{ intel_level_two, "topdown-heavy-ops" },
	{ older_intel_level_one, "topdown-total-slots", .uses_scales = true,
	  .needs_whole_cores = true },
	{ arm_level_one, "stall_slot_frontend" },
	{ transactions, "cycles-t" },
	{ 0 },
};

const char *builtin_group_description(const char *group)
{
	static const char *const descriptions[][2] = {
		{ "Default", "CPU use, rates of kernel events, IPC and branches" },
		{ "Default2", "Miss rates of the data caches" },
		{ "Default3", "Miss rates of the instruction cache and the TLBs" },
		{ "Default4", "The miss rate of prefetches" },
		{ "TopdownL1", "Where the pipeline's slots go" },
		{ "TopdownL2", "Each share of TopdownL1, split in two" },
		{ "transaction", "Transactional memory" },
	};

	for (size_t i = 0; i < COUNT_OF(descriptions); i++) {
		if (strcasecmp(group, descriptions[i][0]) == 0)
			return descriptions[i][1];
	}
	return NULL;
}
