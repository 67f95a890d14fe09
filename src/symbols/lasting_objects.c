#include "symbols/lasting_objects.h"

#include "symbols/jit_object.h"
#include "symbols/private.h"

/* All that an object points to, which a file's set would have held. */
struct lasting {
	struct object *object;
	struct object_options options;
	struct kernel kernel;
	struct embedded_object stored;
	struct interner stored_places; /* the id of each is its index in `stored` */
};

struct lasting_objects {
	struct object_set *set;
	struct interner identities;
	VECTOR(struct lasting *) list; /* by identity */
	struct interner copies; /* of strings and lines */
	struct function_registry *functions;
	struct output identity; /* scratch */
};

struct error *lasting_objects_open(struct object_set *set, struct lasting_objects **result)
{
	AUTO_FREE struct lasting_objects *objects = calloc(1, sizeof(*objects));

	TRY_ALLOCATE(objects);
	objects->set = set;
	TRY_ALLOCATE(objects->functions = function_registry_new());
	*result = TAKE(objects);
	return NULL;
}

/* Replaces the text by a lasting copy. Accepts NULL. */
static struct error *text_keep(struct lasting_objects *objects, const char **text)
{
	uint32_t id;

	if (!*text)
		return NULL;
	TRY(interner_add_text(&objects->copies, *text, &id));
	*text = interner_get(&objects->copies, id);
	return NULL;
}

/* What makes two objects the same code at the same offsets. Without an id, only one boot does. */
static void identity_write(struct object *own, uint32_t origin, struct output *identity)
{
	enum object_kind kind = own->info.kind;

	output_uleb(identity, kind);
	output_bytes(identity, own->info.path, strlen(own->info.path) + 1);
	if (kind == OBJECT_JIT || kind == OBJECT_LANGUAGE)
		return;
	struct build_id id = object_build_id(own);
	bool is_exact = id.size > 0 || own->match.fingerprint.size > 0;

	output_bytes(identity, id.bytes, sizeof(id.bytes));
	output_uleb(identity, own->match.fingerprint.size);
	output_uleb(identity, own->match.fingerprint.checksum);
	if (kind != OBJECT_FILE && kind != OBJECT_VDSO) {
		output_uleb(identity, own->mapping.start);
		output_uleb(identity, own->kernel->anchor_address);
		is_exact &= own->mapping.start != 0;
	}
	if (is_exact && id.size > 0)
		return;
	output_bytes(identity, own->key.data, own->key.size);
	output_uleb(identity, origin);
	output_uleb(identity, own->embedded ? own->embedded->since : own->absence);
}

static struct error *texts_keep(struct lasting_objects *objects, struct lasting *lasting)
{
	struct object *object = lasting->object;
	const char **texts[] = { &object->info.path,	     &object->info.name,
				 &object->mapping.path,	     &object->match.path,
				 &lasting->options.kallsyms, &lasting->options.os_release,
				 &lasting->options.hostname, &lasting->kernel.anchor };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(text_keep(objects, texts[i]));
	object->search.path = object->match.path;
	return NULL;
}

