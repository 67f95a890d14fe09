/* The keys for the memory that a sampled instruction touched. */
#include "session/session.h"
#include <inttypes.h>

#include "analysis/data_source.h"
#include "analysis/report/code_names.h"
#include "analysis/report/report.h"

enum { CACHE_LINE = 64 };

static struct error *data_write(struct report *report, uint64_t address, struct output *text)
{
	const struct location *location;
	struct frame_key frame_key;

	TRY(session_locate(report->session, address, &location));
	TRY(frame_key_of_location(report->session, location, false, &frame_key));
	name_write_mark(location, 0, text);
	if (frame_key.function->kind == FUNCTION_NAMED)
		name_write_offset(&frame_key, report->plan.options.full_names, text);
	else
		output_format(text, "0x%016" PRIx64, address);
	return NULL;
}

static struct error *data_symbol_take(struct report *report, const struct subject *subject,
				      struct output *text)
{
	return data_write(report, subject->item->sample->address, text);
}

static struct error *cache_line_take(struct report *report, const struct subject *subject,
				     struct output *text)
{
	return data_write(report, subject->item->sample->address / CACHE_LINE * CACHE_LINE, text);
}

static struct error *data_object_take(struct report *report, const struct subject *subject,
				      struct output *text)
{
	const struct location *location;

	TRY(session_locate(report->session, subject->item->sample->address, &location));
	name_write_dso(location->dso, &report->plan.options, text);
	return NULL;
}

static struct error *code_symbol_take(struct report *report, const struct subject *subject,
				      struct output *text)
{
	return data_write(report, subject->item->sample->ip, text);
}

static struct error *physical_take(UNUSED struct report *report, const struct subject *subject,
				   struct output *text)
{
	const struct item *item = subject->item;

	name_write_mark(item->location, item->sample->misc, text);
	output_format(text, "0x%016" PRIx64, item->sample->physical_address);
	return NULL;
}

static struct error *data_page_take(UNUSED struct report *report, const struct subject *subject,
				    uint64_t *value)
{
	*value = subject->item->sample->data_page_size;
	return NULL;
}

static struct error *code_page_take(UNUSED struct report *report, const struct subject *subject,
				    uint64_t *value)
{
	*value = subject->item->sample->code_page_size;
	return NULL;
}

static void page_size_write(const struct cell *cell, struct output *output)
{
	memory_write_page_size(cell->value, output);
}

/* Defines NAME_take() for one part of a sample's data source. */
#define DEFINE_SOURCE_PART(name, part)                                                       \
	static struct error *name##_take(UNUSED struct report *report,                       \
					 const struct subject *subject, struct output *text) \
	{                                                                                    \
		memory_write_part(subject->item->sample->data_source, part, text);           \
		return NULL;                                                                 \
	}
DEFINE_SOURCE_PART(level, MEMORY_LEVEL)
DEFINE_SOURCE_PART(snoop, MEMORY_SNOOP)
DEFINE_SOURCE_PART(tlb, MEMORY_TLB)
DEFINE_SOURCE_PART(lock, MEMORY_LOCK)
DEFINE_SOURCE_PART(blocked, MEMORY_BLOCK)

#define WITH_ADDRESS NEEDS(PERF_SAMPLE_ADDR, "-d")
#define WITH_SOURCE NEEDS(PERF_SAMPLE_DATA_SRC, "-d")

const struct key memory_keys[] = {
	{ "symbol_daddr", "Data Symbol", .flags = KEY_RAGGED | KEY_MARKED, WITH_ADDRESS,
	  .take_text = data_symbol_take },
	{ "dso_daddr", "Data Object", WITH_ADDRESS, .take_text = data_object_take },
	{ "locked", "Locked", WITH_SOURCE, .take_text = lock_take },
	{ "tlb", "TLB access", .width = 22, WITH_SOURCE, .take_text = tlb_take },
	{ "mem", "Memory access", .width = 39, WITH_SOURCE, .take_text = level_take },
	{ "snoop", "Snoop", .width = 12, WITH_SOURCE, .take_text = snoop_take },
	{ "blocked", "Blocked", .width = 10, WITH_SOURCE, .take_text = blocked_take },
	{ "dcacheline", "Data Cacheline", .flags = KEY_RAGGED | KEY_MARKED, WITH_ADDRESS,
	  .take_text = cache_line_take },
	{ "symbol_iaddr", "Code Symbol", .flags = KEY_RAGGED | KEY_MARKED,
	  .take_text = code_symbol_take },
	{ "phys_daddr", "Data Physical Address", .flags = KEY_MARKED,
	  NEEDS(PERF_SAMPLE_PHYS_ADDR, "--phys-data"), .take_text = physical_take },
	{ "data_page_size", "Data Page Size", KEY_FALLING, 22,
	  NEEDS(PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"), .take = data_page_take,
	  .write = page_size_write },
	{ "code_page_size", "Code Page Size", KEY_FALLING,
	  NEEDS(PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"), .take = code_page_take,
	  .write = page_size_write },
	{ 0 },
};
