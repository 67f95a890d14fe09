#include "probe/returns.h"

#include <inttypes.h>

#include "base/id_map.h"
#include "base/text.h"
#include "symbols/plt.h"
#include "unwind/instruction.h"
#include "unwind/rule.h"

enum { MAX_PARTS = 64 };

/* A function, its cold part, or a function that it ends by jumping to. */
struct part {
	uint64_t start, size;
};

struct scan {
	struct binary *binary;
	struct elf *elf;
	struct cfi_table frames;
	uint64_t entry;
	bool follows_tail_calls;
	struct part parts[MAX_PARTS];
	size_t part_count;
	struct id_map starts; /* of the instructions */
	VECTOR(uint64_t) targets; /* of the jumps */
	struct returns *returns;
};

static void scan_free(struct scan *scan)
{
	cfi_table_close(&scan->frames);
	id_map_free(&scan->starts);
	vector_free(&scan->targets);
}

static struct cfi_section frames_section(struct elf *elf, const char *name)
{
	struct elf_section *section = elf_section(elf, name);

	return (struct cfi_section){ section_whole(elf_reader(section)),
				     section ? section->address : 0, !elf->is_64 };
}

static struct error *scan_open(struct scan *scan)
{
	struct elf *elf = scan->elf = binary_elf(scan->binary);

	if (elf->machine != EM_X86_64 && elf->machine != EM_386 && elf->machine != EM_AARCH64)
		return error_new(ERROR_UNSUPPORTED, "its code is for another kind of processor");
	return cfi_table_open_eh_frame(&scan->frames, frames_section(elf, ".eh_frame"),
				       frames_section(elf, ".eh_frame_hdr"));
}

/* Of size 0 if nothing gives the bounds. */
static struct part part_at(struct scan *scan, uint64_t address)
{
	struct symbol symbol = binary_symbol(scan->binary, address);
	struct cfi_entry entry;

	if (symbol.name && symbol.size)
		return (struct part){ symbol.start, symbol.size };
	if (cfi_table_find(&scan->frames, address, &entry))
		return (struct part){ entry.start, entry.size };
	return (struct part){ 0 };
}

static struct error *part_add(struct scan *scan, uint64_t address)
{
	for (size_t i = 0; i < scan->part_count; i++) {
		if (address - scan->parts[i].start < scan->parts[i].size)
			return NULL;
	}
	struct part part = part_at(scan, address);

	if (!part.size)
		return error_new(ERROR_UNSUPPORTED,
				 "no symbol gives the bounds of the code at 0x%" PRIx64, address);
	if (scan->part_count == MAX_PARTS)
		return error_new(ERROR_UNSUPPORTED, "it jumps to over %d other functions",
				 MAX_PARTS);
	scan->parts[scan->part_count++] = part;
	return NULL;
}

/* The cursor fails at bytes that the decoder does not know, since their length is unknown too. */
static struct instruction instruction_take(const struct elf *elf, struct cursor *code)
{
	const uint8_t *start = code->at;

	if (elf->machine == EM_AARCH64)
		return arm64_decode(code);
	struct instruction instruction = elf->is_64 ? x86_64_decode(code) : i386_decode(code);
	size_t size = (size_t)(code->at - start);
	bool is_trap = (size == 1 && (*start == 0xcc || *start == 0xf4)) || /* int3, hlt */
		       (size == 2 && start[0] == 0x0f && start[1] == 0x0b); /* ud2 */

	if (instruction.effect == EFFECT_STOP && !is_trap)
		cursor_fail(code);
	return instruction;
}

/* A jump cannot be a tail call while the function still has a frame on the stack. */
static bool has_frame(struct scan *scan, uint64_t address)
{
	int32_t bare = scan->elf->machine == EM_AARCH64 ? 0 : scan->elf->is_64 ? 8 : 4;
	struct unwind_rule rule;
	struct go_frame go;

	if (binary_go_frame(scan->binary, address, &go))
		return go.size > 0;
	return rule_from_table(unwind_arch_of_elf(scan->elf->machine), &scan->frames, address,
			       &rule) &&
	       (rule.kind == RULE_FROM_FP ||
		(rule.kind == RULE_FROM_SP && rule.cfa_offset != bare));
}

/* Whether an indirect jump is that of a switch: it indexes a table, or follows an addition. */
static bool is_table_jump(struct elf *elf, const uint8_t *previous, const uint8_t *jump)
{
	enum { NOTRACK = 0x3e, ADD = 0x01, LEA = 0x8d, WITH_SIB = 0x24, THROUGH_REGISTER = 0xe0 };
	bool is_go = elf_section(elf, ".go.buildinfo");

	if (elf->machine == EM_AARCH64) /* add, or Go's ldr with a scaled index */
		return previous[3] == 0x8b ||
		       (is_go && previous[3] == 0xf8 && (previous[1] & 0xfc) == 0x78);
	uint8_t before = previous[elf->is_64 && *previous >> 4 == 4];

	jump += *jump >> 4 == 4;
	if (jump[1] == WITH_SIB)
		return is_go ? before == LEA : (jump[2] & 7) == 5; /* with no base register */
	return *jump == NOTRACK || (before == ADD && jump[1] >= THROUGH_REGISTER);
}

static struct error *tail_call_refuse(const char *callee)
{
	return error_hint(error_new(ERROR_UNSUPPORTED, "it can end by jumping to %s", callee),
			  TAIL_CALL_HINT);
}

