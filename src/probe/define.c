#include "probe/define.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/text.h"
#include "probe/binaries.h"
#include "probe/btf.h"
#include "probe/fetches.h"
#include "probe/imports.h"
#include "symbols/uprobe_offset.h"

/* The kernel splits a definition at white space, which for it includes the byte 0xa0. */
#define NOT_IN_PATHS " \t\r\n\v\f\xa0#(%"

struct locator {
	struct located_probe *probe;
	struct fetch_site site;
	const struct probe_scope *scope;
	struct binary *binary;
	const char *kernel_path; /* by which the kernel finds the binary */
	struct parameters parameters;
	struct returns returns;
	struct foreign_returns foreign;
	struct address_list lines;
};

static void locator_free(struct locator *locator)
{
	binary_close(locator->binary);
	vector_free(&locator->parameters.list);
	returns_free(&locator->returns);
	vector_free(&locator->foreign.list);
	vector_free(&locator->lines.addresses);
}

static bool names_parameters(const struct probe_spec *spec)
{
	return probe_has_fetch(spec, FETCH_PARAMETER) || probe_has_fetch(spec, FETCH_PARAMETERS);
}

/* `line` holds the place. */
static struct error *site_add(struct locator *locator, struct output *line)
{
	struct located_probe *probe = locator->probe;

	TRY(fetches_write(&locator->site, line));
	const char *site = arena_text(&probe->arena, output_string(line));
	TRY_ALLOCATE(site && !line->failure);
	return vector_push(&probe->definition.sites, site);
}

static struct error *offset_add(struct locator *locator, uint64_t offset, uint64_t semaphore)
{
	AUTO_OUTPUT struct output line = { 0 };

	output_format(&line, "%s:0x%" PRIx64, locator->kernel_path, offset);
	if (semaphore)
		output_format(&line, "(0x%" PRIx64 ")", semaphore);
	return site_add(locator, &line);
}

static struct error *address_add(struct locator *locator, uint64_t address)
{
	uint64_t offset;

	if (!elf_offset_of(binary_elf(locator->binary), address, &offset))
		return error_new(ERROR_DAMAGED, "'%s' has no code at 0x%" PRIx64,
				 locator->probe->path, address);
	return offset_add(locator, offset, 0);
}

static struct error *kernel_locate(struct locator *locator, const struct probe_spec *spec)
{
	AUTO_OUTPUT struct output line = { 0 };

	if (spec->kind == PLACE_LINE)
		return error_hint(
			error_new(ERROR_UNSUPPORTED, "FILE:LINE is not supported in the kernel"),
			"use FUNCTION+OFFSET");
	if (strpbrk(spec->name, " \t\r\n\v\f#"))
		return error_new(ERROR_USAGE, "the kernel has no function called '%s'", spec->name);
	locator->site.is_entry = spec->kind == PLACE_ADDRESS || !spec->number;
	locator->probe->definition.is_kretprobe = spec->on_return;
	if (names_parameters(spec))
		TRY(btf_parameters(spec->name, &locator->probe->arena, &locator->parameters));
	if (spec->kind == PLACE_FUNCTION)
		output_format(&line, "%s+%" PRIu64, spec->name, spec->number);
	else
		output_format(&line, "0x%" PRIx64, spec->number);
	return site_add(locator, &line);
}

static struct error *returns_locate(struct locator *locator, const struct probe_spec *spec,
				    uint64_t entry)
{
	bool is_call = probe_has_fetch(spec, FETCH_CALL);
	struct error *error = returns_find(locator->binary, entry, is_call, &locator->returns);

	/* Two probes on one instruction fire in no known order. */
	if (!error && is_call && locator->returns.addresses.count &&
	    locator->returns.addresses.items[0] == entry)
		error = error_new(ERROR_USAGE, "it returns at its first instruction");
	if (!error && spec->on_return)
		error = imports_follow(locator->scope, locator->probe->path,
				       &locator->returns.imports, &locator->probe->arena,
				       &locator->foreign);
	locator->site.loops_to_entry = locator->returns.loops_to_entry;
	return error ? error_prefix(error, "cannot probe the return of '%s'", spec->name) : NULL;
}

static struct error *foreign_return_add(struct locator *locator, const struct foreign_return *exit)
{
	AUTO_OUTPUT struct output line = { 0 };
	bool is_own = text_equal(exit->path, locator->probe->path);
	uint64_t offset;

	/* A library calls its own exports through the PLT too. */
	vector_each(address, &locator->returns.addresses) {
		if (is_own && elf_offset_of(binary_elf(locator->binary), *address, &offset) &&
		    offset == exit->offset)
			return NULL;
	}
	if (!is_own && strpbrk(exit->path, NOT_IN_PATHS))
		return error_hint(
			error_new(ERROR_UNSUPPORTED,
				  "'%s' can end in '%s', whose path the kernel cannot take",
				  locator->site.spec->name, exit->path),
			TAIL_CALL_HINT);
	output_format(&line, "%s:0x%" PRIx64, is_own ? locator->kernel_path : exit->path,
		      exit->offset);
	return site_add(locator, &line);
}

