#include "wire/attr_text.h"

#include <inttypes.h>

/* Lists of names by number end with NULL. */
static const char *const sample_fields[] = {
	"IP",
	"TID",
	"TIME",
	"ADDR",
	"READ",
	"CALLCHAIN",
	"ID",
	"CPU",
	"PERIOD",
	"STREAM_ID",
	"RAW",
	"BRANCH_STACK",
	"REGS_USER",
	"STACK_USER",
	"WEIGHT",
	"DATA_SRC",
	"IDENTIFIER",
	"TRANSACTION",
	"REGS_INTR",
	"PHYS_ADDR",
	"AUX",
	"CGROUP",
	"DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
	NULL,
};

static const char *const read_formats[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST", NULL,
};

static const char *const branch_kinds[] = {
	"USER",	    "KERNEL",	 "HV",	      "ANY",	  "ANY_CALL",	"ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",	 "NO_TX",     "COND",	  "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",	"COUNTERS",   NULL,
};

enum field_style { DECIMAL, SIGNED, HEX, BITS };

struct field {
	const char *name;
	uint16_t first_bit, bits; /* within the attr */
	enum field_style style;
	const char *const *bit_names;
};

#define MEMBER(member) \
	8 * offsetof(struct event_attr, member), 8 * sizeof(((struct event_attr *)0)->member)
#define FLAG_AT(bit) (8 * offsetof(struct event_attr, flags) + (bit))

static const struct field fields[] = {
	{ "type", MEMBER(type) },
	{ "size", MEMBER(size) },
	{ "config", MEMBER(config), HEX },
	{ "{ sample_period, sample_freq }", MEMBER(sample_period) },
	{ "sample_type", MEMBER(sample_type), BITS, sample_fields },
	{ "read_format", MEMBER(read_format), BITS, read_formats },
	{ "disabled", FLAG_AT(0), 1 },
	{ "inherit", FLAG_AT(1), 1 },
	{ "pinned", FLAG_AT(2), 1 },
	{ "exclusive", FLAG_AT(3), 1 },
	{ "exclude_user", FLAG_AT(4), 1 },
	{ "exclude_kernel", FLAG_AT(5), 1 },
	{ "exclude_hv", FLAG_AT(6), 1 },
	{ "exclude_idle", FLAG_AT(7), 1 },
	{ "mmap", FLAG_AT(8), 1 },
	{ "comm", FLAG_AT(9), 1 },
	{ "freq", FLAG_AT(10), 1 },
	{ "inherit_stat", FLAG_AT(11), 1 },
	{ "enable_on_exec", FLAG_AT(12), 1 },
	{ "task", FLAG_AT(13), 1 },
	{ "watermark", FLAG_AT(14), 1 },
	{ "precise_ip", FLAG_AT(15), 2 },
	{ "mmap_data", FLAG_AT(17), 1 },
	{ "sample_id_all", FLAG_AT(18), 1 },
	{ "exclude_host", FLAG_AT(19), 1 },
	{ "exclude_guest", FLAG_AT(20), 1 },
	{ "exclude_callchain_kernel", FLAG_AT(21), 1 },
	{ "exclude_callchain_user", FLAG_AT(22), 1 },
	{ "mmap2", FLAG_AT(23), 1 },
	{ "comm_exec", FLAG_AT(24), 1 },
	{ "use_clockid", FLAG_AT(25), 1 },
	{ "context_switch", FLAG_AT(26), 1 },
	{ "write_backward", FLAG_AT(27), 1 },
	{ "namespaces", FLAG_AT(28), 1 },
	{ "ksymbol", FLAG_AT(29), 1 },
	{ "bpf_event", FLAG_AT(30), 1 },
	{ "aux_output", FLAG_AT(31), 1 },
	{ "cgroup", FLAG_AT(32), 1 },
	{ "text_poke", FLAG_AT(33), 1 },
	{ "build_id", FLAG_AT(34), 1 },
	{ "inherit_thread", FLAG_AT(35), 1 },
	{ "remove_on_exec", FLAG_AT(36), 1 },
	{ "sigtrap", FLAG_AT(37), 1 },
	{ "defer_callchain", FLAG_AT(38), 1 },
	{ "defer_output", FLAG_AT(39), 1 },
	{ "{ wakeup_events, wakeup_watermark }", MEMBER(wakeup_events) },
	{ "bp_type", MEMBER(bp_type) },
	{ "{ bp_addr, config1 }", MEMBER(config1), HEX },
	{ "{ bp_len, config2 }", MEMBER(config2), HEX },
	{ "branch_sample_type", MEMBER(branch_sample_type), BITS, branch_kinds },
	{ "sample_regs_user", MEMBER(sample_regs_user), HEX },
	{ "sample_stack_user", MEMBER(sample_stack_user) },
	{ "clockid", MEMBER(clockid), SIGNED },
	{ "sample_regs_intr", MEMBER(sample_regs_intr), HEX },
	{ "aux_watermark", MEMBER(aux_watermark) },
	{ "sample_max_stack", MEMBER(sample_max_stack) },
	{ "aux_sample_size", MEMBER(aux_sample_size) },
	{ "aux_action", MEMBER(aux_action), HEX },
	{ "sig_data", MEMBER(sig_data) },
	{ "config3", MEMBER(config3), HEX },
	{ "config4", MEMBER(config4), HEX },
};

static uint64_t field_value(const struct field *field, const struct event_attr *attr)
{
	uint64_t word;

	memcpy(&word, (const char *)attr + field->first_bit / 64 * sizeof(word), sizeof(word));
	return word >> field->first_bit % 64 & UINT64_MAX >> (64 - field->bits);
}

static void write_bits(uint64_t value, const char *const *names, struct output *output)
{
	const char *separator = "";

	for (uint64_t bit = 1; *names; names++, bit <<= 1) {
		if (!(value & bit))
			continue;
		output_format(output, "%s%s", separator, *names);
		separator = "|";
		value &= ~bit;
	}
	if (value)
		output_format(output, "%s%#" PRIx64, separator, value);
}

static void write_value(const struct field *field, uint64_t value, struct output *output)
{
	if (field->style == BITS)
		write_bits(value, field->bit_names, output);
	else if (field->style == SIGNED)
		output_format(output, "%" PRId32, (int32_t)value);
	else
		output_format(output, field->style == HEX ? "%#" PRIx64 : "%" PRIu64, value);
}

void attr_write_lines(const struct event_attr *attr, struct output *output)
{
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		uint64_t value = field_value(field, attr);

		if (!value)
			continue;
		output_format(output, "  %-32s ", field->name);
		write_value(field, value, output);
		output_char(output, '\n');
	}
}

void attr_write_list(const struct event_attr *attr, const char *equals, struct output *output)
{
	const char *separator = "";

	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		uint64_t value = field_value(field, attr);

		if (!value)
			continue;
		output_format(output, "%s%s%s", separator, field->name, equals);
		write_value(field, value, output);
		separator = ", ";
	}
}
