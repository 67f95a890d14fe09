#include "symbols/object_set.h"

#include <errno.h>

#include "symbols/classify.h"
#include "symbols/pin.h"
#include "symbols/runtime.h"

enum { MAX_CACHED_FILES = 64, MAX_CACHED_SIZE = 32 << 20, OBJECT_OVERHEAD = 16 << 10 };

struct object_set {
	struct object_options options;
	struct kernel kernel;
	struct pins pins;
	struct embedded_names embedded;
	struct error *embedded_error;
	struct simpleperf_symbols simpleperf;
	struct searches searches;
	struct function_registry *functions;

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
		.live = options->live,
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
	if (options->live)
		TRY_ALLOCATE(set->functions = function_registry_new());
	*opened = TAKE(set);
	return NULL;
}

const struct object_options *object_set_options(const struct object_set *set)
{
	return &set->options;
}

struct function_registry *object_set_functions(const struct object_set *set)
{
	return set->functions;
}

struct searches *object_set_searches(struct object_set *set)
{
	return &set->searches;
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
	object->size = jit_size(object->jit);
	return vector_push(&set->running_jits, object);
}

static struct error *object_describe(struct object_set *set, struct object *object,
				     enum object_kind kind)
{
	struct object_mapping *mapping = &object->mapping;
	const struct embedded_object *embedded = object->embedded;

	TRY_ALLOCATE(object->key.data =
			     arena_copy(&object->arena, object->key.data, object->key.size));
	TRY_ALLOCATE(mapping->path = arena_text(&object->arena, mapping->path));
	TRY(mapping_describe(mapping, kind, &object->arena, &object->info));
	object->simpleperf = simpleperf_symbols_of(&set->simpleperf, object->info.path);
	if (embedded && embedded->build_id.size > 0)
		mapping->build_id = embedded->build_id;
	else if (embedded && mapping->inode != 0)
		mapping->build_id = (struct build_id){ 0 };
	object->match = (struct build_match){
		.options = &set->options,
		.mapping = mapping,
		.build_id = mapping->build_id,
		.fingerprint = embedded ? embedded->fingerprint : (struct fingerprint){ 0 },
	};
	TRY_ALLOCATE(object->match.path = mapping_file_path(mapping, &object->arena));
	object->search = set->kernel.search;
	object->search.path = object->match.path;
	return NULL;
}

static struct error *new_object(struct object_set *set, const struct object_mapping *mapping,
				enum object_kind kind, uint32_t key, struct object **added)
{
	TRY(vector_reserve(&set->objects, set->objects.count + 1));

	struct object *object = malloc(sizeof(*object));

	TRY_ALLOCATE(object);
	*object = (struct object){ .mapping = *mapping,
				   .key = set->keys.entries.items[key],
				   .kernel = &set->kernel,
				   .functions = set->functions,
				   .earlier = set->latest_by_key.items[key],
				   .last_mapped = mapping->time,
				   .last_used = mapping->time,
				   .details_lock = PTHREAD_MUTEX_INITIALIZER,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	object->embedded = embedded_names_find(&set->embedded, object->key, mapping->time);

	struct error *error = object_describe(set, object, kind);

	if (error) {
		object_free(object);
		return error;
	}
	if (mapping->forked_from)
		object_hold(mapping->forked_from);
	*added = set->objects.items[set->objects.count++] = object;
	return NULL;
}

static struct error *add_object(struct object_set *set, const struct object_mapping *mapping,
				enum object_kind kind, uint32_t key, struct object **added)
{
	struct object *object = NULL;

	TRY(new_object(set, mapping, kind, key, &object));
	TRY_ALLOCATE(object);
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
	    (mapping->time == object->mapping.time && mapping->pid == object->mapping.pid &&
	     mapping->is_probe == object->mapping.is_probe))
		return true;
	if (mapping->build_id.size == 0 && (!object->binary || !pin_is_current(object, mapping)))
		return false;
	pins_renew(&set->pins, object, mapping);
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
	if (!*object || !is_same(set, *object, mapping))
		return add_object(set, mapping, kind, key, object);
	(*object)->last_used = MAX((*object)->last_used, mapping->time);
	return NULL;
}

static bool is_elf_file(const struct object *object)
{
	if (object->match.build_id.size > 0)
		return true;
	if (object->embedded)
		return object->embedded->absence == NAME_FOUND ||
		       object->embedded->absence == NAME_FILE_CHANGED;
	return object->match.options->live && object->binary;
}

/* `inject --jit` stores the names of the JIT's own memory, which serve once its files have gone. */
static bool is_lost_jitted_file(const struct object_set *set, const struct object *object)
{
	return set->options.embedded_names.size && !object->embedded &&
	       mapping_is_jitted(&object->mapping) && access(object->match.path, R_OK) != 0;
}

struct error *object_set_find(struct object_set *set, const struct object_mapping *mapping,
			      struct object **object)
{
	enum object_kind kind = mapping_kind(mapping);

	TRY(find_of_kind(set, mapping, kind, object));
	if (kind == OBJECT_VDSO && set->options.live)
		pin_compat_vdso(*object, mapping);
	if (kind == OBJECT_FILE && ((mapping_is_memfd(mapping) && !is_elf_file(*object)) ||
				    is_lost_jitted_file(set, *object)))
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

	if (kind == OBJECT_VDSO)
		return object_set_find(set, mapping, &object);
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
	jit->last_mapped = mapping->time;
	set->early_jits.items[set->early_jits.count++] = jit;
	return mapping_is_jitdump(mapping) ? jit_add_dump(jit, mapping) : NULL;
}

