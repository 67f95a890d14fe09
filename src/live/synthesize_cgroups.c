#include <fcntl.h>

#include "base/text.h"
#include "kernel/cgroup.h"
#include "live/synthesize.h"
#include "wire/encode.h"

/* A cgroup's id is the file handle of its folder. */
static bool cgroup_id(const char *folder, uint64_t *id)
{
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + sizeof(*id)];
	} found = { .handle.handle_bytes = sizeof(*id) };
	int mount;

	if (name_to_handle_at(AT_FDCWD, folder, &found.handle, &mount, 0) != 0)
		return false;
	memcpy(id, found.room + sizeof(struct file_handle), sizeof(*id));
	return true;
}

static struct error *cgroup_synthesize(const struct synthesis *synthesis, const char *root,
				       const char *name)
{
	AUTO_FREE char *folder = text_format("%s/%s", root, name + (*name == '/'));
	struct sample_id sample_id = synthesis_sample_id(synthesis, -1, 0);
	uint64_t id;

	TRY_ALLOCATE(folder);
	if (!cgroup_id(folder, &id))
		return NULL;
	size_t start = record_begin(PERF_RECORD_CGROUP, 0, synthesis->output);
	output_u64(synthesis->output, id);
	record_text_encode(folder + strlen(root), synthesis->output);
	sample_id_encode(&sample_id, synthesis->attr, synthesis->output);
	record_end(start, synthesis->output);
	return NULL;
}

struct error *synthesize_cgroups(const struct synthesis *synthesis)
{
	AUTO_FOLDER_NAMES struct folder_names cgroups = { 0 };
	const char *root;

	if (!synthesis->attr->cgroup || synthesis->left_out & SYNTHESIS_CGROUPS)
		return NULL;
	TRY(cgroup_root(&cgroups.arena, &root));
	TRY(cgroup_match(root, ".*", &cgroups));
	vector_each(name, &cgroups.names)
		TRY(cgroup_synthesize(synthesis, root, *name));
	return NULL;
}
