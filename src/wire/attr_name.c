#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "wire/attr_text.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static const char *const cache_names[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

static const char *const cache_uses[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static bool write_cache_name(uint32_t config, struct output *output)
{
	uint32_t cache = config & 0xff, use = config >> 8 & 0xff, misses = config >> 16;

	if (cache >= COUNT_OF(cache_names) || use >= COUNT_OF(cache_uses) || misses > 1)
		return false;
	output_format(output, "%s-%s", cache_names[cache], cache_uses[use][misses]);
	return true;
}

static void write_breakpoint_name(const struct event_attr *attr, struct output *output)
{
	output_format(output, "mem:0x%" PRIx64 ":%s%s%s", attr->bp_addr,
		      attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
		      attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
		      attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
}

/* On a hybrid machine, the upper half of a generic event's config is the PMU's type. */
static void write_base_name(const struct event_attr *attr, struct output *output)
{
	uint32_t generic = (uint32_t)attr->config;

	if (attr->type == PERF_TYPE_HARDWARE && generic < COUNT_OF(hardware_names))
		output_text(output, hardware_names[generic]);
	else if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software_names))
		output_text(output, software_names[attr->config]);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		write_breakpoint_name(attr, output);
	else if (attr->type == PERF_TYPE_RAW)
		output_format(output, "raw 0x%" PRIx64, attr->config);
	else if (attr->type != PERF_TYPE_HW_CACHE || !write_cache_name(generic, output))
		output_format(output, "type-%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
			      attr->config);
}

/* Older versions of perf left guests out by default, so H appears only beside other modifiers. */
static void write_modifiers(const struct event_attr *attr, struct output *output)
{
	bool by_level = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool by_host =
		attr->exclude_host || (attr->exclude_guest && (by_level || attr->precise_ip));

	if (by_level || by_host || attr->precise_ip)
		output_char(output, ':');
	if (by_level)
		output_format(output, "%s%s%s", attr->exclude_kernel ? "" : "k",
			      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	output_repeat(output, 'p', attr->precise_ip);
	if (by_host)
		output_format(output, "%s%s", attr->exclude_host ? "" : "H",
			      attr->exclude_guest ? "" : "G");
}

void attr_write_name(const struct event_attr *attr, struct output *output)
{
	if (attr->type == PERF_TYPE_TRACEPOINT) {
		output_format(output, "tracepoint-%" PRIu64, attr->config);
		return;
	}
	write_base_name(attr, output);
	write_modifiers(attr, output);
}
