#include "probe/imports.h"

#include <dlfcn.h>
#include <link.h>

#include "base/text.h"
#include "probe/binaries.h"
#include "symbols/elf_symbols.h"
#include "symbols/uprobe_offset.h"

struct follower {
	struct interner *imports;
	struct arena *arena;
	struct foreign_returns *returns;
};

/*
 * An indirect function's resolver chooses by the CPU, so it has chosen the same for tacho. That is
 * known only for the libraries that tacho has loaded anyway. Gives 0 for another.
 */
static uint64_t implementation_of(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	const void *chosen = library ? dlsym(library, name) : NULL;
	struct link_map *own, *holder;
	uint64_t address = 0;
	Dl_info found;

	if (chosen && dlinfo(library, RTLD_DI_LINKMAP, (void *)&own) == 0 &&
	    dladdr1(chosen, &found, (void **)&holder, RTLD_DL_LINKMAP) && holder == own)
		address = (uintptr_t)chosen - own->l_addr;
	if (library)
		dlclose(library);
	return address;
}

/* Functions can share a return, and the kernel refuses a site twice. */
static struct error *return_add(struct follower *follower, const char *path, uint64_t offset)
{
	vector_each(known, &follower->returns->list) {
		if (known->offset == offset && text_equal(known->path, path))
			return NULL;
	}
	if (follower->returns->list.count == MAX_RETURNS)
		return error_new(ERROR_UNSUPPORTED, "that makes over %d returns", MAX_RETURNS);
	TRY_ALLOCATE(path = arena_text(follower->arena, path));
	return vector_push(&follower->returns->list, (struct foreign_return){ path, offset });
}

static struct error *definition_follow(struct follower *follower, const char *path,
				       const char *name, const struct elf_symbol *symbol)
{
	uint64_t offset, entry = symbol->type == STT_GNU_IFUNC ? implementation_of(path, name) :
								 symbol->address;
	CLEANUP(returns_free) struct returns returns = { 0 };
	AUTO(binary_close) struct binary *binary = NULL;
	uint32_t id;

	if (!entry)
		return error_new(ERROR_UNSUPPORTED, "that is an indirect function of '%s'", path);
	TRY(probe_open_binary(path, &binary));
	TRY(returns_find(binary, entry, true, &returns));
	vector_each(address, &returns.addresses) {
		if (elf_offset_of(binary_elf(binary), *address, &offset))
			TRY(return_add(follower, path, offset));
	}
	for (uint32_t i = 0; i < returns.imports.entries.count; i++)
		TRY(interner_add_text(follower->imports, interner_get(&returns.imports, i), &id));
	return NULL;
}

static struct error *import_follow(struct follower *follower, const struct interner *paths,
				   const char *name)
{
	bool is_defined = false;

	for (uint32_t i = 0; i < paths->entries.count; i++) {
		AUTO(elf_close) struct elf *elf = elf_open(interner_get(paths, i));
		struct symbol_table exports =
			symbol_table_of(elf, elf ? elf_section_of_type(elf, SHT_DYNSYM) : NULL);

		for (uint32_t j = 0; j < exports.count; j++) {
			struct elf_symbol symbol = symbol_table_get(&exports, j);

			if (symbol.section == SHN_UNDEF ||
			    !text_equal(symbol_table_name(&exports, &symbol) ?: "", name))
				continue;
			is_defined = true;
			TRY(definition_follow(follower, interner_get(paths, i), name, &symbol));
		}
	}
	return is_defined ? NULL :
			    error_new(ERROR_UNSUPPORTED, "none of the target's binaries has that");
}

struct error *imports_follow(const struct probe_scope *scope, const char *path,
			     struct interner *imports, struct arena *arena,
			     struct foreign_returns *returns)
{
	struct follower follower = { imports, arena, returns };
	CLEANUP(interner_free) struct interner paths = { 0 };

	if (!imports->entries.count)
		return NULL;
	TRY(binaries_of_target(scope, &paths));
	/* A running process shows what it has loaded. Otherwise the binary may be one to come. */
	if (interner_find(&paths, path, strlen(path)) == NO_ID)
		TRY(binaries_of_target(&(struct probe_scope){ path }, &paths));
	for (uint32_t i = 0; i < imports->entries.count; i++) {
		const char *name = interner_get(imports, i);
		struct error *error = import_follow(&follower, &paths, name);

		if (error)
			return error_hint(error_prefix(error, "it can end by jumping to %s", name),
					  TAIL_CALL_HINT);
	}
	return NULL;
}
