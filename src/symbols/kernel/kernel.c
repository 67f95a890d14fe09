#include "symbols/kernel/kernel.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"

#define RUNNING_LIST "/proc/kallsyms"

enum { LIST_SIZE_LIMIT = 1 << 30, NOTES_SIZE_LIMIT = 1 << 20 };

static struct error *check_image(const char *path, const struct build_id *id)
{
	AUTO(elf_close) struct elf *elf = elf_open(path);

	if (!elf)
		return error_hint(
			error_new(ERROR_FAILED, "'%s' is not an ELF file", path),
			"--vmlinux needs the uncompressed kernel, as in its debug package");
	if (id->size > 0 && !build_id_equal(&elf->build_id, id))
		return error_hint(error_new(ERROR_FAILED, "'%s' is not the recorded kernel", path),
				  "find the one whose build id is %s", build_id_format(id).text);
	return NULL;
}

struct error *kernel_set_mapping(struct kernel *kernel, const struct object_mapping *mapping)
{
	const char *anchor = text_after(mapping->path, KERNEL_NAME);
	struct build_id id =
		kernel->options->live ? kernel_running_build_id(NULL) : mapping->build_id;

	pthread_mutex_lock(&kernel->lock);
	kernel->build_id = id;
	kernel->anchor = anchor && *anchor ? anchor : "_text";
	kernel->anchor_address = mapping->offset;
	pthread_mutex_unlock(&kernel->lock);
	return kernel->options->vmlinux ? check_image(kernel->options->vmlinux, &id) : NULL;
}

static const char *module_file(struct path *path, const char *module, const char *file)
{
	return path_format(path, "/sys/module/%.*s/%s", (int)strcspn(module + 1, "]/"), module + 1,
			   file);
}

struct build_id kernel_running_build_id(const char *module)
{
	AUTO_OUTPUT struct output notes = { 0 };
	struct path path;

	error_discard(file_read(module ? module_file(&path, module, "notes/.note.gnu.build-id") :
					 "/sys/kernel/notes",
				NOTES_SIZE_LIMIT, &notes));
	return elf_notes_build_id(cursor_over(notes.data, notes.size));
}

static bool is_running(const struct kernel *kernel)
{
	const char *release = kernel->options->os_release;
	struct utsname system;

	if (kernel->options->live)
		return true;

	struct build_id running = kernel_running_build_id(NULL);

	if (running.size > 0 && kernel->build_id.size > 0)
		return build_id_equal(&running, &kernel->build_id);
	return release && uname(&system) == 0 && text_equal(release, system.release);
}

static enum unresolved_reason load_list(struct kernel *kernel, const char *path,
					struct kernel_list *list)
{
	struct kallsyms *symbols = &list->symbols;

	if (error_discard(text_equal(path, RUNNING_LIST) ?
				  kallsyms_head_finish(&kernel->head, path, &symbols->text) :
				  file_read(path, LIST_SIZE_LIMIT, &symbols->text)) ||
	    error_discard(kallsyms_parse(symbols)) || symbols->ranges.list.count == 0) {
		enum unresolved_reason gap = symbols->hidden ? NAME_KERNEL_HIDDEN : NAME_NO_FILE;

		kallsyms_free(symbols);
		return gap;
	}

	uint64_t anchor = kernel->anchor ? kallsyms_address_of(symbols, kernel->anchor) : 0;

	list->shift = anchor && kernel->anchor_address ? anchor - kernel->anchor_address : 0;
	return NAME_FOUND;
}

static enum unresolved_reason find_current(struct kernel *kernel, struct kernel_list *list)
{
	if (kernel->options->kallsyms)
		return load_list(kernel, kernel->options->kallsyms, list);
	/* If the recorder was not shown where the kernel was, it may have moved since. */
	if (!kernel->options->live && !kernel->anchor_address)
		return NAME_KERNEL_HIDDEN;

	enum unresolved_reason gap =
		is_running(kernel) ? load_list(kernel, RUNNING_LIST, list) : NAME_NO_FILE;

