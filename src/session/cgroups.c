#include "session/cgroups.h"

struct error *cgroups_add(struct cgroups *cgroups, const struct record *record)
{
	struct cursor body = record_cursor(record);
	uint64_t id = cursor_u64(&body);
	uint32_t path;

	TRY(interner_add_text(&cgroups->paths, cursor_text(&body), &path));
	return id_map_set(&cgroups->path_by_id, id, path);
}

const char *cgroups_path(const struct cgroups *cgroups, uint64_t id)
{
	uint32_t path = id_map_get(&cgroups->path_by_id, id);

	return path == NO_ID ? "unknown" : interner_get(&cgroups->paths, path);
}

void cgroups_free(struct cgroups *cgroups)
{
	id_map_free(&cgroups->path_by_id);
	interner_free(&cgroups->paths);
}
