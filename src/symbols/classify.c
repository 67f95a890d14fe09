#include "symbols/classify.h"

#include <fnmatch.h>

#include "base/text.h"
#include "symbols/kernel/kernel.h"

#define DELETED " (deleted)"

bool mapping_is_jitted(const struct object_mapping *mapping)
{
	return fnmatch("jitted-[0-9]*-[0-9]*.so", text_base_name(mapping->path), 0) == 0;
}

bool mapping_is_jitdump(const struct object_mapping *mapping)
{
	return fnmatch("jit-[0-9]*.dump", text_base_name(mapping->path), 0) == 0;
}

bool mapping_is_memfd(const struct object_mapping *mapping)
{
	return text_after(mapping->path, "/memfd:");
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon",	  "[anon",	"[heap]",
						"[stack",	  "/SYSV",	"/dev/zero",
						"/anon_hugepage", "/dev/ashmem" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_after(path, prefixes[i]))
			return true;
	return path[0] == '\0';
}

enum object_kind mapping_kind(const struct object_mapping *mapping)
{
	const char *path = mapping->path;

	if (mapping->is_ksymbol)
		return OBJECT_KERNEL_JIT;
	if (mapping->is_language)
		return OBJECT_LANGUAGE;
	if (mapping->in_kernel)
		return text_after(path, KERNEL_NAME) || strstr(path, "vmlinux") ?
			       OBJECT_KERNEL :
			       OBJECT_KERNEL_MODULE;
	if (text_equal(path, "[vdso]"))
		return OBJECT_VDSO;
	return is_anonymous(path) || mapping_is_jitdump(mapping) ? OBJECT_JIT : OBJECT_FILE;
}

/* Each library that is mapped from one is an object of its own. */
static bool is_archive(const char *path)
{
	static const char *const suffixes[] = { ".zip", ".apk", ".jar", ".whl",
						".pyz", ".par", ".tar" };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (text_ends_with(path, suffixes[i]))
			return true;
	return false;
}

/* A reader may add a build id to a mapping that was recorded with an inode, so that one wins. */
static void write_file_key(const struct object_mapping *mapping, struct output *key)
{
	output_uleb(key, mapping->inode);
	if (mapping->inode == 0) {
		output_bytes(key, mapping->build_id.bytes, sizeof(mapping->build_id.bytes));
		return;
	}
	output_uleb(key, mapping->major);
	output_uleb(key, mapping->minor);
	output_uleb(key, mapping->generation);
	if (is_archive(mapping->path))
		output_uleb(key, mapping->offset);
}

void mapping_write_key(const struct object_mapping *mapping, enum object_kind kind,
		       struct output *key)
{
	output_uleb(key, kind);
	if (kind == OBJECT_JIT)
		output_uleb(key, (uint32_t)mapping->pid);
	else if (kind == OBJECT_VDSO)
		output_uleb(key, mapping->start <= UINT32_MAX);
	else if (kind == OBJECT_FILE)
		write_file_key(mapping, key);
	else if (kind != OBJECT_KERNEL)
		output_uleb(key, mapping->start);
	if (kind != OBJECT_JIT && kind != OBJECT_KERNEL)
		output_text(key, mapping->path);
}

bool key_has_build_id(struct bytes key)
{
	return key.size > 1 && key.data[0] == OBJECT_FILE && key.data[1] == 0;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]", as the kernel has it. */
static const char *module_name(const char *path, struct arena *arena)
{
	const char *file = text_base_name(path), *suffix = strstr(file, ".ko");
	char *name = suffix ? arena_format(arena, "[%.*s]", (int)(suffix - file), file) : NULL;

	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return suffix ? name : *file ? file : "[unknown]";
}

struct error *mapping_describe(const struct object_mapping *mapping, enum object_kind kind,
			       struct arena *arena, struct object_info *info)
{
	*info = (struct object_info){ kind, mapping->path, text_base_name(mapping->path) };
	if (kind == OBJECT_JIT) {
		info->path = arena_format(arena, "/tmp/perf-%d.map", mapping->pid);
		info->name = arena_format(arena, "[JIT] tid %d", mapping->pid);
	} else if (kind == OBJECT_KERNEL) {
		info->path = info->name = KERNEL_NAME;
	} else if (kind == OBJECT_KERNEL_MODULE) {
		info->name = module_name(mapping->path, arena);
	}
	return info->path && info->name ? NULL : error_no_memory();
}

const char *mapping_file_path(const struct object_mapping *mapping, struct arena *arena)
{
	const char *path = mapping->path;

	return text_ends_with(path, DELETED) ?
		       arena_text_span(arena, path, strlen(path) - strlen(DELETED)) :
		       path;
}
