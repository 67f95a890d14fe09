#include "probe/binaries.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/safe_path.h"
#include "base/text.h"
#include "kernel/proc.h"
#include "kernel/sysfs.h"
#include "symbols/elf/elf_file.h"
#include "wire/arch.h"

#define HOST_MACHINE (ARCH_HOST == ARCH_X86_64 ? EM_X86_64 : EM_AARCH64)
#define SYSTEM_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib"

/* "libc" and "c" name libc.so.6 and libc-2.28.so, but not libcap.so or libc-client.so. */
static bool is_called(const char *path, const char *name)
{
	const char *base = text_base_name(path);
	const char *rest =
		text_after(base, name) ?: text_after(text_after(base, "lib") ?: "", name);

	return rest && (!*rest || text_after(rest, ".so") ||
			((*rest == '-' || *rest == '.') && isdigit((unsigned char)rest[1])));
}

/* Adds the file, by its real path, if it is an ELF file for this machine. */
static struct error *candidate_add(struct interner *paths, const char *path, bool *found)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO(elf_close) struct elf *elf = real ? elf_open(real) : NULL;
	uint32_t id;

	*found = elf && elf->machine == HOST_MACHINE;
	return *found ? interner_add_text(paths, real, &id) : NULL;
}

/* `folders` has colons between them, and may be NULL. `owner` is the file that $ORIGIN means. */
static struct error *folders_search(struct interner *paths, const char *folders, const char *owner,
				    const char *name, bool *found)
{
	AUTO_FREE char *copy = strdup(folders ?: "");

	TRY_ALLOCATE(copy);
	for (char *rest = folders ? copy : NULL; rest && !*found;) {
		const char *folder = strsep(&rest, ":");
		const char *below =
			text_after(folder, "$ORIGIN") ?: text_after(folder, "${ORIGIN}");
		AUTO_FREE char *path = below ? text_format("%.*s/%s/%s", text_folder_length(owner),
							   owner, below, name) :
					       text_format("%s/%s", *folder ? folder : ".", name);

		TRY_ALLOCATE(path);
		TRY(candidate_add(paths, path, found));
	}
	return NULL;
}

/* Every format of the loader's cache ends with the libraries' paths. NULL adds them all. */
static struct error *cache_search(struct interner *paths, const char *name, bool *found)
{
	AUTO_OUTPUT struct output cache = { 0 };

	if (*found || error_discard(file_read("/etc/ld.so.cache", SIZE_MAX, &cache)))
		return NULL;
	const char *start = output_string(&cache), *end = start + cache.size;

	for (const char *path = start; !(name && *found) && path < end; path += strlen(path) + 1) {
		if (*path == '/' && (!name || is_called(path, name)))
			TRY(candidate_add(paths, path, found));
	}
	return NULL;
}

static struct error *system_search(struct interner *paths, const char *name, bool *found)
{
	TRY(cache_search(paths, name, found));
	return folders_search(paths, SYSTEM_FOLDERS, "", name, found);
}

/* The next string with that tag in the dynamic section, or NULL. */
static const char *dynamic_next(struct elf *elf, struct cursor *entries, uint64_t wanted)
{
	struct elf_section *section = elf_section_of_type(elf, SHT_DYNAMIC);

	while (section && cursor_left(entries)) {
		uint64_t tag = elf_word(elf, entries), value = elf_word(elf, entries);

		if (tag == wanted)
			return section_text(elf_reader(elf_section_at(elf, section->link)), value);
	}
	return NULL;
}

static struct error *needed_add(struct interner *paths, const char *owner)
{
	AUTO(elf_close) struct elf *elf = elf_open(owner);
	const struct cursor all = elf_cursor(elf_section_of_type(elf, SHT_DYNAMIC));
	struct cursor entries = all, for_run_path = all, for_old_path = all;
	const char *run_path = dynamic_next(elf, &for_run_path, DT_RUNPATH);
	const char *old_path = run_path ? NULL : dynamic_next(elf, &for_old_path, DT_RPATH);
	const char *const lists[] = { old_path, getenv("LD_LIBRARY_PATH"), run_path };

