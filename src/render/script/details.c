/* The fields that few recordings have: memory accesses, weights, registers and branches. */
#include <inttypes.h>

#include "analysis/data_source.h"
#include "analysis/wait.h"
#include "base/escape.h"
#include "render/script/writer.h"
#include "session/session.h"

enum { DATA_SOURCE_WIDTH = 60 };

/* The address of a fault is one in the program, where most events' is a number of their own. */
static struct error *address_write(struct script *script, const struct item *item, uint64_t fields,
				   struct output *output)
{
	const struct event_attr *attr = &item->event->attr;
	const struct location *location;

	output_hex(output, item->sample->address, 16);
	if (attr->type != PERF_TYPE_SOFTWARE || (attr->config != PERF_COUNT_SW_PAGE_FAULTS &&
						 attr->config != PERF_COUNT_SW_PAGE_FAULTS_MIN &&
						 attr->config != PERF_COUNT_SW_PAGE_FAULTS_MAJ))
		return NULL;
	TRY(session_locate(script->session, item->sample->address, &location));
	return place_write(script, location, fields & ~FIELD(SRCLINE), output);
}

static void data_source_write(struct script *script, uint64_t source, struct output *output)
{
	static const char *const labels[MEMORY_PART_COUNT] = { "|OP ",	"|LVL ", "|SNP ",
							       "|TLB ", "|LCK ", "|BLK " };

	script->scratch.size = 0;
	for (unsigned part = 0; part < MEMORY_PART_COUNT; part++) {
		output_text(&script->scratch, labels[part]);
		memory_write_part(source, part, &script->scratch);
	}
	output_format(output, "%16" PRIx64 " %-*s", source, DATA_SOURCE_WIDTH,
		      output_string(&script->scratch));
}

static void wait_write(const struct item *item, struct output *output)
{
	struct wait_facts facts;

	if (!item_wait_facts(item, &facts))
		return;
	output_format(output, "[%s%s%s%s", wait_kind_name(facts.kind),
		      facts.is_preempted ? ", preempted" : "",
		      facts.is_continued ? ", continued" : "",
		      facts.is_unfinished ? ", unfinished" : "");
	if (facts.count > 1)
		output_format(output, ", count=%" PRIu32, facts.count);
	if (facts.address)
		output_format(output, ", futex=0x%" PRIx64, facts.address);
	if (facts.owner_tid)
		output_format(output, ", owner=%" PRId32, facts.owner_tid);
	if (facts.waker_tid)
		output_format(output, ", waker=%" PRId32, facts.waker_tid);
	if (facts.cpu_limit)
		output_format(output, ", cpu_limit=%.3f", facts.cpu_limit / 1000.0);
	output_text(output, "] ");
}

struct error *details_write_before(struct script *script, const struct item *item, uint64_t fields,
				   struct output *output)
{
	const struct sample *sample = item->sample;

	if (fields & FIELD(WAIT))
		wait_write(item, output);
	if (fields & FIELD(ADDR))
		TRY(address_write(script, item, fields, output));
	if (fields & FIELD(DATA_SRC))
		data_source_write(script, sample->data_source, output);
	if (fields & FIELD(WEIGHT))
		output_decimal(output, sample->weight, 16);
	if (fields & FIELD(INS_LAT))
		output_decimal(output, sample->instruction_latency, 16);
	if (fields & FIELD(RETIRE_LAT))
		output_decimal(output, sample->retire_latency, 16);
	if (fields & FIELD(CGROUP)) {
		output_char(output, ' ');
		escape_terminal(output, cgroups_path(&script->session->cgroups, sample->cgroup));
	}
	return NULL;
}

static void registers_write(enum arch arch, const struct sample_registers *registers,
			    struct output *output)
{
	const uint64_t *value = registers->values;

	if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	output_format(output, " ABI:%" PRIu64 " ", registers->abi);
	for (uint64_t mask = registers->mask; mask; mask &= mask - 1) {
		const char *name = arch_register_name(arch, (unsigned)__builtin_ctzll(mask));

		output_format(output, "%5s:0x%" PRIx64 " ", name ? name : "unknown", *value++);
	}
}

static struct error *branch_end_write(struct script *script, uint64_t address, uint64_t fields,
				      uint64_t form, struct output *output)
{
	const struct location *location = NULL;
	const struct function *function;

	if (form != FIELD(BRSTACK) || (fields & FIELD(DSO)))
		TRY(session_locate(script->session, address, &location));
	if (form == FIELD(BRSTACKSYM)) {
		TRY(names_function(script->session, location, &function));
		escape_terminal(output,
				function->kind == FUNCTION_NAMED ? function->name : "[unknown]");
		if (function->kind == FUNCTION_NAMED)
			output_format(output, "+0x%" PRIx64, location->offset - function->start);
	} else {
		output_text(output, "0x");
		output_hex(output, form == FIELD(BRSTACK) ? address : location->offset, 0);
	}
	if (fields & FIELD(DSO)) {
		output_char(output, '(');
		escape_terminal(output, location->dso->path);
		output_char(output, ')');
	}
	return NULL;
}

static void branch_flags_write(uint64_t flags, struct output *output)
{
	static const char *const types[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
	};
	bool mispredicted = flags & 1, predicted = flags & 2;

	output_format(output, "/%c/%c/%c/%u/%s ",
		      mispredicted ? 'M' :
		      predicted	   ? 'P' :
				     '-',
		      flags & 4 ? 'X' : '-', flags & 8 ? 'A' : '-', (unsigned)(flags >> 4 & 0xffff),
		      types[flags >> 20 & 15]);
}

static struct error *branches_write(struct script *script, const struct sample *sample,
				    uint64_t fields, struct output *output)
{
	uint64_t forms = fields & (FIELD(BRSTACK) | FIELD(BRSTACKSYM) | FIELD(BRSTACKOFF));
	uint64_t form = forms & (0 - forms); /* the first, if several were asked for */

	for (size_t i = 0; form && i < sample->branch_count; i++) {
		output_repeat(output, ' ', form != FIELD(BRSTACKSYM) || i == 0);
		TRY(branch_end_write(script, sample->branches[i].from, fields, form, output));
		output_char(output, '/');
		TRY(branch_end_write(script, sample->branches[i].to, fields, form, output));
		branch_flags_write(sample->branches[i].flags, output);
	}
	return NULL;
}

struct error *details_write_after(struct script *script, const struct item *item, uint64_t fields,
				  struct output *output)
{
	const struct sample *sample = item->sample;

	if (fields & FIELD(IREGS))
		registers_write(script->session->recording->arch, &sample->interrupt_registers,
				output);
	if (fields & FIELD(UREGS))
		registers_write(script->session->recording->arch, &sample->user_registers, output);
	TRY(branches_write(script, sample, fields, output));
	if (fields & FIELD(PHYS_ADDR))
		output_hex(output, sample->physical_address, 16);
	if (fields & FIELD(DATA_PAGE_SIZE)) {
		output_char(output, ' ');
		memory_write_page_size(sample->data_page_size, output);
	}
	if (fields & FIELD(CODE_PAGE_SIZE)) {
		output_char(output, ' ');
		memory_write_page_size(sample->code_page_size, output);
	}
	return NULL;
}
