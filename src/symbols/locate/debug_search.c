#include "symbols/locate/debug_search.h"

#include <stdio.h>

#include "base/text.h"

#define DEBUG_FOLDER "/usr/lib/debug"

const char *path_format(struct path *path, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path->text, sizeof(path->text), format, arguments);
	va_end(arguments);
	if (length < 0 || length >= (int)sizeof(path->text))
		path->text[0] = '\0';
	return path->text;
}

const char *path_of_cache(struct path *path, const char *root)
{
	const char *chosen = secure_getenv("PERF_BUILDID_DIR");

	return chosen ? path_format(path, "%s", chosen) :
			path_format(path, "%s/.debug",
				    *root		  ? root :
				    secure_getenv("HOME") ?:
							    "");
}

const char *path_of_cache_link(struct path *path, const char *cache, const struct build_id *id,
			       const char *file)
{
	struct build_id_text hex = build_id_format(id);

	return path_format(path, "%s/.build-id/%.2s/%s%s%s", cache, hex.text, hex.text + 2,
			   *file ? "/" : "", file);
}

const char *path_in_cache(struct path *path, const struct debug_search *search,
			  const struct build_id *id, const char *file)
{
	struct path cache;

	return path_of_cache_link(path, path_of_cache(&cache, search->root), id, file);
}

struct elf *search_at(const char *path, const struct build_id *id)
{
	AUTO(elf_close) struct elf *elf = id->size > 0 ? elf_open(path) : NULL;

	return elf && build_id_equal(&elf->build_id, id) ? TAKE(elf) : NULL;
}

static const char *path_by_build_id(struct path *path, const char *root, const struct build_id *id,
				    const char *suffix)
{
	struct build_id_text hex = build_id_format(id);

	return path_format(path, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s%s", root, hex.text,
			   hex.text + 2, suffix);
}

const char *path_beside(struct path *path, const struct debug_search *search, enum beside where,
			const char *name)
{
	if (where == BESIDE_IN_ROOT)
		return *search->root ? path_format(path, "%s/%s", search->root, name) : "";
	return path_format(path, "%s%.*s%s", search->root, text_folder_length(search->path),
			   search->path, name);
}

void search_note(const struct debug_search *search, struct error *error)
{
	if (!error || !search->shared) {
		error_free(error);
		return;
	}
	pthread_mutex_lock(&search->shared->lock);
	notes_add_error(&search->shared->notes, error);
	pthread_mutex_unlock(&search->shared->lock);
}

void search_spare_fd(const struct debug_search *search, struct elf *elf)
{
	if (search->shared && search->shared->live)
		cleanup_close(&elf->image.fd);
	file_image_spare_fd(&elf->image);
}

bool search_can_download(const struct debug_search *search)
{
	return search->shared && search->shared->may_download && download_has_servers();
}

bool search_wants_lines(const struct debug_search *search)
{
	return search->shared && search->shared->wants_lines;
}

static struct elf *download(const struct debug_search *search, const struct build_id *id,
			    enum download_kind kind)
{
	const char *name = *search->path ? text_base_name(search->path) : "[vdso]";
	AUTO_FREE char *path = NULL;

	if (search_can_download(search))
		search_note(search,
			    download_file(&search->shared->downloads, kind, id, name, &path));
	return path ? search_at(path, id) : NULL;
}

struct elf *search_download_binary(const struct debug_search *search, const struct build_id *id)
{
	return download(search, id, DOWNLOAD_BINARY);
}

struct elf *search_binary(const struct debug_search *search, const struct build_id *id)
{
	static const char *const cached[] = { "elf", "vdso" };
	struct elf *elf = NULL;
	struct path path;

	for (size_t i = 0; !elf && i < COUNT_OF(cached); i++)
		elf = search_at(path_in_cache(&path, search, id, cached[i]), id);
	if (!elf)
		elf = search_at(path_by_build_id(&path, search->root, id, ""), id);
	return elf;
}

static uint64_t symbols_size(struct elf *elf)
{
	const struct elf_section *table = elf_section_of_type(elf, SHT_SYMTAB);

	return table ? table->size : 0;
}

/* prelink moves a binary's code, and keeps its build id. */
static bool code_has_moved(const struct elf *debug, struct elf *binary)
{
	const struct elf_section *text = elf_section(binary, ".text");

	vector_each(section, &debug->sections)
		if (text && text_equal(section->name, text->name))
			return section->address != text->address;
	return false;
}

static bool adds_to(struct elf *debug, struct elf *binary)
{
	return (elf_section(debug, ".debug_info") || symbols_size(debug) > symbols_size(binary)) &&
	       !code_has_moved(debug, binary);
}

/* A build id spares reading the whole file for its checksum. */
static struct elf *try_debug_file(const char *path, struct elf *binary, const uint32_t *checksum)
{
	AUTO(elf_close) struct elf *debug = elf_open(path);
	uint32_t actual;

	if (!adds_to(debug, binary))
		return NULL;
	if (binary->build_id.size > 0 && debug->build_id.size > 0)
		return build_id_equal(&binary->build_id, &debug->build_id) ? TAKE(debug) : NULL;
	return checksum && file_image_checksum(&debug->image, &actual) && actual == *checksum ?
		       TAKE(debug) :
		       NULL;
}