static struct error *parameters_find(struct locator *locator, struct symbol symbol)
{
	struct dwarf *dwarf = binary_dwarf(locator->binary);
	bool found = false;

	/* A compiler's clone, such as f.isra.0, has other parameters than its source. */
	if (dwarf && symbol.name && !strchr(symbol.name, '.'))
		TRY(dwarf_parameters(dwarf, symbol.start, &locator->parameters, &found));
	if (found)
		return NULL;
	return error_hint(error_new(ERROR_UNSUPPORTED,
				    "the parameters of '%s' are not known by name",
				    locator->site.spec->name),
			  "that needs a C or C++ function built with -g, whose parameters the "
			  "compiler has left alone; otherwise use $arg1 and so on");
}

static struct error *function_locate(struct locator *locator, const struct probe_spec *spec)
{
	const char *path = locator->probe->path;
	uint64_t start = 0, address;
	struct go_frame go;

	if (spec->kind == PLACE_FUNCTION)
		TRY(probe_find_in(locator->binary, path, spec->name, &start));
	if (!elf_address_of(binary_elf(locator->binary), start + spec->number, &address))
		return error_new(ERROR_USAGE, "'%s' has no code at that offset", path);
	if (spec->number)
		TRY(instruction_check(locator->binary, address));
	struct symbol symbol = binary_symbol(locator->binary, address);

	locator->site.is_entry = !spec->number || (symbol.name && symbol.start == address);
	locator->site.is_go = binary_go_frame(locator->binary, address, &go);
	if (names_parameters(spec) && locator->site.is_entry)
		TRY(parameters_find(locator, symbol));
	if (spec->on_return || probe_has_fetch(spec, FETCH_CALL))
		TRY(returns_locate(locator, spec, address));
	if (!spec->on_return)
		return address_add(locator, address);
	vector_each(exit, &locator->returns.addresses)
		TRY(address_add(locator, *exit));
	vector_each(exit, &locator->foreign.list)
		TRY(foreign_return_add(locator, exit));
	return NULL;
}

static struct error *line_locate(struct locator *locator, const struct probe_spec *spec)
{
	struct dwarf *dwarf = binary_dwarf(locator->binary);

	if (dwarf && spec->number <= UINT32_MAX)
		TRY(dwarf_line_addresses(dwarf, text_after(spec->name, "./") ?: spec->name,
					 (uint32_t)spec->number, &locator->lines));
	if (!locator->lines.addresses.count)
		return error_hint(error_new(ERROR_USAGE, "'%s' has no code for %s:%" PRIu64,
					    locator->probe->path, spec->name, spec->number),
				  "choose a line with a statement, in a source file built with -g");
	vector_each(address, &locator->lines.addresses)
		TRY(address_add(locator, *address));
	return NULL;
}

static bool sdt_next_named(struct elf *elf, struct cursor *notes, const struct probe_spec *spec,
			   struct sdt_note *note)
{
	while (sdt_next(elf, notes, note)) {
		if (text_equal(note->provider, spec->provider) &&
		    text_equal(note->name, spec->name))
			return true;
	}
	return false;
}

/* Without fetches, a USDT probe has those of its arguments that can be had at all its sites. */
static struct error *sdt_fetches_settle(struct locator *locator, struct probe_spec *spec)
{
	struct elf *elf = binary_elf(locator->binary);
	struct sdt_argument argument;
	struct sdt_note note;
	bool takes_all = !spec->fetch_count;

	for (uint32_t number = 1; takes_all && number <= PROBE_MAX_FETCHES; number++) {
		struct fetch fetch = { .source = FETCH_ARGUMENT, .number = number };
		bool is_whole = true;

		for (struct cursor notes = sdt_notes(elf);
		     sdt_next_named(elf, &notes, spec, &note);)
			is_whole &= sdt_argument(&note, number, &argument) && *argument.value;
		TRY_ALLOCATE(fetch.name = arena_format(&locator->probe->arena, "arg%u", number));
		if (is_whole)
			spec->fetches[spec->fetch_count++] = fetch;
	}
	/* An event's field has one type, though a constant at one site may be narrower. */
	for (struct fetch *fetch = spec->fetches; fetch < spec->fetches + spec->fetch_count;
	     fetch++) {
		long widest = 0;

		if (fetch->source != FETCH_ARGUMENT || fetch->type || fetch->load_count)
			continue;
		for (struct cursor notes = sdt_notes(elf);
		     sdt_next_named(elf, &notes, spec, &note);) {
			sdt_argument(&note, fetch->number, &argument);
			if (strtol(argument.type + 1, NULL, 10) <= widest)
				continue;
			widest = strtol(argument.type + 1, NULL, 10);
			TRY_ALLOCATE(fetch->type =
					     arena_text(&locator->probe->arena, argument.type));
		}
	}
	return NULL;
}

