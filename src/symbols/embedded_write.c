/* Chooses what a recording keeps of an object: the names of the offsets that were sampled. */
#include "symbols/private.h"

void object_keep(struct object *object, uint64_t offset, uint64_t start, uint64_t size)
{
	error_discard(vector_push(&object->kept, (struct kept_offset){ offset, start, size }));
}

static int compare_kept(const void *left, const void *right)
{
	const struct kept_offset *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

static struct embedded_name name_for(struct object *object, const struct kept_offset *kept)
{
	struct symbol symbol = object_symbol(object, kept->offset, 0);

	if (symbol.size == 0) {
		bool is_bounded = kept->offset - kept->start < kept->size;

		symbol.start = is_bounded ? kept->start : kept->offset;
		symbol.size = is_bounded ? kept->size : 0;
	}
	return (struct embedded_name){ { symbol.name ? symbol.name : "", symbol.start, symbol.size,
					 .by = TIME_UNKNOWN },
				       symbol.gap,
				       .is_overloaded = symbol.is_overloaded,
				       .folded = symbol.folded };
}

static struct error *save_symbols(struct object *object, struct embedded_object *embedded)
{
	struct embedded_name last = { 0 };

	vector_sort(&object->kept, compare_kept);
	vector_each(kept, &object->kept) {
		struct embedded_name name = name_for(object, kept);

		if (kept == object->kept.items || name.code.start != last.code.start ||
		    name.code.size != last.code.size || name.gap != last.gap)
			TRY(vector_push(&embedded->names, name));
		last = name;
	}
	return NULL;
}

/* Every entry that ever held a kept address, in their own order: the time chooses among them. */
static struct error *save_jit_table(struct object *object, struct jit_table *table,
				    struct embedded_object *embedded)
{
	AUTO_FREE bool *is_kept = calloc(table->codes.count + 1, sizeof(bool));
	bool is_dump = table == &object->jit->dumped;

	TRY_ALLOCATE(is_kept);
	vector_each(kept, &object->kept)
		if (jit_table_for(object->jit, kept->offset) == table)
			ranges_each_at(range, jit_table_ranges(table), kept->offset)
				is_kept[range->value] = true;
	for (size_t i = 0; i < table->codes.count; i++)
		if (is_kept[i])
			TRY(vector_push(&embedded->names,
					(struct embedded_name){ table->codes.items[i],
								.is_dumped = is_dump }));
	return NULL;
}

/* A file of a series may hold the child and not its parent, so the child gets copies. */
static struct error *save_inherited(struct object *object, struct embedded_object *embedded)
{
	struct jit_code code, last = { 0 };

	vector_sort(&object->kept, compare_kept);
	vector_each(kept, &object->kept) {
		if (!jit_object_inherited(object, kept->offset, &code) ||
		    (code.name == last.name && code.start == last.start))
			continue;
		TRY(vector_push(&embedded->names,
				(struct embedded_name){ code, .is_inherited = true }));
		last = code;
	}
	return NULL;
}

static struct error *save_jit(struct object *object, struct embedded_object *embedded)
{
	LOCKED(object);

	jit_update(object->jit, !object->identity.options->live);
	embedded->absence = jit_is_empty(object->jit) ? NAME_NO_JIT_MAP : NAME_FOUND;
	embedded->has_cycle_times = object->jit->has_cycle_times;
	TRY(save_inherited(object, embedded));
	TRY(save_jit_table(object, &object->jit->dumped, embedded));
	return save_jit_table(object, &object->jit->mapped, embedded);
}

static void save_identity(struct object *object, struct embedded_object *embedded)
{
	if (!object->identity.options->saves_no_build_ids)
		embedded->build_id = object_build_id(object);

	LOCKED(object);
	struct file_image *image = object->binary ? &binary_elf(object->binary)->image : NULL;

	embedded->absence = object->absence;
	if (!image || embedded->build_id.size > 0 || object->kept.count == 0)
		return;
	if (file_image_checksum(image, &embedded->fingerprint.checksum))
		embedded->fingerprint.size = image->size;
	else
		embedded->absence = NAME_FILE_CHANGED;
}

struct error *object_save(struct object *object, struct embedded_object *embedded)
{
	*embedded = (struct embedded_object){ .key = object->key,
					      .since = object->mapping.time,
					      .runtime = object->runtime };
	if (object->jit)
		return save_jit(object, embedded);
	TRY(save_symbols(object, embedded));
	save_identity(object, embedded);
	return NULL;
}
