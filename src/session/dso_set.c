#include "session/dso_set.h"

#include "base/text.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* `key` is an address that stands for the dso. */
static struct error *dso_find(struct dso_set *set, const void *key, struct dso dso,
			      struct dso_state **state)
{
	uint32_t index = id_map_get(&set->by_object, (uintptr_t)key);
	bool has_rules = dso.object && !dso.in_kernel && !dso.is_language;

	if (index == NO_ID) {
		index = (uint32_t)set->all.count;
		TRY(vector_reserve(&set->all, index + 1));
		TRY_ALLOCATE(*state = dso_new(dso, has_rules ? set->unwinds_for : NULL));
		set->all.items[set->all.count++] = *state;
		TRY(id_map_set(&set->by_object, (uintptr_t)key, index));
	}
	*state = set->all.items[index];
	return NULL;
}

struct error *dso_set_add(struct dso_set *set, struct dso dso, struct dso_state **state)
{
	return dso_find(set, dso.object, dso, state);
}

struct error *dso_set_open(struct dso_set *set)
{
	const struct dso unknown = { .path = "[unknown]", .name = "[unknown]" };
	struct dso_state *marks;

	TRY(dso_find(set, &set->unknown, unknown, &set->unknown));
	TRY(dso_find(set, &set->unsampled,
		     (struct dso){ .path = UNSAMPLED_NAME, .name = UNSAMPLED_NAME },
		     &set->unsampled));
	TRY(dso_find(set, &set->runnable,
		     (struct dso){ .path = RUNNABLE_NAME, .name = RUNNABLE_NAME }, &set->runnable));
	TRY(dso_find(set, &set->cut_marks, unknown, &marks));
	for (unsigned end = 0; end < STACK_END_COUNT; end++)
		set->cut_marks[end].location =
			(struct location){ NO_ID, .cut = (uint8_t)end, .dso = &marks->dso };
	for (unsigned language = 0; language < LANGUAGE_COUNT; language++) {
		struct object_mapping described = { language_dso_name(language),
						    .is_language = true };
		struct mapping mapping;

		TRY(dso_set_map_code(set, described, &mapping));
		set->languages[language] = mapping.dso;
	}
	return NULL;
}

struct dso_state *dso_set_unmapped(const struct dso_set *set, uint64_t address)
{
	enum language language = language_of_address(address);

	if (language != LANGUAGE_COUNT)
		return set->languages[language];
	if (address == IP_RUNNABLE)
		return set->runnable;
	return ip_mark_name(address) ? set->unsampled : set->unknown;
}

/* In pipe form, the list grows as the file is read. */
static struct error *build_ids_index(struct dso_set *set)
{
	for (; set->build_ids_indexed < set->recording->build_ids.count; set->build_ids_indexed++) {
		uint32_t path;

		TRY(interner_add_text(&set->build_id_paths,
				      set->recording->build_ids.items[set->build_ids_indexed].path,
				      &path));
		if (path == set->build_id_of_path.count)
			TRY(vector_push(&set->build_id_of_path, (uint32_t)set->build_ids_indexed));
	}
	return NULL;
}

/* Embedded symbols are stored under the mapping as it was recorded, so leave that as it is. */
static struct error *build_id_complete(struct dso_set *set, struct object_mapping *described)
{
	const char *path = text_after(described->path, KERNEL_PATH) ? KERNEL_PATH : described->path;

	if (described->build_id.size || set->recording->extras.present)
		return NULL;
	TRY(build_ids_index(set));
	uint32_t found = interner_find(&set->build_id_paths, path, strlen(path));
	if (found != NO_ID)
		described->build_id =
			set->recording->build_ids.items[set->build_id_of_path.items[found]].id;
	return NULL;
}

static struct mapping mapping_of(const struct object_mapping *described, bool by_file_offset)
{
	return (struct mapping){
		.start = described->start,
		.end = described->start + MIN(described->size, UINT64_MAX - described->start),
		.bias = by_file_offset ? described->start - described->offset : 0,
	};
}

struct error *dso_set_map_code(struct dso_set *set, struct object_mapping described,
			       struct mapping *mapping)
{
	struct object *object;

	TRY(build_id_complete(set, &described));
	TRY(object_set_find(set->objects, &described, &object));
	const struct object_info *info = object_info(object);
	/* Old kernels give the vDSO's address as its offset. */
	if (info->kind == OBJECT_VDSO)
		described.offset = 0;
	*mapping = mapping_of(&described, info->kind == OBJECT_FILE || info->kind == OBJECT_VDSO);
	struct dso dso = {
		.object = object,
		.path = info->path,
		.name = info->name,
		.in_kernel = described.in_kernel,
		.is_jit = info->kind == OBJECT_JIT,
		.is_language = described.is_language,
	};
	return dso_find(set, object, dso, &mapping->dso);
}

struct error *dso_set_map_data(struct dso_set *set, const struct object_mapping *described,
			       struct mapping *mapping)
{
	uint32_t id;

	TRY(interner_add_text(&set->data_paths, described->path, &id));
	const char *path = interner_get(&set->data_paths, id);
	*mapping = mapping_of(described, path[0] == '/' && path[1] != '/');
	return dso_find(set, path, (struct dso){ .path = path, .name = text_base_name(path) },
			&mapping->dso);
}

struct error *dso_set_carry(struct dso_set *set, bool keeps_past, struct dso_state **dso)
{
	const struct dso_state *old = *dso;
	struct mapping data;

	if (old->dso.object) {
		struct dso carried = old->dso;

		carried.object = keeps_past ? carried.object : object_successor(carried.object);
		carried.path = object_info(carried.object)->path;
		carried.name = object_info(carried.object)->name;
		TRY(dso_find(set, carried.object, carried, dso));
		(*dso)->was_checked = old->was_checked;
	} else if (text_equal(old->dso.path, set->unknown->dso.path)) {
		*dso = set->unknown;
	} else {
		TRY(dso_set_map_data(set, &(struct object_mapping){ .path = old->dso.path },
				     &data));
		*dso = data.dso;
	}
	return NULL;
}

void dso_set_close(struct dso_set *set)
{
	vector_each(dso, &set->all)
		dso_free(*dso);
	vector_free(&set->all);
	id_map_free(&set->by_object);
	interner_free(&set->data_paths);
	interner_free(&set->build_id_paths);
	vector_free(&set->build_id_of_path);
}
