#include "runtime/hotspot/hotspot.h"

#include "base/clock.h"
#include "runtime/hotspot/java_walk.h"

/* Tables that do not parse may only be unfinished, so they are tried again a few times. */
#define RETRY_INTERVAL (10 * MILLISECOND)
enum { MAX_TRIES = 50 };

struct hotspot {
	struct runtime runtime;
	pthread_mutex_t load_lock; /* for `vm` until it is ready, and for the two that follow */
	uint64_t next_try;
	unsigned failed_tries;
	_Atomic bool is_ready;
	struct vm vm;
	struct method_cache methods;
	struct site_cache sites;
};

/* What a reader's steps leave for describe(). */
struct scratch {
	struct java_walk walk;
	bool is_ready, has_java;
	size_t step_count;
	struct step {
		uint16_t end; /* of its methods in the walk's frames */
		bool is_named; /* its address is not to be shown */
		bool is_interpreted;
	} steps[CHAIN_MAX_FRAMES];
};

static struct runtime *hotspot_open(struct object *object, uint64_t bias)
{
	struct hotspot *hotspot = calloc(1, sizeof(*hotspot));

	if (!hotspot)
		return NULL;
	hotspot->runtime.kind = &runtime_hotspot;
	pthread_mutex_init(&hotspot->load_lock, NULL);
	pthread_mutex_init(&hotspot->methods.lock, NULL);
	pthread_mutex_init(&hotspot->sites.lock, NULL);
	vm_find_exports(&hotspot->vm, object, bias);
	return &hotspot->runtime;
}

static void hotspot_close(struct runtime *runtime)
{
	free(CONTAINER_OF(runtime, struct hotspot, runtime));
}

static void load_try(struct hotspot *hotspot, struct look *look)
{
	enum vm_state state = vm_load(&hotspot->vm, look);

	if (state == VM_UNREADABLE)
		hotspot->next_try = clock_now() + RETRY_INTERVAL;
	if (state == VM_REFUSED || (state == VM_UNREADABLE && ++hotspot->failed_tries == MAX_TRIES))
		hotspot->runtime.problem = hotspot->vm.problem;
	hotspot->is_ready = state == VM_READY;
}

/* While one reader loads the tables, the others go on without them. */
static bool is_loaded(struct hotspot *hotspot, struct look *look)
{
	if (!hotspot->is_ready && pthread_mutex_trylock(&hotspot->load_lock) == 0) {
		if (!hotspot->is_ready && !hotspot->runtime.problem &&
		    clock_now() >= hotspot->next_try)
			load_try(hotspot, look);
		pthread_mutex_unlock(&hotspot->load_lock);
	}
	return hotspot->is_ready;
}

static void walk_begin(struct hotspot *hotspot, struct look *look, struct scratch *scratch)
{
	scratch->is_ready = is_loaded(hotspot, look);
	scratch->has_java = scratch->walk.has_site = false;
	scratch->step_count = scratch->walk.frame_count = 0;
	scratch->walk.sites = &hotspot->sites;
	scratch->walk.jvm = (struct jvm_look){ look, &hotspot->vm, &hotspot->methods,
					       look_registry_epoch(look) };
}

static enum runtime_step hotspot_step(struct runtime *runtime, struct look *look,
				      struct runtime_frame *frame)
{
	struct hotspot *hotspot = CONTAINER_OF(runtime, struct hotspot, runtime);
	struct scratch *scratch = look->scratch;
	struct java_walk *walk = &scratch->walk;
	enum runtime_step result = RUNTIME_STEP_NOT_MINE;

	if (frame->index == 0)
		walk_begin(hotspot, look, scratch);
	if (!scratch->is_ready || frame->index != scratch->step_count ||
	    frame->index == COUNT_OF(scratch->steps))
		return result;
	size_t count_before = walk->frame_count;

	walk->was_interpreted = false;
	if (code_heap_of(&hotspot->vm, frame->pc)) {
		result = java_walk_step(walk, frame);
		scratch->has_java = true;
	}
	scratch->steps[scratch->step_count++] = (struct step){
		.end = (uint16_t)walk->frame_count,
		.is_named = result == RUNTIME_STEP_DONE || walk->frame_count > count_before,
		.is_interpreted = walk->was_interpreted,
	};
	return result;
}

static void interpreter_add(struct look *look)
{
	uint64_t function = look_function(
		look, &(struct language_function){ LANGUAGE_JAVA, "Interpreter", "" });

	if (function)
		look_add_frame(look, function, 0);
}

static bool hotspot_describe(UNUSED struct runtime *runtime, struct look *look,
			     const struct walk_frame *frames, size_t count)
{
	const struct scratch *scratch = look->scratch;
	const struct java_frame *java = scratch->walk.frames;

	if (!scratch->has_java)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct step *step = i < scratch->step_count ? &scratch->steps[i] : NULL;

		for (; step && java < scratch->walk.frames + step->end; java++)
			look_add_frame(look,
				       language_function_address(LANGUAGE_JAVA, java->function),
				       java->line);
		if (step && step->is_interpreted && (look->keeps_interpreter || !step->is_named))
			interpreter_add(look);
		else if (!step || !step->is_named)
			look_add_native(look, &frames[i]);
	}
	return true;
}

const struct runtime_kind runtime_hotspot = {
	.name = "Java",
	.language = LANGUAGE_JAVA,
	.symbol = "gHotSpotVMStructs",
	.scratch_size = sizeof(struct scratch),
	.open = hotspot_open,
	.close = hotspot_close,
	.step = hotspot_step,
	.describe = hotspot_describe,
};