static struct error *import_add(struct scan *scan, const char *name)
{
	uint32_t id;

	if (!scan->follows_tail_calls)
		return tail_call_refuse(name);
	return interner_add(&scan->returns->imports, name, strcspn(name, "@"), &id);
}

/* Code that is built with -fno-plt jumps by the GOT itself. */
static struct error *indirect_jump_follow(struct scan *scan, uint64_t address)
{
	const char *name = plt_target_of_jump(scan->elf, address);

	return name ? import_add(scan, name) : tail_call_refuse("a function that a pointer gives");
}

/* A compiler sends a path that cannot be taken to the end of the function, where nothing is. */
static bool is_unreachable(struct scan *scan, uint64_t from, uint64_t to)
{
	for (size_t i = 0; i < scan->part_count; i++) {
		if (to == scan->parts[i].start + scan->parts[i].size)
			return !part_at(scan, to).size ||
			       (has_frame(scan, from) && !has_frame(scan, to));
	}
	return false;
}

static struct error *jump_follow(struct scan *scan, const struct part *part, uint64_t from,
				 uint64_t to)
{
	scan->returns->loops_to_entry |= to == scan->entry;
	if (to - part->start < part->size || to - scan->parts[0].start < scan->parts[0].size)
		return vector_push(&scan->targets, to);
	if (is_unreachable(scan, from, to))
		return NULL;
	struct symbol symbol = binary_symbol(scan->binary, to);
	const char *name = symbol.name ?: "another function";
	/* Without symbols, a cold part is told by its frame. */
	bool is_own = strstr(name, ".cold") || has_frame(scan, from) || has_frame(scan, to);

	if (text_ends_with(name, "@plt"))
		return import_add(scan, name);
	if (!is_own && !scan->follows_tail_calls)
		return tail_call_refuse(name);
	TRY(vector_push(&scan->targets, to));
	return part_add(scan, to);
}

static struct error *part_scan(struct scan *scan, const struct part *part)
{
	struct cursor code = elf_loaded_at(scan->elf, part->start, part->size);
	const uint8_t *first = code.at, *previous = code.at;

	while (cursor_left(&code)) {
		const uint8_t *bytes = code.at;
		uint64_t address = part->start + (uint64_t)(bytes - first);
		struct instruction instruction = instruction_take(scan->elf, &code);
		uint64_t next = part->start + (uint64_t)(code.at - first);

		if (code.failed)
			return error_new(ERROR_UNSUPPORTED,
					 "the instruction at 0x%" PRIx64 " is not known", address);
		TRY(id_map_set(&scan->starts, address, 0));
		if (instruction.effect == EFFECT_RETURN)
			TRY(vector_push(&scan->returns->addresses, address));
		if (instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_BRANCH)
			TRY(jump_follow(scan, part, address, next + (uint64_t)instruction.amount));
		if (instruction.effect == EFFECT_JUMP_INDIRECT && !has_frame(scan, address) &&
		    !is_table_jump(scan->elf, previous, bytes))
			TRY(indirect_jump_follow(scan, address));
		previous = bytes;
	}
	return NULL;
}

static struct error *scan_run(struct scan *scan)
{
	struct returns *returns = scan->returns;

	TRY(scan_open(scan));
	TRY(part_add(scan, scan->entry));
	if (scan->parts[0].start != scan->entry)
		return error_new(ERROR_USAGE, "no function starts there");
	for (size_t i = 0; i < scan->part_count; i++)
		TRY(part_scan(scan, &scan->parts[i]));
	/* Data among the code would put the decoder out of step, and a probe into an instruction.
	 */
	vector_each(target, &scan->targets) {
		/* glibc jumps over a lock prefix while a process has one thread. */
		struct cursor before = elf_loaded_at(scan->elf, *target - 1, 1);

		if (id_map_get(&scan->starts, *target) == NO_ID && cursor_u8(&before) != 0xf0)
			return error_new(ERROR_UNSUPPORTED,
					 "a jump leads into an instruction, at 0x%" PRIx64,
					 *target);
	}
	if (!returns->addresses.count && !returns->imports.entries.count)
		return error_new(ERROR_USAGE, "it never returns");
	if (returns->addresses.count > MAX_RETURNS)
		return error_new(ERROR_UNSUPPORTED, "it has over %d returns", MAX_RETURNS);
	return NULL;
}

struct error *returns_find(struct binary *binary, uint64_t entry, bool follows_tail_calls,
			   struct returns *returns)
{
	CLEANUP(scan_free)
	struct scan scan = { binary, .entry = entry, .follows_tail_calls = follows_tail_calls,
			     .returns = returns };

	return scan_run(&scan);
}

void returns_free(struct returns *returns)
{
	vector_free(&returns->addresses);
	interner_free(&returns->imports);
}

struct error *instruction_check(struct binary *binary, uint64_t address)
{
	CLEANUP(scan_free) struct scan scan = { binary };

	TRY(scan_open(&scan));
	struct part part = part_at(&scan, address);
	struct cursor code = elf_loaded_at(scan.elf, part.start, part.size);
	const uint8_t *first = code.at;

	while (cursor_left(&code) && (uint64_t)(code.at - first) < address - part.start)
		instruction_take(scan.elf, &code);
	if (part.size && !code.failed && (uint64_t)(code.at - first) == address - part.start)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "no instruction is known to begin there"),
			  "'objdump -dF' shows a function's instructions and their offsets");
}
