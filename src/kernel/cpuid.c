#include "kernel/cpuid.h"

#include <regex.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "kernel/sysfs.h"

#ifdef __x86_64__
#include <cpuid.h>

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

/* All zeros if the processor has no such leaf. */
static struct leaf leaf_read(unsigned int number)
{
	struct leaf leaf = { 0 };

	__get_cpuid(number, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

static bool model_format(const char *format, char id[static CPUID_SIZE])
{
	struct leaf first = leaf_read(0);
	const unsigned int vendor[4] = { first.ebx, first.edx, first.ecx };
	unsigned int version = leaf_read(1).eax;
	unsigned int family = version >> 8 & 0xf, model = version >> 4 & 0xf;

	if (family >= 6)
		model |= version >> 12 & 0xf0;
	if (family == 0xf)
		family += version >> 20 & 0xff;
	snprintf(id, CPUID_SIZE, format, (const char *)vendor, family, model, version & 0xf);
	return true;
}

static bool model_read(UNUSED int cpu, char id[static CPUID_SIZE])
{
	return model_format("%s-%u-%X-%X", id);
}

bool cpuid_for_header(char id[static CPUID_SIZE])
{
	return model_format("%s,%u,%u,%u", id);
}

struct instant {
	uint64_t ticks, nanoseconds;
};

/* Of a few tries, the quickest is the least likely to have been interrupted between the clocks. */
static struct instant instant_take(void)
{
	uint64_t quickest = UINT64_MAX;
	struct instant best = { 0 };

	for (int i = 0; i < 5; i++) {
		struct timespec now;
		uint64_t before = __builtin_ia32_rdtsc();

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);

		uint64_t taken = __builtin_ia32_rdtsc() - before;

		if (taken < quickest)
			best = (struct instant){ before + taken / 2,
						 (uint64_t)now.tv_sec * 1000000000 +
							 (uint64_t)now.tv_nsec };
		quickest = MIN(quickest, taken);
	}
	return best;
}

/* A millisecond gives the rate to about a hundredth of a percent; it is rounded to megahertz. */
static uint64_t tsc_measure(void)
{
	struct instant start = instant_take(), end;

	do
		end = instant_take();
	while (end.nanoseconds - start.nanoseconds < 1000000);

	uint64_t elapsed = end.nanoseconds - start.nanoseconds;

	return ((end.ticks - start.ticks) * 1000 + elapsed / 2) / elapsed * 1000000;
}

uint64_t cpuid_tsc_frequency(void)
{
	struct leaf crystal = leaf_read(0x15);

	return crystal.eax && crystal.ebx && crystal.ecx ?
		       (uint64_t)crystal.ecx * crystal.ebx / crystal.eax :
		       tsc_measure();
}
#else
static bool model_read(int cpu, char id[static CPUID_SIZE])
{
	return sysfs_read_line(id, CPUID_SIZE,
			       "devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
}

bool cpuid_for_header(char id[static CPUID_SIZE])
{
	return model_read(0, id);
}

uint64_t cpuid_tsc_frequency(void)
{
	uint64_t hertz = 0;

#ifdef __aarch64__
	__asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
#endif
	return hertz;
}
#endif

bool cpuid_read(int cpu, char id[static CPUID_SIZE])
{
	const char *chosen = secure_getenv("PERF_CPUID");

	if (!chosen || !*chosen)
		return model_read(cpu, id);
	snprintf(id, CPUID_SIZE, "%s", chosen);
	return true;
}

/* A pattern stands for its part from its own variant and revision onwards. */
static bool midr_matches(uint64_t midr, uint64_t pattern)
{
	const uint64_t release = 0x00f0000f;

	return (midr & ~release) == (pattern & ~release) && (midr & release) >= (pattern & release);
}

bool cpuid_matches(const char *id, const char *pattern)
{
	uint64_t midr, pattern_midr;
	regmatch_t match;
	regex_t regex;

	if (text_to_u64(id, &midr))
		return text_to_u64(pattern, &pattern_midr) && midr_matches(midr, pattern_midr);
	if (regcomp(&regex, pattern, REG_EXTENDED) != 0)
		return false;

	bool found = regexec(&regex, id, 1, &match, 0) == 0 && match.rm_so == 0;

	regfree(&regex);
	if (!found)
		return false;

	/* Most patterns leave out the stepping, which is the fourth field. */
	const char *rest = id + match.rm_eo;
	size_t dashes = 0;

	for (const char *next = id; next < rest; next++)
		dashes += *next == '-';
	return !*rest || (*rest == '-' && dashes == 2);
}
