#include "runtime/v8/v8.h"

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/v8/site.h"
#include "runtime/v8/steps.h"

/* So many frames that do not parse, and none that does, mean that the layout is wrong. */
enum { MAX_FAILURES = 100 };

struct v8 {
	struct runtime runtime;
	struct v8_layout layout;
	struct v8_scripts scripts;
	uint64_t seed;
	_Atomic bool has_named;
	_Atomic unsigned failures;
	char problem[V8_PROBLEM_SIZE];
};

struct scratch {
	struct v8_steps steps;
	struct v8_functions functions;
	struct v8_sites sites;
};

static struct runtime *v8_open(struct object *object, UNUSED uint64_t bias)
{
	struct v8 *v8 = calloc(1, sizeof(*v8));

	if (!v8)
		return NULL;
	v8->runtime.kind = &runtime_v8;
	v8->seed = hash_word(hash_word(hash_seed(), (uintptr_t)v8), clock_now());
	pthread_mutex_init(&v8->scripts.lock, NULL);
	if (!v8_layout_load(&v8->layout, object, v8->problem))
		v8->runtime.problem = v8->problem;
	return &v8->runtime;
}

static void v8_close(struct runtime *runtime)
{
	struct v8 *v8 = CONTAINER_OF(runtime, struct v8, runtime);

	v8_scripts_clear(&v8->scripts);
	free(v8);
}

static enum runtime_step v8_step_out(struct runtime *runtime, struct look *look,
				     struct runtime_frame *frame)
{
	struct v8_heap heap = { look, &CONTAINER_OF(runtime, struct v8, runtime)->layout };
	struct scratch *scratch = look->scratch;

	return runtime->problem ? RUNTIME_STEP_NOT_MINE : v8_step(&heap, &scratch->steps, frame);
}

/* What a frame of generated code turns out to be. */
enum role { ROLE_NATIVE, ROLE_PLUMBING, ROLE_BUILTIN, ROLE_INTERPRETED, ROLE_COMPILED };

struct place {
	const struct v8_step *step;
	const struct walk_frame *frame;
	bool is_running; /* nothing but a bytecode's handler is above it */
};

static uint64_t register_value(const struct look *look, int32_t number)
{
	return register_known(look->registers, (uint64_t)number) ? look->registers->values[number] :
								   0;
}

/* A handler stores the offset in the frame only before it makes a call. */
static int64_t bytecode_offset(const struct v8_heap *heap, struct place place, uint64_t bytecode)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t stored = v8_slot(heap, place.step, layout->slot.bytecode_offset);
	uint64_t first = (uint64_t)layout->bytecode.data - 1;
	uint64_t live = register_value(heap->look, layout->reg.bytecode_offset) - first;

	if (place.is_running && register_value(heap->look, layout->reg.bytecode) == bytecode &&
	    live < v8_length(heap, bytecode))
		return (int64_t)live;
	return v8_is_smi(stored) ? v8_smi(stored) - (int64_t)first : INT64_MAX;
}

/* The frames by which V8 enters JavaScript, leaves it, and calls constructors. */
static bool is_plumbing(const struct v8_layout *layout, int32_t marker)
{
	return marker == layout->marker.entry || marker == layout->marker.construct_entry ||
	       marker == layout->marker.exit || marker == layout->marker.builtin_exit ||
	       marker == layout->marker.internal || marker == layout->marker.construct ||
	       marker == layout->marker.fast_construct;
}

static enum role marked_name(const struct v8_heap *heap, const struct v8_step *step,
			     struct v8_site *site)
{
	static const struct language_function regexp = { LANGUAGE_JAVASCRIPT, "(regexp)", "" };

	if (step->marker != heap->layout->marker.regexp)
		return is_plumbing(heap->layout, step->marker) ? ROLE_PLUMBING : ROLE_NATIVE;
	site->count = 1;
	site->frames[0] = (struct v8_frame){ look_function(heap->look, &regexp) };
	return site->frames[0].function ? ROLE_COMPILED : ROLE_NATIVE;
}

static enum role frame_name(const struct v8_names *names, struct scratch *scratch,
			    struct place place, struct v8_site *site)
{
	enum { DWARF_RDI = 5 }; /* a caller passes the function in it */
	const struct v8_heap *heap = &names->heap;
	const struct v8_layout *layout = heap->layout;
	const struct v8_step *step = place.step;
	uint64_t address = place.frame->address - place.frame->is_return;
	struct v8_code code;
	struct v8_shared shared;