	for (const char *name; (name = dynamic_next(elf, &entries, DT_NEEDED));) {
		bool found = false;

		if (strchr(name, '/'))
			TRY(candidate_add(paths, name, &found));
		for (size_t i = 0; i < COUNT_OF(lists); i++)
			TRY(folders_search(paths, lists[i], owner, name, &found));
		TRY(system_search(paths, name, &found));
	}
	return NULL;
}

static struct error *program_add(struct interner *paths, const char *name, bool *found)
{
	return strchr(name, '/') ? candidate_add(paths, name, found) :
				   folders_search(paths, getenv("PATH"), "", name, found);
}

/* The mapped file itself may have been replaced, or be in another mount namespace. */
static struct error *mapping_add(void *paths, const struct mmap_record *mapping)
{
	struct stat named, mapped;
	uint32_t id;

	if (!(mapping->protection & PROT_EXEC) || mapping->path[0] != '/' ||
	    mapping->path[1] == '/')
		return NULL;
	AUTO_FREE char *inside = text_format("/proc/%d/root%s", mapping->pid, mapping->path);
	AUTO_FREE char *link = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
					   mapping->start, mapping->start + mapping->size);
	TRY_ALLOCATE(inside && link);
	if (stat(link, &mapped) != 0 && stat(inside, &mapped) != 0)
		return NULL;
	const char *const choices[] = { mapping->path, inside };
	for (size_t i = 0; i < COUNT_OF(choices); i++) {
		if (stat(choices[i], &named) == 0 && same_inode(&named, &mapped))
			return interner_add_text(paths, choices[i], &id);
	}
	return interner_add_text(paths, link, &id);
}

struct error *binaries_of_target(const struct probe_scope *scope, struct interner *paths)
{
	AUTO_NUMBER_SET struct number_set pids = { 0 };
	bool found = false;

	if (scope->tasks) {
		TRY(number_set_parse(&pids, scope->tasks));
		vector_each(pid, &pids.numbers)
			TRY(proc_each_mapping(*pid, mapping_add, paths));
		return NULL;
	}
	if (scope->program)
		TRY(program_add(paths, scope->program, &found));
	for (uint32_t i = 0; i < paths->entries.count; i++)
		TRY(needed_add(paths, interner_get(paths, i)));
	return NULL;
}

struct error *binaries_of_system(struct interner *paths)
{
	AUTO_FREE char *folders = strdup(getenv("PATH") ?: "");
	bool found = false;

	TRY_ALLOCATE(folders);
	TRY(cache_search(paths, NULL, &found));
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FOLDER_NAMES struct folder_names files = { 0 };

		/* As for the shell, a folder that cannot be read has no programs. */
		error_discard(folder_names_read(&files, AT_FDCWD, folder));
		vector_each(file, &files.names) {
			found = false;
			TRY(folders_search(paths, folder, "", *file, &found));
		}
	}
	return NULL;
}

struct error *binary_find(const struct probe_scope *scope, const char *name, struct arena *arena,
			  const char **path)
{
	CLEANUP(interner_free) struct interner own = { 0 }, others = { 0 };
	/* A link of /proc may lead to a deleted file, or to a container's, which has no path here.
	 */
	bool is_magic = text_after(name, "/proc/") && !text_after(name, "/proc/self/");
	AUTO_FREE char *real = is_magic ? strdup(name) : realpath(name, NULL);
	const char *chosen = NULL;
	struct stat status;
	bool found = false;

	if (!real && strchr(name, '/'))
		return error_system(errno, "cannot probe '%s'", name);
	if (real && (strchr(name, '/') || (stat(real, &status) == 0 && S_ISREG(status.st_mode))))
		chosen = real;
	if (!chosen)
		TRY(binaries_of_target(scope, &own));
	for (uint32_t i = 0; !chosen && i < own.entries.count; i++)
		chosen = is_called(interner_get(&own, i), name) ? interner_get(&own, i) : NULL;
	if (!chosen && !text_after(name, "lib"))
		TRY(program_add(&others, name, &found));
	if (!chosen)
		TRY(system_search(&others, name, &found));
	if (!chosen && !found)
		return error_hint(
			error_new(ERROR_USAGE, "no program or library is called '%s'", name),
			"give its path");
	TRY_ALLOCATE(*path = arena_text(arena, chosen ?: interner_get(&others, 0)));
	return NULL;
}
