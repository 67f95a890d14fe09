/* Finds the unwind rule for a location in the best thing that its object has to offer. */
#include "base/text.h"
#include "session/dso.h"

enum {
	/* The loader's entry code has no unwind entry, and is shorter than this. */
	ENTRY_CODE_SIZE = 128,
	/* How far back a JIT's loop may jump, and still be followed. */
	JIT_CODE_BEFORE = 4096,
	SMALLEST_PAGE = 4096,
};

/* All that is known of code with no symbol, or with no bytes to look at. */
static const struct unwind_rule frame_pointer_rule = { .kind = RULE_FRAME_RECORD,
						       .has_frame_record = true,
						       .depth = RULE_NO_DEPTH };

static struct cfi_section section_of(struct object_section section)
{
	return (struct cfi_section){ section.bytes, section.address };
}

static const struct unwind_arch *unwind_arch_of_elf(uint16_t elf_machine)
{
	if (elf_machine == unwind_arch_x86_64.elf_machine)
		return &unwind_arch_x86_64;
	return elf_machine == unwind_arch_arm64.elf_machine ? &unwind_arch_arm64 : NULL;
}

/* A table that cannot be indexed is left empty, and so costs only this dso's rules. */
static struct dso_tables *tables_open(struct dso_state *dso)
{
	struct dso_tables *tables = &dso->tables;

	if (tables->opened)
		return tables;
	tables->opened = true;
	tables->data = object_unwind_data(dso->dso.object);
	if (tables->data.gap == NAME_FOUND)
		tables->arch = unwind_arch_of_elf(tables->data.machine);
	if (tables->arch && error_discard(cfi_table_open_eh_frame(
				    &tables->eh_frame, section_of(tables->data.eh_frame),
				    section_of(tables->data.eh_frame_hdr))))
		cfi_table_close(&tables->eh_frame);
	return tables;
}

/* Mostly without the object's lock, which another thread may hold while it reads debug information.
 */
static bool address_of(const struct dso_state *dso, uint64_t offset, uint64_t *address)
{
	const struct object_unwind_data *data = &dso->tables.data;

	*address = offset - data->code_offset + data->code_address;
	return offset - data->code_offset < data->code_size ||
	       object_address_of(dso->dso.object, offset, address);
}

static const struct cfi_table *debug_frame_open(struct dso_state *dso)
{
	struct dso_tables *tables = &dso->tables;

	if (!tables->debug_frame_opened &&
	    error_discard(cfi_table_open_debug_frame(&tables->debug_frame,
						     object_debug_frame(dso->dso.object).bytes)))
		cfi_table_close(&tables->debug_frame);
	tables->debug_frame_opened = true;
	return &tables->debug_frame;
}

/* Its functions' bounds may not be known until the process ends, so this takes what is around. */
static void jit_scan_epilogue(const struct dso_state *dso, const struct location *location,
			      struct unwind_rule *rule)
{
	uint64_t page = location->offset / SMALLEST_PAGE * SMALLEST_PAGE;
	uint8_t copy[EPILOGUE_SCAN_SIZE];

	for (uint64_t start = page - JIT_CODE_BEFORE; start <= page; start += SMALLEST_PAGE) {
		struct bytes code = { copy, object_copy_jit_code(dso->dso.object, start, copy,
								 sizeof(copy)) };

		if (code.size > location->offset - start) {
			rule_from_epilogue(rule, dso->unwinds_for, code, location->offset - start,
					   location->is_return);
			return;
		}
	}
}

/* JITs keep the frame pointer when they are asked to, but for CPython's one-call trampolines. */
static struct unwind_rule rule_for_jit(const struct dso_state *dso, const struct location *location)
{
	struct symbol symbol = object_symbol(dso->dso.object, location_instruction(location), 0);
	struct unwind_rule rule = frame_pointer_rule;

	if (symbol.name && text_after(symbol.name, "py::")) {
		rule.kind = RULE_THUNK;
		rule.has_frame_record = dso->unwinds_for->link != NO_REGISTER;
	} else if (symbol.name && symbol.start == location->offset) {
		rule = rule_from_frame_size(dso->unwinds_for, 0);
	} else {
		jit_scan_epilogue(dso, location, &rule);
	}
	return rule;
}