	if (step->marker)
		return marked_name(heap, step, site);
	if (step->is_in_binary || step->is_pc_lost ||
	    !v8_code_find(heap, &scratch->steps.hints, address, &code))
		code.tier = V8_TIER_NONE;
	if (code.tier >= V8_TIER_MAGLEV &&
	    v8_site_optimized(names, &scratch->sites, &code, place.frame->address,
			      place.frame->is_return, site))
		return ROLE_COMPILED;

	uint64_t function = code.tier == V8_TIER_BASELINE && !step->fp ?
				    register_value(heap->look, DWARF_RDI) :
				    v8_slot(heap, step, layout->slot.function);
	if (!v8_shared_load(names, v8_field(heap, function, layout->function_shared), &shared))
		return ROLE_NATIVE;
	if (!shared.script) {
		site->count = 1;
		return v8_frame_at(names, &shared, V8_NO_POSITION, site->frames) ? ROLE_BUILTIN :
										   ROLE_NATIVE;
	}

	uint64_t bytecode = v8_slot(heap, step, layout->slot.bytecode);
	if (code.tier >= V8_TIER_MAGLEV || !v8_is_object(bytecode))
		bytecode = 0;
	if (code.tier == V8_TIER_BASELINE)
		return v8_site_baseline(names, &scratch->sites, &shared, bytecode, &code, address,
					site) ?
			       ROLE_COMPILED :
			       ROLE_NATIVE;

	int64_t offset = bytecode_offset(heap, place, bytecode);
	if (!v8_site_interpreted(names, &scratch->sites, &shared, bytecode, offset, site))
		return ROLE_NATIVE;
	return bytecode && offset != INT64_MAX ? ROLE_INTERPRETED : ROLE_COMPILED;
}

static void outcome_count(struct v8 *v8, const struct v8_step *step, enum role role)
{
	if (v8->has_named || step->marker || !step->fp)
		return;
	if (role == ROLE_INTERPRETED || role == ROLE_COMPILED)
		v8->has_named = true;
	else if (role == ROLE_NATIVE && ++v8->failures == MAX_FAILURES)
		v8->runtime.problem = "V8's functions are not laid out as its version has them";
}

static bool v8_describe(struct runtime *runtime, struct look *look, const struct walk_frame *frames,
			size_t count)
{
	static const struct v8_step native;
	struct v8 *v8 = CONTAINER_OF(runtime, struct v8, runtime);
	struct scratch *scratch = look->scratch;
	const struct v8_names names = { { look, &v8->layout },
					&v8->scripts,
					&scratch->functions,
					hash_word(v8->seed, look_registry_epoch(look)) };
	/* A builtin that is no function's. If the interpreter called it, it handles a bytecode. */
	const struct walk_frame *pending = NULL;
	struct v8_site site;

	if (runtime->problem || !scratch->steps.has_generated)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct v8_step *step =
			i < scratch->steps.count ? &scratch->steps.items[i] : &native;
		struct place place = { step, &frames[i], i == 0 || pending == frames };
		enum role role = step->is_generated ? frame_name(&names, scratch, place, &site) :
						      ROLE_NATIVE;
		bool shows_address = role == ROLE_NATIVE || role == ROLE_BUILTIN ||
				     (look->keeps_interpreter && step->is_in_binary);

		outcome_count(v8, step, role);
		if (pending && (role != ROLE_INTERPRETED || look->keeps_interpreter))
			look_add_native(look, pending);
		pending = NULL;
		if (role == ROLE_NATIVE && step->is_in_binary && !step->is_pc_lost)
			pending = &frames[i];
		else if (shows_address && !step->is_pc_lost)
			look_add_native(look, &frames[i]);
		for (size_t j = 0; role >= ROLE_BUILTIN && j < site.count; j++)
			look_add_frame(look, site.frames[j].function, site.frames[j].line);
	}
	if (pending)
		look_add_native(look, pending);
	return true;
}

const struct runtime_kind runtime_v8 = {
	.name = "JavaScript",
	.language = LANGUAGE_JAVASCRIPT,
	.symbol = "v8dbg_SmiTagMask",
	.scratch_size = sizeof(struct scratch),
	.open = v8_open,
	.close = v8_close,
	.step = v8_step_out,
	.describe = v8_describe,
};