void object_set_poll(struct object_set *set)
{
	size_t running = 0;

	vector_each(object, &set->running_jits) {
		LOCKED(*object);

		jit_update((*object)->jit, false);
		(*object)->size = jit_size((*object)->jit);
		if (!(*object)->jit->finished)
			set->running_jits.items[running++] = *object;
	}
	set->running_jits.count = running;
	pins_poll(&set->pins);
}

struct object *object_set_at(const struct object_set *set, size_t index)
{
	return index < set->objects.count ? set->objects.items[index] : NULL;
}

uint64_t object_set_size(const struct object_set *set)
{
	uint64_t size = set->functions ? function_registry_size(set->functions) : 0;

	vector_each(object, &set->objects)
		size += OBJECT_OVERHEAD + (*object)->size;
	return size;
}

/* The old object keeps its entries, for the old generation and for children that it forked. */
static struct error *jit_renew(struct object_set *set, struct object **running, uint64_t time)
{
	struct object *old = *running, *new = NULL;
	uint32_t key = interner_find(&set->keys, old->key.data, old->key.size);
	LOCKED(old);

	if (key == NO_ID || !jit_has_grown(old->jit))
		return NULL;
	TRY(new_object(set, &old->mapping, OBJECT_JIT, key, &new));
	TRY_ALLOCATE(new);
	TRY(jit_continue(old->jit, time, &new->jit));
	new->runtime = old->runtime;
	new->size = jit_size(new->jit);
	new->kept = old->kept;
	memset(&old->kept, 0, sizeof(old->kept));
	if (set->latest_by_key.items[key] == old)
		set->latest_by_key.items[key] = new;
	*running = old->successor = new;
	return NULL;
}

struct error *object_set_renew(struct object_set *set, uint64_t time)
{
	if (set->functions)
		function_registry_forget(set->functions);
	vector_each(object, &set->objects)
		(*object)->successor = NULL;
	vector_each(running, &set->running_jits)
		TRY(jit_renew(set, running, time));
	return NULL;
}

static bool is_needed(const struct object *object, uint64_t time)
{
	return object->holders > 0 || object->kept.count > 0 || object->last_used >= time ||
	       object->info.kind == OBJECT_KERNEL;
}

static int compare_recency(const void *left, const void *right)
{
	const struct object *const *a = left, *const *b = right;

	return COMPARE((*b)->last_used, (*a)->last_used);
}

struct object_list {
	VECTOR(struct object *) list;
};

/* A build runs one compiler again and again, so the files that ran last are held too. */
static void cache_hold(struct object_set *set, uint64_t time, struct object_list *cache)
{
	size_t count = 0;
	uint64_t size = 0;

	vector_each(object, &set->objects)
		if (!is_needed(*object, time) && (*object)->is_pinned)
			error_discard(vector_push(&cache->list, *object));
	vector_sort(&cache->list, compare_recency);
	vector_each(object, &cache->list) {
		if (count == MAX_CACHED_FILES || size + (*object)->size > MAX_CACHED_SIZE ||
		    !pin_is_in_place(*object))
			continue;
		size += (*object)->size;
		object_hold(cache->list.items[count++] = *object);
	}
	cache->list.count = count;
}

static struct error *key_add(struct object_set *set, struct object *object)
{
	uint32_t key;

	object->earlier = NULL;
	TRY(vector_reserve(&set->latest_by_key, set->latest_by_key.count + 1));
	TRY(interner_add(&set->keys, object->key.data, object->key.size, &key));
	TRY(vector_extend(&set->latest_by_key, (size_t)key + 1));
	object->earlier = set->latest_by_key.items[key];
	set->latest_by_key.items[key] = object;
	return NULL;
}

static void objects_sweep(struct object_set *set, uint64_t time)
{
	size_t count = 0;

	vector_each(object, &set->running_jits)
		if (is_needed(*object, time))
			set->running_jits.items[count++] = *object;
	set->running_jits.count = count;
	interner_free(&set->keys);
	vector_free(&set->latest_by_key);
	count = set->objects.count;
	set->objects.count = 0;
	for (struct object **at = set->objects.items; count > 0; at++, count--) {
		struct object *object = *at;

		if (is_needed(object, time)) {
			set->objects.items[set->objects.count++] = object;
			/* Without its key, the object is only read a second time. */
			error_discard(key_add(set, object));
			continue;
		}
		if (object->mapping.forked_from)
			object_release(object->mapping.forked_from);
		set->pins.copied -= object->is_pinned ? object->size : 0;
		object_free(object);
	}
}

static void processes_sweep(struct object_set *set, uint64_t time)
{
	CLEANUP(id_map_free) struct id_map runtimes = set->runtime_by_pid;
	size_t count = 0;

	vector_each(jit, &set->early_jits) {
		if ((*jit)->last_mapped >= time)
			set->early_jits.items[count++] = *jit;
		else
			jit_close(*jit);
	}
	set->early_jits.count = count;
	set->runtime_by_pid = (struct id_map){ 0 };
	for (size_t i = 0; runtimes.slots && i <= runtimes.mask; i++) {
		struct id_slot slot = runtimes.slots[i];

		if (slot.id_plus_one && !process_is_gone((int32_t)slot.key))
			error_discard(
				id_map_set(&set->runtime_by_pid, slot.key, slot.id_plus_one - 1));
	}
}

void object_set_sweep(struct object_set *set, uint64_t time)
{
	struct object_list cache = { 0 };

	cache_hold(set, time, &cache);
	objects_sweep(set, time);
	processes_sweep(set, time);
	vector_each(object, &cache.list)
		object_release(*object);
	vector_free(&cache.list);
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
	function_registry_free(set->functions);
	notes_free(&set->searches.notes);
	vector_free(&set->pins.open);
	free(set);
}
