/* Chooses what a recording keeps of an object: the names of the offsets that were sampled. */
#include "symbols/object.h"
#include "symbols/private.h"

void object_keep(struct object *object, struct kept_offset kept)
{
	error_discard(vector_push(&object->kept, kept));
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

/* In their own order: the time of a sample chooses among them. */
static struct error *save_sampled(struct jit *jit, struct jit_table *table,
				  struct embedded_object *embedded)
{
	table->has_marks = false;
	vector_each(code, &table->codes) {
		if (code->is_sampled)
			TRY(vector_push(&embedded->names,
					(struct embedded_name){
						*code, .is_dumped = table == &jit->dumped }));
		code->is_sampled = false;
	}
	return NULL;
}

/* A map's line may come long after its code ran: the JVM writes them all as it exits. */
static void mark_late_lines(struct object *object)
{
	struct jit *jit = object->jit;
	struct kept_offset *items = object->kept.items;
	size_t open = 0;

	vector_each(kept, &object->kept) {
		if ((kept->epoch != 0 && !jit->map_is_late) ||
		    (open > 0 && items[open - 1].offset == kept->offset) ||
		    jit_table_for(jit, kept->offset) != &jit->mapped)
			continue;
		jit_table_mark(&jit->mapped, kept->offset,
			       jit_table_at(&jit->mapped, kept->offset, TIME_UNKNOWN));
		items[open++] = *kept;
	}
	object->kept.count = jit->finished ? 0 : open;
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

	jit_update(object->jit, !object->match.options->live);
	embedded->absence = jit_is_empty(object->jit) ? NAME_NO_JIT_MAP : NAME_FOUND;
	if (object->jit->mapped.has_left_out_snapshot)
		embedded->absence = NAME_JIT_SNAPSHOT;
	embedded->has_cycle_times = object->jit->has_cycle_times;
	TRY(save_inherited(object, embedded));
	mark_late_lines(object);
	TRY(save_sampled(object->jit, &object->jit->dumped, embedded));
	return save_sampled(object->jit, &object->jit->mapped, embedded);
}

static void save_build(struct object *object, struct embedded_object *embedded)
{
	if (!object->match.options->saves_no_build_ids)
		embedded->build_id = object_build_id(object);

	LOCKED(object);
	struct file_image *image = object->binary ? &binary_elf(object->binary)->image : NULL;

	embedded->absence = object->absence;
	if (!image || embedded->build_id.size > 0)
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
	if (object->info.kind == OBJECT_LANGUAGE)
		TRY(language_object_save_files(object, embedded));
	save_build(object, embedded);
	vector_free(&object->kept);
	return NULL;
}
