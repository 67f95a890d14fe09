/* Finds the unwind rule for a location, from the best source that its object has. */
#include "base/text.h"
#include "session/dso.h"
#include "unwind/code_rule.h"

enum {
	/* Start-up code with no unwind entry, such as the loader's, is shorter than this. */
	ENTRY_CODE_SIZE = 128,
	/* How much code is read on each side of an address that no symbol covers. */
	FILE_CODE_AROUND = 256 * 1024,
	LARGEST_FUNCTION = 256 * 1024,
	PLANTED_CODE_SIZE = 32,
	JIT_CODE_SIZE = 16384,
	/* How far back a JIT's loop may jump, and still be followed. */
	JIT_CODE_BEFORE = 4096,
	SMALLEST_PAGE = 4096,
};

static struct cfi_section section_of(const struct dso_tables *tables, struct object_section section)
{
	return (struct cfi_section){ section.bytes, section.address, tables->arch->word_size == 4 };
}

static bool eh_frame_load(void *object, struct bytes part)
{
	return object_load_eh_frame(object, part);
}

/* A table that cannot be indexed is left empty, and so costs only this dso's rules. */
static void tables_read(struct dso_state *dso)
{
	struct dso_tables *tables = &dso->tables;

	tables->data = object_unwind_data(dso->dso.object);
	if (tables->data.gap == NAME_FOUND)
		tables->arch = unwind_arch_of_elf(tables->data.machine);
	if (!tables->arch)
		return;

	struct cfi_section frames = section_of(tables, tables->data.eh_frame);

	frames.load = eh_frame_load;
	frames.source = dso->dso.object;
	if (error_discard(cfi_table_open_eh_frame(&tables->eh_frame, frames,
						  section_of(tables, tables->data.eh_frame_hdr))))
		cfi_table_close(&tables->eh_frame);
}

static void read_once(struct dso_state *dso, bool *is_read, void (*read)(struct dso_state *dso))
{
	if (LIKELY(__atomic_load_n(is_read, __ATOMIC_ACQUIRE)))
		return;
	pthread_mutex_lock(&dso->lock);
	if (!*is_read) {
		read(dso);
		__atomic_store_n(is_read, true, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&dso->lock);
}

static const struct dso_tables *tables_open(struct dso_state *dso)
{
	read_once(dso, &dso->tables.opened, tables_read);
	return &dso->tables;
}

/* Avoids the object's lock if it can: another thread may hold that while it reads DWARF. */
static bool address_of(const struct dso_state *dso, uint64_t offset, uint64_t *address)
{
	const struct object_unwind_data *data = &dso->tables.data;

	*address = offset - data->code_offset + data->code_address;
	return offset - data->code_offset < data->code_size ||
	       object_address_of(dso->dso.object, offset, address);
}

static void debug_frame_read(struct dso_state *dso)
{
	struct dso_tables *tables = &dso->tables;

	if (error_discard(cfi_table_open_debug_frame(
		    &tables->debug_frame, section_of(tables, object_debug_frame(dso->dso.object)))))
		cfi_table_close(&tables->debug_frame);
}

static const struct cfi_table *debug_frame_open(struct dso_state *dso)
{
	read_once(dso, &dso->tables.debug_frame_opened, debug_frame_read);
	return &dso->tables.debug_frame;
}

/* A JIT's map may come only when the process ends, so this scans the code around the address. */
static void jit_scan_epilogue(const struct dso_state *dso, const struct location *location,
			      struct unwind_rule *rule)
{
	uint64_t page = location->offset / SMALLEST_PAGE * SMALLEST_PAGE;
	uint8_t copy[JIT_CODE_SIZE];

	for (uint64_t start = page - JIT_CODE_BEFORE; start <= page; start += SMALLEST_PAGE) {
		struct bytes code = { copy, object_copy_jit_code(dso->dso.object, start, copy,
								 sizeof(copy)) };

		if (code.size > location->offset - start) {
			*rule = rule_from_code(&(struct code_site){
				dso->unwinds_for, code, location->offset - start,
				location->is_return, CODE_JIT });
			return;
		}
	}
}

/* JITs keep the frame pointer when they are asked to, but for CPython's one-call trampolines. */
static struct unwind_rule rule_for_jit(const struct dso_state *dso, const struct location *location)
{
	struct symbol symbol = object_symbol(dso->dso.object, location_instruction(location), 0);
	struct unwind_rule rule = rule_frame_pointer;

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
		*rule = rule_frame_pointer;
		rule->kind = RULE_STACK_SWITCH;
	} else {
		*rule = rule_from_frame_size(dso->unwinds_for, frame.size);
	}
	return true;
}

