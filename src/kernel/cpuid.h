/* What model the processor is, in the form that perf's tables and recordings use. */
#pragma once

#include "base/common.h"

#define CPUID_SIZE 128

/*
 * "GenuineIntel-6-AD-1" on x86, the MIDR as "0x00000000410fd490" on Arm, where CPUs can differ.
 * $PERF_CPUID overrides it. False if it cannot be told.
 */
bool cpuid_read(int cpu, char id[static CPUID_SIZE]);

/* Whether the id is one that a row of mapfile.csv, or strcmp_cpuid_str(), describes. */
bool cpuid_matches(const char *id, const char *pattern);

/* The time stamp counter's rate in hertz, measured if the processor does not tell it. */
uint64_t cpuid_tsc_frequency(void);