	kernel->list_is_running = gap == NAME_FOUND;
	return gap;
}

static enum unresolved_reason find_cached(struct kernel *kernel, struct kernel_list *list)
{
	struct stat status;
	struct path path;

	if (kernel->options->kallsyms || !kernel->anchor_address || kernel->build_id.size == 0 ||
	    stat(path_in_cache(&path, &kernel->search, &kernel->build_id, "kallsyms"), &status) !=
		    0 ||
	    !S_ISREG(status.st_mode))
		return NAME_NO_FILE;

	enum unresolved_reason gap = load_list(kernel, path.text, list);

	/* It may be of another boot, and only the anchor tells how far the kernel has moved. */
	return gap || kallsyms_address_of(&list->symbols, kernel->anchor) ? gap : NAME_NO_FILE;
}

static const struct kernel_list *need_list(struct kernel *kernel, struct kernel_list *list)
{
	pthread_mutex_lock(&kernel->lock);
	if (!list->is_sought)
		list->gap = (list == &kernel->cached ? find_cached : find_current)(kernel, list);
	list->is_sought = true;
	pthread_mutex_unlock(&kernel->lock);
	return list;
}

/* Modules come and go, so for them the copy is only a last resort. */
static const struct kernel_list *best_list(struct kernel *kernel)
{
	const struct kernel_list *current = need_list(kernel, &kernel->current);

	return current->gap && !need_list(kernel, &kernel->cached)->gap ? &kernel->cached : current;
}

static struct symbol find_shifted(const struct kernel_list *list, uint64_t address, uint64_t shift,
				  const char *module)
{
	struct symbol symbol = kallsyms_find(&list->symbols, address + shift, module);

	symbol.start -= symbol.name ? shift : 0;
	return symbol;
}

static bool find_in_head(struct kernel *kernel, uint64_t address, struct symbol *symbol)
{
	if (!kernel->options->live || kernel->options->kallsyms)
		return false;
	pthread_mutex_lock(&kernel->lock);

	bool is_found = !kernel->current.is_sought &&
			kallsyms_head_find(&kernel->head, RUNNING_LIST, address, symbol);

	pthread_mutex_unlock(&kernel->lock);
	return is_found;
}

static struct symbol own_symbol(const struct kernel_list *list, uint64_t address)
{
	return list->gap ? (struct symbol){ .gap = list->gap } :
			   find_shifted(list, address, list->shift, NULL);
}

/* The kernel takes ten times as long to print its list as the copy takes to read. */
struct symbol kernel_symbol(struct kernel *kernel, uint64_t address)
{
	struct symbol symbol;

	if (find_in_head(kernel, address, &symbol))
		return symbol;
	if (!kernel->options->live && !need_list(kernel, &kernel->cached)->gap) {
		symbol = own_symbol(&kernel->cached, address);
		/* A copy can be cut short, but only at its end. */
		if (symbol.name || address < kernel->anchor_address)
			return symbol;
	}
	return own_symbol(best_list(kernel), address);
}

/* A line of /proc/modules is "NAME SIZE USERS HOLDERS STATE ADDRESS". Gives 0 if it has none. */
static uint64_t running_module_start(const char *module)
{
	AUTO_OUTPUT struct output modules = { 0 };
	struct path wanted;
	uint64_t start;

	output_char(&modules, '\n');
	error_discard(file_read("/proc/modules", LIST_SIZE_LIMIT, &modules));
	path_format(&wanted, "\n%.*s ", (int)strcspn(module + 1, "]"), module + 1);

	const char *line = strstr(output_string(&modules), wanted.text);
	const char *address = line ? strstr(line, " 0x") : NULL;

	return address && (address++, hex_take(&address, &start)) ? start : 0;
}