static struct error *lasting_fill(struct lasting_objects *objects, struct lasting *lasting,
				  const struct object *own)
{
	struct object *object = malloc(sizeof(*object));

	TRY_ALLOCATE(object);
	lasting->object = object;
	lasting->options = *own->match.options;
	lasting->options.embedded_names.data = NULL; /* the size still says whether it had any */
	lasting->kernel = (struct kernel){ .options = &lasting->options,
					   .search = own->kernel->search,
					   .lock = PTHREAD_MUTEX_INITIALIZER,
					   .build_id = own->kernel->build_id,
					   .anchor = own->kernel->anchor,
					   .anchor_address = own->kernel->anchor_address };
	lasting->kernel.search.shared = object_set_searches(objects->set);
	*object = (struct object){ .info = own->info,
				   .mapping = own->mapping,
				   .match = own->match,
				   .search = lasting->kernel.search,
				   .kernel = &lasting->kernel,
				   .functions = objects->functions,
				   .runtime = own->runtime,
				   .details_lock = PTHREAD_MUTEX_INITIALIZER,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	object->mapping.forked_from = NULL;
	object->match.options = &lasting->options;
	object->match.mapping = &object->mapping;
	TRY(texts_keep(objects, lasting));
	if (!own->jit)
		return NULL;
	/* It has no tables, and reads none: each of its epochs is a whole answer. */
	TRY_ALLOCATE(object->jit = jit_open(&lasting->options, &object->mapping));
	object->jit->finished = true;
	object->embedded = &lasting->stored;
	return NULL;
}

static struct error *names_take(struct lasting_objects *objects, struct lasting *lasting,
				const struct embedded_object *embedded)
{
	struct object *object = lasting->object;
	LOCKED(object);

	if (!object->embedded || embedded->absence == NAME_FOUND)
		lasting->stored.absence = embedded->absence;
	object->embedded = &lasting->stored;
	vector_each(name, &embedded->names) {
		uint64_t place[] = { name->code.start, name->code.size, name->gap };
		struct embedded_name copy = *name;
		uint32_t id;

		TRY(interner_add(&lasting->stored_places, place, sizeof(place), &id));
		if (id < lasting->stored.names.count)
			continue;
		copy.code.lines = (struct jit_lines){ 0 };
		TRY(text_keep(objects, &copy.code.name));
		TRY(text_keep(objects, &copy.folded));
		TRY(vector_push(&lasting->stored.names, copy));
		ranges_free(&object->embedded_names);
		ranges_free(&object->embedded_unnamed);
		object->embedded_indexed = false;
	}
	return NULL;
}

struct error *lasting_object_find(struct lasting_objects *objects, struct object *own,
				  uint32_t origin, struct object **result)
{
	struct output *identity = &objects->identity;
	uint32_t id;

	identity->size = 0;
	identity_write(own, origin, identity);
	TRY(output_flush(identity));
	TRY(vector_reserve(&objects->list, objects->list.count + 1));
	TRY(interner_add(&objects->identities, identity->data, identity->size, &id));
	TRY(vector_extend(&objects->list, (size_t)id + 1));
	if (!objects->list.items[id]) {
		TRY_ALLOCATE(objects->list.items[id] = calloc(1, sizeof(struct lasting)));
		TRY(lasting_fill(objects, objects->list.items[id], own));
	}
	struct lasting *lasting = objects->list.items[id];

	*result = lasting->object;
	if (!own->embedded || own->jit || own->info.kind == OBJECT_LANGUAGE)
		return NULL;
	return names_take(objects, lasting, own->embedded);
}

/* A function that its file does not name gets the last number, which no other will have. */
static struct error *language_place(struct lasting_objects *objects, struct object *own,
				    uint64_t *address)
{
	struct language_function function = { language_of_address(*address),
					      object_symbol(own, *address, 0).name, "" };
	uint64_t start = language_function_address(function.language, LANGUAGE_MAX_FUNCTIONS - 1);
	struct source_line line;

	if (object_lines(own, *address, &line, 1)) {
		function.file = line.file;
		function.start_line = line.start_line;
	}
	if (function.name)
		TRY_ALLOCATE(start = function_registry_add(objects->functions, &function));
	*address = start + *address % LANGUAGE_FUNCTION_SIZE;
	return NULL;
}

static struct error *jit_place(struct lasting_objects *objects, struct object *lasting,
			       struct object *own, uint64_t address, uint64_t *epoch)
{
	struct symbol symbol = object_symbol(own, address, *epoch);
	struct jit_lines lines = { 0 };
	struct source_line line;
	uint32_t id;

	TRY(text_keep(objects, &symbol.name));
	if (object_jit_line(own, address, *epoch, &line)) {
		struct jit_line kept = { 0, line.line, line.file };

		TRY(text_keep(objects, &kept.file));
		TRY(interner_add(&objects->copies, &kept, sizeof(kept), &id));
		lines = (struct jit_lines){ interner_get(&objects->copies, id), 1 };
	}
	LOCKED(lasting);

	lasting->jit->has_cycle_times |= own->jit->has_cycle_times;
	if (own->jit->refused && !lasting->jit->refused) {
		TRY_ALLOCATE(lasting->jit->objection =
				     arena_text(&lasting->arena, own->jit->objection));
		TRY_ALLOCATE(lasting->jit->refused =
				     arena_text(&lasting->arena, own->jit->refused));
	}
	return jit_object_add_epoch(lasting, &symbol, &lines, epoch);
}

struct error *lasting_object_place(struct lasting_objects *objects, struct object *lasting,
				   struct object *own, uint64_t *offset, uint64_t *epoch)
{
	if (own->info.kind == OBJECT_LANGUAGE)
		return language_place(objects, own, offset);
	return own->jit ? jit_place(objects, lasting, own, *offset, epoch) : NULL;
}

void lasting_objects_close(struct lasting_objects *objects)
{
	if (!objects)
		return;
	vector_each(item, &objects->list) {
		struct lasting *lasting = *item;

		if (lasting && lasting->object) {
			object_free(lasting->object);
			kernel_free(&lasting->kernel);
			vector_free(&lasting->stored.names);
			interner_free(&lasting->stored_places);
		}
		free(lasting);
	}
	vector_free(&objects->list);
	interner_free(&objects->identities);
	interner_free(&objects->copies);
	function_registry_free(objects->functions);
	output_free(&objects->identity);
	free(objects);
}