static bool rule_for_go(const struct dso_state *dso, uint64_t offset, struct unwind_rule *rule)
{
	struct go_frame frame;

	if (!object_go_frame(dso->dso.object, offset, &frame))
		return false;
	if (frame.is_top) {
		*rule = (struct unwind_rule){ .kind = RULE_OUTERMOST };
	} else if (frame.switches_stack) {
		*rule = frame_pointer_rule;
		rule->kind = RULE_STACK_SWITCH;
	} else {
		*rule = rule_from_frame_size(dso->unwinds_for, frame.size);
	}
	return true;
}

static struct unwind_rule rule_for_bare_code(const struct dso_state *dso,
					     const struct location *location)
{
	struct object *object = dso->dso.object;
	struct symbol symbol = object_symbol(object, location_instruction(location), 0);
	uint64_t depth = location->offset - symbol.start;

	if (!symbol.name)
		return frame_pointer_rule;
	struct bytes code = object_code(object, symbol.start, MIN(symbol.size, EPILOGUE_SCAN_SIZE));
	return rule_from_code(dso->unwinds_for, code, depth, location->is_return);
}

static bool rule_for_signal_return(const struct dso_state *dso, const struct location *location,
				   struct unwind_rule *rule)
{
	const struct unwind_arch *arch = dso->unwinds_for;

	return rule_from_signal_code(
		arch, object_code(dso->dso.object, location->offset, arch->signal_return.size),
		rule);
}

static bool is_entry_code(const struct dso_tables *tables, uint64_t address)
{
	struct cfi_entry entry;

	return tables->data.entry != 0 && address - tables->data.entry < ENTRY_CODE_SIZE &&
	       !cfi_table_find(&tables->eh_frame, tables->data.entry, &entry) &&
	       tables->eh_frame.linker_index.bytes.size != 0;
}

/* A call that never returns may be the last thing before the next function, so look for one. */
static bool is_fake_return(const struct dso_state *dso, const struct location *location,
			   uint64_t address)
{
	struct cfi_entry entry;

	if (!location->is_return || !cfi_table_find(&dso->tables.eh_frame, address + 1, &entry) ||
	    entry.start != address + 1)
		return false;
	struct bytes before =
		object_code(dso->dso.object, location->offset - CALL_SITE_SIZE, CALL_SITE_SIZE);
	return before.size == CALL_SITE_SIZE &&
	       call_before(dso->unwinds_for, before.data).effect == EFFECT_NONE;
}

struct unwind_rule dso_rule(struct dso_state *dso, const struct location *location)
{
	const struct unwind_arch *arch = dso->unwinds_for;
	uint64_t offset = location_instruction(location), address;
	struct unwind_rule rule;

	if (dso->dso.is_jit)
		return rule_for_jit(dso, location);
	const struct dso_tables *tables = tables_open(dso);
	if (!tables->arch || tables->arch != arch || !address_of(dso, offset, &address))
		return (struct unwind_rule){ .kind = RULE_NO_BINARY };
	if (is_fake_return(dso, location, address) && !rule_for_signal_return(dso, location, &rule))
		return (struct unwind_rule){ .kind = RULE_FAKE_RETURN };
	/* Some kernels give the vDSO's trampoline a table entry that skips the interrupted frame.
	 */
	bool in_vdso = object_info(dso->dso.object)->kind == OBJECT_VDSO;
	if ((!in_vdso && rule_from_table(arch, &tables->eh_frame, address, &rule)) ||
	    rule_for_signal_return(dso, location, &rule) ||
	    (in_vdso && rule_from_table(arch, &tables->eh_frame, address, &rule)) ||
	    rule_for_go(dso, offset, &rule) ||
	    rule_from_table(arch, debug_frame_open(dso), address, &rule))
		return rule;
	if (is_entry_code(tables, address))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	return rule_for_bare_code(dso, location);
}

bool dso_range(struct dso_state *dso, uint64_t offset, uint64_t *start, uint64_t *size)
{
	struct cfi_entry entry;
	uint64_t address;

	if (dso->dso.in_kernel || dso->dso.is_jit)
		return false;
	pthread_mutex_lock(&dso->lock);
	const struct dso_tables *tables = tables_open(dso);
	bool found = tables->arch && address_of(dso, offset, &address) &&
		     (cfi_table_find(&tables->eh_frame, address, &entry) ||
		      cfi_table_find(debug_frame_open(dso), address, &entry));
	pthread_mutex_unlock(&dso->lock);
	if (found) {
		*start = offset - (address - entry.start);
		*size = entry.size;
	}
	return found;
}
