/*
 * perf_event_attr as of Linux 7.2. It is spelt out here so that its size and newer fields do not
 * depend on the system's headers, which still supply the PERF_* constants.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/common.h"

/* The largest that perf 6.1 reads in a file; it ends before config3. */
#define ATTR_SIZE_PORTABLE 128

struct event_attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	union {
		uint64_t sample_period;
		uint64_t sample_freq;
	};
	uint64_t sample_type;
	uint64_t read_format;
	union {
		uint64_t flags;
		struct {
			uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1,
				exclude_user : 1, exclude_kernel : 1, exclude_hv : 1,
				exclude_idle : 1, mmap : 1, comm : 1, freq : 1, inherit_stat : 1,
				enable_on_exec : 1, task : 1, watermark : 1, precise_ip : 2,
				mmap_data : 1, sample_id_all : 1, exclude_host : 1,
				exclude_guest : 1, exclude_callchain_kernel : 1,
				exclude_callchain_user : 1, mmap2 : 1, comm_exec : 1,
				use_clockid : 1, context_switch : 1, write_backward : 1,
				namespaces : 1, ksymbol : 1, bpf_event : 1, aux_output : 1,
				cgroup : 1, text_poke : 1, build_id : 1, inherit_thread : 1,
				remove_on_exec : 1, sigtrap : 1, defer_callchain : 1,
				defer_output : 1;
		};
	};
	union {
		uint32_t wakeup_events;
		uint32_t wakeup_watermark;
	};
	uint32_t bp_type;
	union {
		uint64_t config1;
		uint64_t bp_addr;
	};
	union {
		uint64_t config2;
		uint64_t bp_len;
	};
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint16_t reserved;
	uint32_t aux_sample_size;
	uint32_t aux_action;
	uint64_t sig_data;
	uint64_t config3;
	uint64_t config4;
};

_Static_assert(offsetof(struct event_attr, config3) == ATTR_SIZE_PORTABLE, "the kernel's layout");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the flags are in little-endian order");

/* It counts nanoseconds on a CPU, and samples by a timer. */
static inline bool attr_is_clock(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
