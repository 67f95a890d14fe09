#include "analysis/data_source.h"

#include <linux/perf_event.h>

/* Each list names the bits of one field, from the lowest; NULL passes over one. */
static const char *const operations[] = { NULL, "LOAD", "STORE", "PFETCH", "EXEC" };
static const char *const level_bits[] = {
	NULL,
	NULL,
	NULL,
	"L1",
	"LFB/MAB",
	"L2",
	"L3",
	"Local RAM",
	"Remote RAM (1 hop)",
	"Remote RAM (2 hops)",
	"Remote Cache (1 hop)",
	"Remote Cache (2 hops)",
	"I/O",
	"Uncached",
};
static const char *const snoops[] = { NULL, "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
static const char *const tlb_bits[] = { NULL, NULL, NULL, "L1", "L2", "Walker", "Fault" };
static const char *const blocks[] = { NULL, " Data", " Addr" };

/* These two are by number. */
static const char *const levels[16] = {
	NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
	"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
	"PMEM",
};
static const char *const hops[8] = {
	"", "core, same node ", "node, same socket ", "socket, same board ", "board ", "", "", ""
};

static unsigned field_of(uint64_t source, unsigned shift, unsigned bits)
{
	return (unsigned)(source >> shift) & ((1U << bits) - 1);
}

/* Gives whether any named bit was set. */
static bool bits_write(unsigned bits, const char *const *names, size_t count, const char *between,
		       struct output *output)
{
	bool any = false;

	for (size_t bit = 0; bit < count; bit++) {
		if (!names[bit] || !(bits >> bit & 1))
			continue;
		output_text(output, any ? between : "");
		output_text(output, names[bit]);
		any = true;
	}
	return any;
}

/* Levels and TLBs keep hit and miss in the same two bits. */
static void outcome_write(unsigned bits, struct output *output)
{
	if (bits & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS))
		output_text(output, bits & PERF_MEM_LVL_HIT ? " hit" : " miss");
}

static bool level_write(uint64_t source, struct output *output)
{
	unsigned bits = field_of(source, PERF_MEM_LVL_SHIFT, 14);
	const char *level = levels[field_of(source, PERF_MEM_LVLNUM_SHIFT, 4)];

	if (level)
		output_format(output, "%s%s%s",
			      field_of(source, PERF_MEM_REMOTE_SHIFT, 1) ? "Remote " : "",
			      hops[field_of(source, PERF_MEM_HOPS_SHIFT, 3)], level);
	else if (!bits_write(bits, level_bits, COUNT_OF(level_bits), " or ", output))
		return false;
	outcome_write(bits, output);
	return true;
}

static bool tlb_write(unsigned bits, struct output *output)
{
	if (!bits_write(bits, tlb_bits, COUNT_OF(tlb_bits), " or ", output))
		return false;
	outcome_write(bits, output);
	return true;
}

static bool part_write(uint64_t source, enum memory_part part, struct output *output)
{
	unsigned snoop = field_of(source, PERF_MEM_SNOOP_SHIFT, 5) |
			 field_of(source, PERF_MEM_SNOOPX_SHIFT, 2) << 5;
	unsigned lock = field_of(source, PERF_MEM_LOCK_SHIFT, 2);

	switch (part) {
	case MEMORY_OPERATION:
		return bits_write(field_of(source, PERF_MEM_OP_SHIFT, 5), operations,
				  COUNT_OF(operations), " or ", output);
	case MEMORY_LEVEL:
		return level_write(source, output);
	case MEMORY_SNOOP:
		return bits_write(snoop, snoops, COUNT_OF(snoops), " or ", output);
	case MEMORY_TLB:
		return tlb_write(field_of(source, PERF_MEM_TLB_SHIFT, 7), output);
	case MEMORY_LOCK:
		if (!(lock & PERF_MEM_LOCK_NA))
			output_text(output, lock ? "Yes" : "No");
		return !(lock & PERF_MEM_LOCK_NA);
	default:
		return bits_write(field_of(source, PERF_MEM_BLK_SHIFT, 3), blocks, COUNT_OF(blocks),
				  "", output);
	}
}

void memory_write_part(uint64_t data_source, enum memory_part part, struct output *output)
{
	if (!part_write(data_source, part, output))
		output_text(output, part == MEMORY_BLOCK ? " N/A" : "N/A");
}

void memory_write_page_size(uint64_t bytes, struct output *output)
{
	const char *unit = "BKMG";

	if (bytes == 0) {
		output_text(output, "N/A");
		return;
	}
	for (; unit[1] && bytes % 1024 == 0; unit++)
		bytes /= 1024;
	output_decimal(output, bytes, 0);
	output_char(output, *unit);
}
