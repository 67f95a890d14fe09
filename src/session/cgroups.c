#include "session/cgroups.h"

#include "wire/encode.h"

static struct error *cgroup_name(struct cgroups *cgroups, uint64_t id, const char *text)
{
	uint32_t path;

	TRY(interner_add_text(&cgroups->paths, text, &path));
	return id_map_set(&cgroups->path_by_id, id, path);
}

struct error *cgroups_add(struct cgroups *cgroups, const struct record *record)
{
	struct cursor body = record_cursor(record);
	uint64_t id = cursor_u64(&body);

	return cgroup_name(cgroups, id, cursor_text(&body));
}

const char *cgroups_find(const struct cgroups *cgroups, uint64_t id)
{
	uint32_t path = id_map_get(&cgroups->path_by_id, id);

	return path == NO_ID ? NULL : interner_get(&cgroups->paths, path);
}

const char *cgroups_path(const struct cgroups *cgroups, uint64_t id)
{
	return cgroups_find(cgroups, id) ?: "unknown";
}

static struct error *kept_copy(struct cgroups *empty, const struct cgroups *from,
			       bool (*keeps)(const void *context, const char *path),
			       const void *context)
{
	const struct id_map *map = &from->path_by_id;

	for (size_t i = 0; map->slots && i <= map->mask; i++) {
		const char *path =
			map->slots[i].id_plus_one ? cgroups_find(from, map->slots[i].key) : NULL;

		if (path && (!keeps || keeps(context, path)))
			TRY(cgroup_name(empty, map->slots[i].key, path));
	}
	return NULL;
}

struct error *cgroups_copy(struct cgroups *empty, const struct cgroups *from)
{
	return kept_copy(empty, from, NULL, NULL);
}

struct error *cgroups_retain(struct cgroups *cgroups,
			     bool (*keeps)(const void *context, const char *path),
			     const void *context)
{
	CLEANUP(cgroups_free) struct cgroups all = *cgroups;

	*cgroups = (struct cgroups){ 0 };
	return kept_copy(cgroups, &all, keeps, context);
}

void cgroups_replay(const struct cgroups *cgroups, const struct event_attr *attr,
		    struct output *records)
{
	const struct id_map *map = &cgroups->path_by_id;

	for (size_t i = 0; map->slots && i <= map->mask; i++) {
		if (!map->slots[i].id_plus_one)
			continue;
		size_t start = record_begin(PERF_RECORD_CGROUP, 0, records);
		output_u64(records, map->slots[i].key);
		record_text_encode(cgroups_path(cgroups, map->slots[i].key), records);
		sample_id_encode(&(struct sample_id){ 0 }, attr, records);
		record_end(start, records);
	}
}

void cgroups_free(struct cgroups *cgroups)
{
	id_map_free(&cgroups->path_by_id);
	interner_free(&cgroups->paths);
}
