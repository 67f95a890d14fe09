#include "event/table_event.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"

struct encoder {
	const struct table_entry *entry;
	struct output terms;
	const char *bad_key; /* the latest whose value was not a number */
};

/* 0 if the key is absent. Of a list such as "0x2A,0x2B" the kernel wants the first. */
static uint64_t number_of(struct encoder *encoder, const char *key)
{
	const char *text = table_entry_text(encoder->entry, key);
	char first[32];
	uint64_t value;

	if (!text || !*text)
		return 0;
	snprintf(first, sizeof(first), "%.*s", (int)strcspn(text, ", "), text);
	if (first[0] == '0' && first[1] == 'X')
		first[1] = 'x';
	if (text_to_u64(first, &value))
		return value;
	encoder->bad_key = key;
	return 0;
}

static bool key_is(const struct table_entry *entry, const char *key, const char *value)
{
	const char *text = table_entry_text(entry, key);

	return text && strcasecmp(text, value) == 0;
}

static void term_write(struct encoder *encoder, const char *name, uint64_t value)
{
	if (value)
		output_format(&encoder->terms, ",%s=%#" PRIx64, name, value);
}

/*
 * Intel gives the events of its fixed counters codes that no counter takes. The kernel knows these
 * by the codes of the programmable events that count the same.
 */
static const char *fixed_terms(const struct table_entry *entry)
{
	static const char *const fixed[][2] = {
		{ "INST_RETIRED.ANY", "event=0xc0" },
		{ "CPU_CLK_UNHALTED.THREAD", "event=0x3c" },
		{ "CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c" },
		{ "CPU_CLK_UNHALTED.CORE", "event=0x3c" },
		{ "CPU_CLK_UNHALTED.REF", "event=0,umask=0x3" },
	};

	for (size_t i = 0; i < COUNT_OF(fixed); i++) {
		if (strcasecmp(entry->name, fixed[i][0]) == 0)
			return fixed[i][1];
	}
	if (entry->role == TABLE_PERFMON_EVENTS && key_is(entry, "CounterType", "FIXED"))
		return "event=0xff";
	return NULL;
}

static void selector_write(struct encoder *encoder)
{
	const char *fixed = fixed_terms(encoder->entry);
	uint64_t umask = number_of(encoder, "UMask");

	if (fixed) {
		output_text(&encoder->terms, fixed);
		return;
	}
	if (table_entry_text(encoder->entry, "ConfigCode"))
		output_format(&encoder->terms, "config=%#" PRIx64,
			      number_of(encoder, "ConfigCode"));
	else
		output_format(&encoder->terms, "event=%#" PRIx64,
			      number_of(encoder, "EventCode") | number_of(encoder, "ExtSel") << 8);
	/* For I/O events, the extension repeats the two masks, which have their own terms. */
	if (!number_of(encoder, "PortMask") && !number_of(encoder, "FCMask"))
		umask |= number_of(encoder, "UMaskExt") << 8;
	term_write(encoder, "umask", umask);
}

/* The term for the extra register that an event needs. */
static const char *register_term(uint64_t msr)
{
	switch (msr) {
	case 0x3f6:
		return "ldlat";
	case 0x3f7:
		return "frontend";
	default:
		return "offcore_rsp";
	}
}

static void qualifiers_write(struct encoder *encoder)
{
	static const char *const keys[][2] = {
		{ "CounterMask", "cmask" },
		{ "EdgeDetect", "edge" },
		{ "Invert", "inv" },
		{ "AnyThread", "any" },
		{ "Equal", "eq" },
		{ "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" },
		{ "EnAllCores", "enallcores" },
		{ "EnAllSlices", "enallslices" },
		{ "SliceId", "sliceid" },
		{ "ThreadMask", "threadmask" },
		{ "RdWrMask", "rdwrmask" },
	};
	const char *filter = table_entry_text(encoder->entry, "Filter");
	uint64_t msr = number_of(encoder, "MSRIndex");

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		term_write(encoder, keys[i][1], number_of(encoder, keys[i][0]));
	if (msr)
		term_write(encoder, register_term(msr), number_of(encoder, "MSRValue"));
	/* Linux's tables give a filter as terms; perfmon names a register and gives its value. */
	if (filter && strchr(filter, '='))
		output_format(&encoder->terms, ",%s", filter);
	else if (key_is(encoder->entry, "Filter", "Filter1"))
		term_write(encoder, "config1", number_of(encoder, "FILTER_VALUE") << 32);
	if (number_of(encoder, "SampleAfterValue"))
		output_format(&encoder->terms, ",period=%" PRIu64,
			      number_of(encoder, "SampleAfterValue"));
}

/* From a text such as "6.1e-5MiB". */
static void scale_read(const char *text, struct event_alias *event)
{
	char *unit;
	double scale = strtod_l(text, &unit, text_plain_locale());

	event->scale = unit == text ? 1 : scale;
	event->unit = unit;
}

struct error *table_event_describe(const struct tables *tables, const struct table_entry *entry,
				   struct arena *arena, struct event_alias *event)
{
	const char *scale = table_entry_text(entry, "ScaleUnit");
	struct encoder encoder = { .entry = entry };

	*event = (struct event_alias){ .scale = 1, .unit = "" };
	/* Linux numbers the free-running counters in its own way, which perfmon does not give. */
	if (entry->role == TABLE_PERFMON_EVENTS && key_is(entry, "CounterType", "FREERUN"))
		return NULL;
	selector_write(&encoder);
	qualifiers_write(&encoder);
	event->per_package =
		number_of(&encoder, "PerPkg") ||
		(entry->role == TABLE_PERFMON_EVENTS && table_entry_text(entry, "Unit"));

	AUTO_OUTPUT struct output terms = encoder.terms;

	if (encoder.bad_key)
		return error_new(ERROR_DAMAGED, "%s: the %s of %s is not a number", entry->path,
				 encoder.bad_key, entry->name);
	TRY(output_flush(&terms));
	TRY_ALLOCATE(event->terms = arena_text(arena, output_string(&terms)));
	if (scale)
		scale_read(scale, event);
	event->retire_latency = tables_retire_latency(tables, entry);
	event->name = entry->name;
	return NULL;
}