static struct code_site site_around(const struct dso_state *dso, const struct location *location)
{
	const struct object_unwind_data *data = &dso->tables.data;
	struct code_site site = { dso->tables.arch, .is_return = location->is_return };

	if (location_instruction(location) - data->code_offset < data->code_size) {
		site.at = MIN(location->offset - data->code_offset, FILE_CODE_AROUND);
		site.code = object_code(dso->dso.object, location->offset - site.at,
					site.at + FILE_CODE_AROUND);
	}
	return site;
}

/* The location's function or, if no symbol gives its bounds, the code around the location. */
static struct code_site site_of(const struct dso_state *dso, const struct location *location)
{
	struct object *object = dso->dso.object;
	struct symbol symbol = object_bare_symbol(object, location_instruction(location));

	if (!symbol.name)
		return site_around(dso, location);
	return (struct code_site){
		dso->tables.arch,
		object_code(object, symbol.start, MIN(symbol.size, LARGEST_FUNCTION)),
		location->offset - symbol.start, location->is_return, CODE_FUNCTION
	};
}

static bool rule_for_plt(const struct dso_state *dso, const struct location *location,
			 struct unwind_rule *rule)
{
	struct code_site site = { dso->tables.arch, .at = MIN(location->offset, PLT_CODE_AROUND) };

	site.code =
		object_code(dso->dso.object, location->offset - site.at, site.at + PLT_CODE_AROUND);
	return !location->is_return && rule_from_lazy_plt(&site, rule);
}

static bool rule_for_signal_return(const struct dso_state *dso, const struct location *location,
				   struct unwind_rule *rule)
{
	const struct unwind_arch *arch = dso->tables.arch;

	return rule_from_signal_code(
		arch, object_code(dso->dso.object, location->offset, SIGNAL_RETURN_SIZE), rule);
}

static bool is_entry_code(const struct dso_state *dso, uint64_t offset, uint64_t address)
{
	const struct dso_tables *tables = &dso->tables;
	uint64_t depth = address - tables->data.entry;
	struct cfi_entry entry;

	return tables->data.entry != 0 && depth < ENTRY_CODE_SIZE &&
	       !cfi_table_find(&tables->eh_frame, tables->data.entry, &entry) &&
	       depth < code_dead_end(tables->arch,
				     object_code(dso->dso.object, offset - depth, ENTRY_CODE_SIZE));
}

/* Whether the location is taken for a return address, and yet no call comes before it. */
static bool follows_no_call(const struct dso_state *dso, const struct location *location)
{
	uint64_t site = location->offset - CALL_SITE_SIZE;
	uint8_t hint[CALL_SITE_SIZE];

	if (!location->is_return || (object_peek_code(dso->dso.object, site, hint, sizeof(hint)) &&
				     ends_in_call(dso->tables.arch, hint)))
		return false;
	struct bytes before = object_code(dso->dso.object, site, CALL_SITE_SIZE);
	return before.size == CALL_SITE_SIZE && !ends_in_call(dso->tables.arch, before.data);
}

/*
 * Coroutines return into code that has no caller, and so cannot return in turn. Any other code
 * there is a function pointer or a landing pad, which an inexact rule took for a return address.
 */