static struct elf *follow_debug_link(const struct debug_search *search, struct elf *binary)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };
	struct cursor link = elf_cursor(elf_section(binary, ".gnu_debuglink"));
	const char *name = cursor_text(&link);
	struct elf *debug = NULL;
	struct path path;

	cursor_take(&link, 3 - strlen(name) % 4);

	uint32_t checksum = cursor_u32(&link);

	for (size_t i = 0; !link.failed && !debug && i < COUNT_OF(places); i++)
		debug = try_debug_file(path_format(&path, "%s%s%.*s%s%s", search->root,
						   places[i].before,
						   text_folder_length(search->path), search->path,
						   places[i].after, name),
				       binary, &checksum);
	if (!link.failed && !debug)
		debug = try_debug_file(path_beside(&path, search, BESIDE_IN_ROOT, name), binary,
				       &checksum);
	return debug;
}

static struct elf *search_by_build_id(const struct debug_search *search, struct elf *binary)
{
	static const char *const suffixes[] = { ".debug", "" }, *const cached[] = { "debug",
										    "elf" };
	const struct build_id *id = &binary->build_id;
	struct path path;
	struct elf *debug =
		try_debug_file(path_by_build_id(&path, search->root, id, ".debug"), binary, NULL);

	if (!debug && *search->root)
		debug = try_debug_file(path_by_build_id(&path, "", id, ".debug"), binary, NULL);
	for (size_t i = 0; !debug && i < COUNT_OF(suffixes); i++)
		debug = try_debug_file(path_format(&path, "%s" DEBUG_FOLDER "%s%s", search->root,
						   search->path, suffixes[i]),
				       binary, NULL);
	for (size_t i = 0; !debug && i < COUNT_OF(cached); i++)
		debug = try_debug_file(path_in_cache(&path, search, id, cached[i]), binary, NULL);
	return debug;
}

struct elf *search_debug_file(const struct debug_search *search, struct elf *binary)
{
	struct elf *debug = binary->build_id.size > 0 ? search_by_build_id(search, binary) : NULL;

	return debug ? debug : follow_debug_link(search, binary);
}

struct elf *search_download_debug_file(const struct debug_search *search, struct elf *binary)
{
	AUTO(elf_close)
	struct elf *fetched = download(search, &binary->build_id, DOWNLOAD_DEBUG_FILE);

	return adds_to(fetched, binary) ? TAKE(fetched) : NULL;
}

/* What a file says of the one that it shares entries with. In DWARF 5, that one has its own id
 * here, and no name. */
struct shared_link {
	const char *name;
	struct build_id id;
};

/* GNU's form, or else DWARF 5's. */
static struct shared_link shared_link_of(struct elf *elf)
{
	struct elf_section *old = elf_section(elf, ".gnu_debugaltlink");
	struct cursor cursor = elf_cursor(old ? old : elf_section(elf, ".debug_sup"));

	cursor_take(&cursor, old ? 0 : 3); /* the version, and whether this is the shared file */

	struct shared_link link = { cursor_text(&cursor) };
	uint64_t size = old ? cursor_left(&cursor) : cursor_uleb(&cursor);

	link.id.size = (uint8_t)MIN(size, sizeof(link.id.bytes));
	cursor_copy(&cursor, link.id.bytes, link.id.size);
	return cursor.failed ? (struct shared_link){ "" } : link;
}

static struct elf *try_shared_file(const char *path, const struct build_id *id)
{
	AUTO(elf_close) struct elf *elf = elf_open(path);
	struct shared_link own = shared_link_of(elf);

	if (!elf || *own.name)
		return NULL;
	return build_id_equal(own.id.size ? &own.id : &elf->build_id, id) ? TAKE(elf) : NULL;
}

static struct elf *search_shared_under(const char *root, const struct shared_link *link)
{
	struct path path;
	struct elf *shared =
		link->name[0] == '/' ?
			try_shared_file(path_format(&path, "%s%s", root, link->name), &link->id) :
			NULL;

	return shared ? shared :
			try_shared_file(path_by_build_id(&path, root, &link->id, ".debug"),
					&link->id);
}

struct elf *search_shared_debug_file(const struct debug_search *search, struct elf *debug)
{
	struct shared_link link = shared_link_of(debug);
	struct elf *shared = NULL;
	struct path path;

	if (link.id.size == 0)
		return NULL;
	if (link.name[0] != '/' && debug->image.path) {
		AUTO_FREE char *own = realpath(debug->image.path, NULL);

		if (own)
			shared = try_shared_file(path_format(&path, "%.*s%s",
							     text_folder_length(own), own,
							     link.name),
						 &link.id);
	}
	if (!shared)
		shared = search_shared_under(search->root, &link);
	if (!shared && *search->root)
		shared = search_shared_under("", &link);
	if (!shared)
		shared = download(search, &link.id, DOWNLOAD_DEBUG_FILE);
	if (!shared)
		search_note(search,
			    error_hint(error_new(ERROR_FAILED,
						 "inlined calls in %s are missing: its debug "
						 "information needs dwz's shared file %s",
						 search->path, link.name),
				       "install the debug package that has that file, or put it "
				       "under --symfs"));
	return shared;
}