struct module_place kernel_place_module(struct kernel *kernel, const struct object_mapping *mapping,
					const char *module)
{
	const struct kernel_list *list = best_list(kernel);

	if (list->gap || kernel->options->live)
		return (struct module_place){ .gap = list->gap };
	/* A list from another boot does not say where each module began. */
	if (!kernel->list_is_running)
		return (struct module_place){ .gap = list->shift ? NAME_NO_FILE : NAME_FOUND };

	struct build_id running = kernel_running_build_id(module);
	uint64_t start = running_module_start(module);

	if (start == 0)
		return (struct module_place){ .gap = NAME_NO_FILE };
	if (mapping->build_id.size > 0 && !build_id_equal(&running, &mapping->build_id))
		return (struct module_place){ .gap = NAME_FILE_CHANGED };
	return (struct module_place){ .shift = start - mapping->start };
}

struct symbol kernel_module_symbol(struct kernel *kernel, struct module_place place,
				   const char *module, uint64_t address)
{
	return place.gap ? (struct symbol){ .gap = place.gap } :
			   find_shifted(best_list(kernel), address, place.shift, module);
}

uint64_t kernel_running_shift(struct kernel *kernel)
{
	return kernel->options->live ? 0 : need_list(kernel, &kernel->current)->shift;
}

bool kernel_read_code(struct kernel *kernel, uint64_t running_address, size_t size, void *into)
{
	AUTO(elf_close)
	struct elf *memory =
		kernel->options->live || kernel->list_is_running ? elf_open("/proc/kcore") : NULL;
	uint64_t offset;

	return memory && elf_offset_of(memory, running_address, &offset) &&
	       file_image_read(&memory->image, offset, size, into);
}

static struct elf *find_image(const struct kernel *kernel)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct object_options *options = kernel->options;
	struct elf *elf = NULL;
	struct path path;

	if (options->vmlinux)
		return elf_open(options->vmlinux);
	for (size_t i = 0; !elf && options->os_release && i < COUNT_OF(places); i++)
		elf = search_at(path_format(&path, "%s%s%s%s", kernel->search.root,
					    places[i].before, options->os_release, places[i].after),
				&kernel->build_id);
	return elf;
}

struct wanted_symbol {
	const char *name;
	uint64_t address;
};

static bool until_found(void *context, const char *name, uint64_t address)
{
	struct wanted_symbol *wanted = context;

	if (text_equal(name, wanted->name))
		wanted->address = address;
	return wanted->address == 0;
}

struct binary *kernel_open_image(struct kernel *kernel, uint64_t *shift)
{
	struct elf *elf = kernel->anchor_address ? find_image(kernel) : NULL;
	AUTO(binary_close) struct binary *binary = elf ? binary_open(elf, &kernel->search) : NULL;
	struct wanted_symbol anchor = { kernel->anchor };

	if (!binary)
		return NULL;
	binary_each_function(binary, until_found, &anchor);
	file_image_spare_fd(&elf->image);
	*shift = anchor.address - kernel->anchor_address;
	return anchor.address ? TAKE(binary) : NULL;
}

static struct elf *open_own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives its address as a number. */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	/* The section headers come last. */
	return elf_open_memory(
		(struct bytes){ (const uint8_t *)header,
				header->e_shoff + (size_t)header->e_shnum * header->e_shentsize });
}

struct elf *kernel_open_vdso(struct kernel *kernel, const struct object_mapping *mapping,
			     const struct build_id *id)
{
	/* A 32-bit process has another vDSO, under the same name. */
	if (mapping->start <= UINT32_MAX)
		return NULL;

	AUTO(elf_close) struct elf *own = open_own_vdso();

	if (id->size > 0)
		return own && build_id_equal(&own->build_id, id) ?
			       TAKE(own) :
			       search_binary(&kernel->search, id);
	pthread_mutex_lock(&kernel->lock);

	bool is_ours = is_running(kernel);

	pthread_mutex_unlock(&kernel->lock);
	return is_ours ? TAKE(own) : NULL;
}

void kernel_free(struct kernel *kernel)
{
	kallsyms_head_free(&kernel->head);
	kallsyms_free(&kernel->cached.symbols);
	kallsyms_free(&kernel->current.symbols);
	pthread_mutex_destroy(&kernel->lock);
}