static bool is_planted(const struct dso_state *dso, const struct location *location,
		       uint64_t address)
{
	const struct dso_tables *tables = &dso->tables;
	struct cfi_entry entry;

	if (!cfi_table_find(&tables->eh_frame, address + 1, &entry))
		return code_calls_and_stops(
			tables->arch,
			object_code(dso->dso.object, location->offset, PLANTED_CODE_SIZE));
	struct bytes code =
		object_code(dso->dso.object, location->offset, MIN(entry.size, LARGEST_FUNCTION));
	return entry.start == address + 1 && !code_has_effect(tables->arch, code, EFFECT_RETURN);
}

static bool is_landing(const struct dso_state *dso, const struct location *location,
		       uint64_t address)
{
	struct code_site site = site_around(dso, location);
	struct cfi_entry function;

	if (!cfi_table_find(&dso->tables.eh_frame, address, &function))
		return false;
	uint64_t depth = address + location->is_return - function.start;
	return depth <= site.at && code_is_landing(&site, site.at - depth, function.size);
}

/* Some kernels give the vDSO's signal trampoline a table entry that skips the interrupted frame. */
static bool rule_for_eh_frame(const struct dso_state *dso, const struct location *location,
			      uint64_t address, struct unwind_rule *rule)
{
	bool in_vdso = object_info(dso->dso.object)->kind == OBJECT_VDSO;

	return (in_vdso && rule_for_signal_return(dso, location, rule)) ||
	       rule_from_table(dso->tables.arch, &dso->tables.eh_frame, address, rule);
}

static struct unwind_rule rule_for_file(struct dso_state *dso, const struct location *location,
					uint64_t address)
{
	uint64_t offset = location_instruction(location);
	struct unwind_rule rule;
	bool in_eh_frame = rule_for_eh_frame(dso, location, address, &rule);

	if (in_eh_frame && rule.may_land && is_landing(dso, location, address))
		return (struct unwind_rule){ .kind = RULE_LANDING };
	if (in_eh_frame && (rule.is_signal_frame || rule.kind == RULE_OUTERMOST ||
			    !follows_no_call(dso, location)))
		return rule;
	/* Go, and GHC with its .debug_frame, make return addresses that follow no call. */
	if (rule_for_signal_return(dso, location, &rule) ||
	    (!in_eh_frame &&
	     (rule_for_go(dso, offset, &rule) ||
	      rule_from_table(dso->tables.arch, debug_frame_open(dso), address, &rule))))
		return rule;
	if (follows_no_call(dso, location))
		return (struct unwind_rule){ .kind = is_planted(dso, location, address) ?
							     RULE_FAKE_RETURN :
							     RULE_NOT_A_RETURN };
	if (is_entry_code(dso, offset, address))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	if (rule_for_plt(dso, location, &rule))
		return rule;
	struct code_site site = site_of(dso, location);
	return rule_from_code(&site);
}

struct unwind_rule dso_rule(struct dso_state *dso, const struct location *location)
{
	const struct unwind_arch *arch = dso->unwinds_for;
	uint64_t address;

	if (dso->dso.is_jit)
		return rule_for_jit(dso, location);
	const struct dso_tables *tables = tables_open(dso);
	if (!tables->arch || (tables->arch != arch && tables->arch != arch->compat) ||
	    !address_of(dso, location_instruction(location), &address))
		return (struct unwind_rule){ .kind = RULE_NO_BINARY };
	struct unwind_rule rule = rule_for_file(dso, location, address);
	rule.is_32_bit = tables->arch->word_size == 4;
	return rule;
}

bool dso_range(struct dso_state *dso, uint64_t offset, uint64_t *start, uint64_t *size)
{
	struct cfi_entry entry;
	uint64_t address;

	if (dso->dso.in_kernel || dso->dso.is_jit)
		return false;
	const struct dso_tables *tables = tables_open(dso);
	bool found = tables->arch && address_of(dso, offset, &address) &&
		     (cfi_table_find(&tables->eh_frame, address, &entry) ||
		      cfi_table_find(debug_frame_open(dso), address, &entry));
	if (found) {
		*start = offset - (address - entry.start);
		*size = entry.size;
	}
	return found;
}
