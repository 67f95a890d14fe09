/* What model the processor is, in the forms that perf's tables and recordings use. */
#pragma once

#include "base/common.h"

#define CPUID_SIZE 128

/*
 * For event tables: "GenuineIntel-6-AD-1" on x86, the MIDR as "0x00000000410fd490" on Arm, where
 * CPUs can differ. $PERF_CPUID overrides it. False if it cannot be told.
 */
bool cpuid_read(int cpu, char id[static CPUID_SIZE]);
/* For perf.data: "GenuineIntel,6,173,1", or the first CPU's MIDR. Nothing overrides it. */
bool cpuid_for_header(char id[static CPUID_SIZE]);

/* Whether the id is one that a row of mapfile.csv, or strcmp_cpuid_str(), describes. */
bool cpuid_matches(const char *id, const char *pattern);

/* The time stamp counter's rate in hertz, measured if CPUID does not give it. */
uint64_t cpuid_tsc_frequency(void);
