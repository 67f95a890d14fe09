#include "symbols/object_set.h"

#include <errno.h>

#include "symbols/classify.h"
#include "symbols/pin.h"
#include "symbols/runtime.h"

struct object_set {
	struct object_options options;
	struct kernel kernel;
	struct pins pins;
	struct embedded_names embedded;
	struct error *embedded_error;
	struct simpleperf_symbols simpleperf;
	struct searches searches;

	struct arena arena;
	VECTOR(struct object *) objects;
	VECTOR(struct object *) running_jits;
	VECTOR(struct jit *) early_jits; /* at most one for a pid */
	struct interner keys;
	VECTOR(struct object *) latest_by_key;
	struct id_map runtime_by_pid;
	struct output key; /* scratch */
};

/* What the user names must be there: a slip would otherwise show only as missing names. */
static struct error *check_options(const struct object_options *options)
{
	const char *const paths[] = { options->symfs, options->kallsyms, options->vmlinux };

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (paths[i] && access(paths[i], R_OK) != 0)
			return error_system(errno, "cannot read '%s'", paths[i]);
	return NULL;
}

struct error *object_set_open(const struct object_options *options, struct object_set **opened)
{
	AUTO(object_set_close) struct object_set *set = NULL;

	TRY(check_options(options));
	TRY_ALLOCATE(set = calloc(1, sizeof(*set)));
	set->options = *options;
	set->searches = (struct searches){
		.may_download = !options->live && !options->no_debuginfod,
		.wants_lines = options->wants_lines,
		.downloads = { options->watch_download, PTHREAD_MUTEX_INITIALIZER },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	set->kernel = (struct kernel){ .options = &set->options,
				       .search = { .root = options->symfs ? options->symfs : "",
						   .path = "",
						   .shared = &set->searches },
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	if (options->embedded_names.size > 0)
		set->embedded_error = embedded_names_read(options->embedded_names, &set->embedded);
	if (set->embedded_error)
		embedded_names_free(&set->embedded);
	TRY(simpleperf_symbols_read(options, &set->simpleperf));
	*opened = TAKE(set);
	return NULL;
}

void object_set_want_lines(struct object_set *set)
{
	set->searches.wants_lines = true;
}

static int note_compare(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return strcmp(a->message, b->message);
}

/* Sorted, since workers add them in any order. */
void object_set_add_notes(struct object_set *set, struct notes *notes)
{
	pthread_mutex_lock(&set->searches.lock);
	vector_sort(&set->searches.notes.list, note_compare);
	notes_add_all(notes, &set->searches.notes);
	pthread_mutex_unlock(&set->searches.lock);
}

struct error *object_set_take_damage(struct object_set *set)
{
	return TAKE(set->embedded_error);
}

static struct jit *take_early_jit(struct object_set *set, int32_t pid)
{
	vector_each(jit, &set->early_jits) {
		struct jit *found = *jit;

		if (found->pid == pid) {
			*jit = set->early_jits.items[--set->early_jits.count];
			return found;
		}
	}
	return NULL;
}

static struct error *restore_jit(struct jit *jit, const struct embedded_object *embedded)
{
	/* A runtime may be asked for its map once the recording is over. */
	jit->fresh_after = jit->options->written_at;
	jit->finished = embedded->absence == NAME_FOUND || jit->fresh_after == 0;
	jit->has_cycle_times = embedded->has_cycle_times;
	vector_each(name, &embedded->names) {
		struct jit_table *own = name->is_dumped ? &jit->dumped : &jit->mapped;

		TRY(jit_table_add(name->is_inherited ? &jit->inherited : own, name->code));
	}
	return NULL;
}

static struct error *start_jit(struct object_set *set, struct object *object)
{
	const struct object_mapping *mapping = &object->mapping;
	uint32_t runtime = id_map_get(&set->runtime_by_pid, (uint32_t)mapping->pid);

	object->runtime = object->embedded ? object->embedded->runtime :
			  runtime == NO_ID ? 0 :
					     runtime;
	if (!object->runtime && mapping->forked_from)
		object->runtime = mapping->forked_from->runtime;
	object->jit = take_early_jit(set, mapping->pid);
	if (!object->jit)
		TRY_ALLOCATE(object->jit = jit_open(&set->options, mapping));
	if (!set->options.live)
		return object->embedded ? restore_jit(object->jit, object->embedded) : NULL;
	if (set->options.monotonic && mapping->process_time != 0)
		object->jit->fresh_after = wall_time_of(&set->options, mapping->process_time);
	jit_update(object->jit, false);
	return vector_push(&set->running_jits, object);
}

static struct error *object_describe(struct object_set *set, struct object *object,
				     enum object_kind kind)
{
	struct object_mapping *mapping = &object->mapping;
	const struct embedded_object *embedded = object->embedded;

	TRY_ALLOCATE(mapping->path = arena_text(&set->arena, mapping->path));
	TRY(mapping_describe(mapping, kind, &set->arena, &object->info));
	object->simpleperf = simpleperf_symbols_of(&set->simpleperf, object->info.path);
	if (embedded && embedded->build_id.size > 0)
		mapping->build_id = embedded->build_id;
	else if (embedded && mapping->inode != 0)
		mapping->build_id = (struct build_id){ 0 };
	object->identity = (struct build_match){
		.options = &set->options,
		.mapping = mapping,
		.build_id = mapping->build_id,
		.fingerprint = embedded ? embedded->fingerprint : (struct fingerprint){ 0 },
	};
	TRY_ALLOCATE(object->identity.path = mapping_file_path(mapping, &set->arena));
	object->search = set->kernel.search;
	object->search.path = object->identity.path;
	return NULL;
}

static struct error *add_object(struct object_set *set, const struct object_mapping *mapping,
				enum object_kind kind, uint32_t key, struct object **added)
{
	struct object *object = arena_new(&set->arena, struct object);

	TRY_ALLOCATE(object);
	*object = (struct object){ .mapping = *mapping,
				   .key = set->keys.entries.items[key],
				   .kernel = &set->kernel,
				   .earlier = set->latest_by_key.items[key],
				   .last_mapped = mapping->time,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	object->embedded = embedded_names_find(&set->embedded, object->key, mapping->time);
	TRY(object_describe(set, object, kind));
	TRY(vector_push(&set->objects, object));
	if (kind == OBJECT_JIT)
		TRY(start_jit(set, object));
	else if (kind == OBJECT_KERNEL)
		TRY(kernel_set_mapping(&set->kernel, &object->mapping));
	else if (kind == OBJECT_FILE && set->options.live)
		pins_take(&set->pins, object, mapping);
	*added = set->latest_by_key.items[key] = object;
	return NULL;
}

static struct object *nearest_version(struct object *latest, uint64_t time)
{
	struct object *best = latest;

	for (struct object *at = latest; at; at = at->earlier)
		if (version_is_nearer(at->mapping.time, best->mapping.time, time))
			best = at;
	return best;
}

/* Whether a mapping with the object's key is of that same object. */
static bool is_same(struct object_set *set, struct object *object,
		    const struct object_mapping *mapping)
{
	if (object->embedded != embedded_names_find(&set->embedded, object->key, mapping->time))
		return false;
	if (object->jit)
		return object->mapping.process_time == mapping->process_time;
	if (!set->options.live || object->info.kind != OBJECT_FILE || mapping->path[0] != '/' ||
	    (mapping->time == object->mapping.time && mapping->pid == object->mapping.pid))
		return true;
	if (mapping->build_id.size == 0)
		return object->binary && pin_is_current(object, mapping);
	if (!object->binary)
		pins_take(&set->pins, object, mapping); /* this process may still be there */
	return true;
}

static struct error *find_of_kind(struct object_set *set, const struct object_mapping *mapping,
				  enum object_kind kind, struct object **object)
{
	uint32_t key;

	set->key.size = 0;
	mapping_write_key(mapping, kind, &set->key);
	TRY(output_flush(&set->key));
	TRY(interner_add(&set->keys, set->key.data, set->key.size, &key));
	TRY(vector_extend(&set->latest_by_key, (size_t)key + 1));
	*object = nearest_version(set->latest_by_key.items[key], mapping->time);
	if (*object && is_same(set, *object, mapping))
		return NULL;
	return add_object(set, mapping, kind, key, object);
}

static bool is_elf_file(const struct object *object)
{
	if (object->identity.build_id.size > 0)
		return true;
	if (object->embedded)
		return object->embedded->absence == NAME_FOUND ||
		       object->embedded->absence == NAME_FILE_CHANGED;
	return object->identity.options->live && object->binary;
}

struct error *object_set_find(struct object_set *set, const struct object_mapping *mapping,
			      struct object **object)
{
	enum object_kind kind = mapping_kind(mapping);

	TRY(find_of_kind(set, mapping, kind, object));
	if (kind == OBJECT_FILE && mapping_is_memfd(mapping) && !is_elf_file(*object))
		return find_of_kind(set, mapping, OBJECT_JIT, object);
	if (kind == OBJECT_JIT && !(*object)->embedded && mapping_is_jitdump(mapping)) {
		LOCKED(*object);

		TRY(jit_add_dump((*object)->jit, mapping));
	}

	uint32_t runtime = kind == OBJECT_FILE ? runtime_of_file((*object)->info.name) : 0;

	return runtime ? id_map_set(&set->runtime_by_pid, (uint32_t)mapping->pid, runtime) : NULL;
}

struct error *object_set_pin_early(struct object_set *set, const struct object_mapping *mapping)
{
	enum object_kind kind = mapping_kind(mapping);
	struct object *object = NULL;

	if (kind == OBJECT_FILE)
		TRY(find_of_kind(set, mapping, kind, &object));
	if (kind != OBJECT_JIT && (!object || !mapping_is_memfd(mapping) || is_elf_file(object)))
		return NULL;
	vector_each(running, &set->running_jits)
		if ((*running)->mapping.pid == mapping->pid)
			return NULL;
	TRY(vector_reserve(&set->early_jits, set->early_jits.count + 1));

	struct jit *jit = take_early_jit(set, mapping->pid);

	if (!jit)
		TRY_ALLOCATE(jit = jit_open(&set->options, mapping));
	set->early_jits.items[set->early_jits.count++] = jit;
	return mapping_is_jitdump(mapping) ? jit_add_dump(jit, mapping) : NULL;
}

void object_set_poll(struct object_set *set)
{
	size_t running = 0;

	vector_each(object, &set->running_jits) {
		LOCKED(*object);

		jit_update((*object)->jit, false);
		if (!(*object)->jit->finished)
			set->running_jits.items[running++] = *object;
	}
	set->running_jits.count = running;
}

struct object *object_set_at(const struct object_set *set, size_t index)
{
	return index < set->objects.count ? set->objects.items[index] : NULL;
}

struct saving {
	struct object **objects;
	struct embedded_object *embedded;
};

static struct error *save_one(void *context, size_t index)
{
	struct saving *saving = context;

	return object_save(saving->objects[index], &saving->embedded[index]);
}

struct error *object_set_save_names(struct object_set *set, struct pool *pool,
				    struct output *output)
{
	size_t count = set->objects.count;
	AUTO_FREE struct embedded_object *embedded = calloc(count + 1, sizeof(*embedded));

	TRY_ALLOCATE(embedded);

	struct error *error = pool_for_each(pool, count, save_one,
					    &(struct saving){ set->objects.items, embedded });

	if (!error)
		error = embedded_names_write(embedded, count, output);
	for (size_t i = 0; i < count; i++)
		vector_free(&embedded[i].names);
	return error;
}

void object_set_close(struct object_set *set)
{
	if (!set)
		return;
	vector_each(object, &set->objects)
		object_free(*object);
	vector_free(&set->objects);
	vector_free(&set->running_jits);
	vector_each(jit, &set->early_jits)
		jit_close(*jit);
	vector_free(&set->early_jits);
	vector_free(&set->latest_by_key);
	id_map_free(&set->runtime_by_pid);
	interner_free(&set->keys);
	output_free(&set->key);
	embedded_names_free(&set->embedded);
	error_free(set->embedded_error);
	simpleperf_symbols_free(&set->simpleperf);
	kernel_free(&set->kernel);
	notes_free(&set->searches.notes);
	arena_free(&set->arena);
	free(set);
}
