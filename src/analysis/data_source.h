/* The parts of a sample's data source (PERF_SAMPLE_DATA_SRC) in words, as perf 7.2 has them. */
#pragma once

#include "base/output.h"

enum memory_part {
	MEMORY_OPERATION,
	MEMORY_LEVEL,
	MEMORY_SNOOP,
	MEMORY_TLB,
	MEMORY_LOCK,
	MEMORY_BLOCK,
	MEMORY_PART_COUNT
};

/* Such as "L1 hit", or "N/A". */
void memory_write_part(uint64_t data_source, enum memory_part part, struct output *output);
/* Such as "4K" or "2M"; "N/A" for 0. */
void memory_write_page_size(uint64_t bytes, struct output *output);