static struct error *sdt_locate(struct locator *locator, const struct probe_spec *typed)
{
	struct elf *elf = binary_elf(locator->binary);
	struct probe_spec *spec = arena_copy(&locator->probe->arena, typed, sizeof(*spec));
	struct sdt_note *note = arena_new(&locator->probe->arena, struct sdt_note);

	TRY_ALLOCATE(spec && note);
	TRY(sdt_fetches_settle(locator, spec));
	locator->site.spec = spec;
	locator->site.sdt = note;
	for (struct cursor notes = sdt_notes(elf); sdt_next_named(elf, &notes, spec, note);)
		TRY(offset_add(locator, note->offset, note->semaphore));
	if (locator->probe->definition.sites.count)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "'%s' has no USDT probe sdt_%s:%s",
				    locator->probe->path, spec->provider, spec->name),
			  "'tacho list sdt %s' shows those that it has", locator->probe->path);
}

static struct error *sdt_binary_find(const struct probe_spec *spec, const struct probe_scope *scope,
				     struct located_probe *probe)
{
	CLEANUP(interner_free) struct interner paths = { 0 };
	struct sdt_note note;

	TRY(binaries_of_target(scope, &paths));
	for (uint32_t i = 0; i < paths.entries.count; i++) {
		AUTO(elf_close) struct elf *elf = elf_open(interner_get(&paths, i));
		struct cursor notes = sdt_notes(elf);

		if (!sdt_next_named(elf, &notes, spec, &note))
			continue;
		TRY_ALLOCATE(probe->path = arena_text(&probe->arena, interner_get(&paths, i)));
		return NULL;
	}
	return error_hint(error_new(ERROR_USAGE, "none of the target's binaries has sdt_%s:%s",
				    spec->provider, spec->name),
			  "'tacho list sdt FILE' lists a file's; for one that is run or loaded "
			  "later, use uprobe:FILE:sdt_PROVIDER:NAME");
}

static struct error *binary_take(struct locator *locator)
{
	struct located_probe *probe = locator->probe;

	TRY(probe_open_binary(probe->path, &locator->binary));
	locator->site.is_32_bit = !binary_elf(locator->binary)->is_64;
	locator->kernel_path = probe->path;
	if (!strpbrk(probe->path, NOT_IN_PATHS))
		return NULL;
	if ((probe->fd = open(probe->path, O_PATH | O_CLOEXEC)) < 0)
		return error_system(errno, "cannot probe '%s'", probe->path);
	TRY_ALLOCATE(locator->kernel_path =
			     arena_format(&probe->arena, "/proc/self/fd/%d", probe->fd));
	return NULL;
}

struct error *probe_locate(const struct probe_spec *spec, const struct probe_scope *scope,
			   struct located_probe *probe)
{
	CLEANUP(locator_free) struct locator locator = { probe, { spec }, scope };

	*probe = (struct located_probe){ .definition.in_kernel = spec->in_kernel, .fd = -1 };
	locator.site.parameters = &locator.parameters;
	if (names_parameters(spec) && (spec->kind == PLACE_LINE || spec->kind == PLACE_SDT ||
				       (spec->kind == PLACE_FUNCTION && spec->number)))
		return error_hint(error_new(ERROR_UNSUPPORTED,
					    "values are found by name only at a function's entry"),
				  "fetch a register, or a USDT probe's $arg1 and so on");
	if (spec->in_kernel)
		return kernel_locate(&locator, spec);
	TRY(spec->binary ? binary_find(scope, spec->binary, &probe->arena, &probe->path) :
			   sdt_binary_find(spec, scope, probe));
	TRY(binary_take(&locator));
	return spec->kind == PLACE_SDT	? sdt_locate(&locator, spec) :
	       spec->kind == PLACE_LINE ? line_locate(&locator, spec) :
					  function_locate(&locator, spec);
}

void located_probe_free(struct located_probe *probe)
{
	cleanup_close(&probe->fd);
	vector_free(&probe->definition.sites);
	arena_free(&probe->arena);
}

struct error *probe_add_transient(const struct probe_spec *spec, const struct probe_scope *scope,
				  struct transient_event *event)
{
	AUTO_LOCATED_PROBE struct located_probe probe = { .fd = -1 };

	TRY(probe_locate(spec, scope, &probe));
	return transient_event_add(&probe.definition, event);
}
