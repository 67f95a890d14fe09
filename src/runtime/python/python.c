#include "runtime/python/python.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/python/code.h"
#include "runtime/python/frames.h"
#include "runtime/python/plumbing.h"
#include "runtime/python/thread.h"

#define EVAL_LOOP "_PyEval_EvalFrameDefault"

/* A look fails now and then, as when the thread is in the middle of a call. */
enum { FAILURES_BEFORE_A_NOTE = 16 };

static const struct wanted_export {
	const char *name;
	size_t member;
} wanted_exports[] = {
	{ "_PyRuntime", offsetof(struct python, runtime_state) },
	{ EVAL_LOOP, offsetof(struct python, eval_start) },
	{ "Py_Version", offsetof(struct python, version_address) },
	{ "PyCode_Type", offsetof(struct python, types.code) },
	{ "PyUnicode_Type", offsetof(struct python, types.string) },
	{ "PyBytes_Type", offsetof(struct python, types.bytes) },
	{ "PyFunction_Type", offsetof(struct python, types.function) },
	{ "PyCell_Type", offsetof(struct python, types.cell) },
	{ "PyDict_Type", offsetof(struct python, types.dict) },
	{ "PyTuple_Type", offsetof(struct python, types.tuple) },
	{ "PyProperty_Type", offsetof(struct python, types.property) },
	{ "PyClassMethod_Type", offsetof(struct python, types.class_method) },
	{ "PyStaticMethod_Type", offsetof(struct python, types.static_method) },
};

static bool export_note(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct python *python = context;

	address += python->bias;
	for (size_t i = 0; i < COUNT_OF(wanted_exports); i++) {
		if (text_equal(name, wanted_exports[i].name))
			memcpy((uint8_t *)python + wanted_exports[i].member, &address,
			       sizeof(address));
	}
	if (text_equal(name, EVAL_LOOP))
		python->eval_size = size;
	/* Each of these came into the stable ABI with that version. */
	if (text_equal(name, "PyIter_Send"))
		python->old_minor = 10;
	if (text_equal(name, "PyCMethod_New"))
		python->old_minor = MAX(python->old_minor, 9);
	return true;
}

static struct runtime *python_open(struct object *object, uint64_t bias)
{
	struct python *python = calloc(1, sizeof(*python));
	uint64_t offset;

	if (!python)
		return NULL;
	python->runtime.kind = &runtime_python;
	python->object = object;
	python->bias = bias;
	python->seed = hash_word(hash_word(hash_seed(), clock_now()), (uintptr_t)python);
	object_each_export(object, "Py", export_note, python);
	object_each_export(object, "_Py", export_note, python);
	/* The symbols are read here, so that the program does not wait for a reader to do it. */
	if (object_offset_of(object, python->eval_start - bias, &offset))
		object_symbol(object, offset, 0);
	return &python->runtime;
}

static void python_close(struct runtime *runtime)
{
	free(CONTAINER_OF(runtime, struct python, runtime));
}

static bool failure_count(struct python *python)
{
	if (!python->has_worked && ++python->failures == FAILURES_BEFORE_A_NOTE)
		python->runtime.problem = "its memory is not laid out as that of CPython's version";
	return false;
}

static bool has_native_frame(struct python_reader *reader, enum native_role min_role)
{
	for (size_t i = 0; i < reader->native_count; i++) {
		if (python_role_of(reader, &reader->native[i]) >= min_role)
			return true;
	}
	return false;
}

static bool layout_find(struct python_reader *reader)
{
	struct python *python = reader->python;
	uint32_t minor = python->old_minor;

	if (reader->layout_seed == python->seed)
		return true;
	reader->layout_seed = 0;
	if (python->version_address) {
		uint64_t version = look_u64(reader->look, python->version_address);

		if (!version)
			return false;
		minor = (uint32_t)(version >> 16) - (3 << 8);
	}
	if (minor < PYTHON_MIN_MINOR || minor > PYTHON_MAX_MINOR) {
		python->runtime.problem = "its version is not one of 3.9 to 3.14";
		return false;
	}
	if (!python_layout_read(reader->look, minor, python->runtime_state, &reader->layout))
		return has_native_frame(reader, ROLE_EVAL) && failure_count(python);
	reader->layout_seed = python->seed;
	return true;
}

/* With -X perf, each call of the loop goes through generated code that has the function's name. */
static bool is_trampoline(struct python_reader *reader, size_t index)
{
	const struct walk_frame *frame = &reader->native[index];

	return index > 0 && index + 1 < reader->native_count &&
	       !(frame->rule && frame->rule->table) &&
	       python_role_of(reader, frame - 1) == ROLE_EVAL &&
	       python_role_of(reader, frame + 1) != ROLE_FOREIGN;
}

static bool is_folded(struct python_reader *reader, size_t index)
{
	enum native_role role = python_role_of(reader, &reader->native[index]);
	size_t outermost_host = reader->frames[reader->frame_count - 1].host;

	/* This call of the loop runs frames that were not read, as of another interpreter. */
	if (role == ROLE_EVAL && index > outermost_host)
		return false;
	/* What a stripped interpreter runs outside all Python code is its way there from main(). */
	if (role == ROLE_UNNAMED)
		return index > outermost_host && index + 1 < reader->native_count;
	return role == ROLE_FOREIGN ? is_trampoline(reader, index) : role >= ROLE_PLUMBING;
}

/* Where the walk was cut, the Python frames beyond are still known. */
static void frames_merge(struct python_reader *reader)
{
	const struct python_frame *next = reader->frames, *end = next + reader->frame_count;
	struct look *look = reader->look;

	for (size_t i = 0; i <= reader->native_count; i++) {
		bool is_host = next < end && next->host == i;

		if (i < reader->native_count &&
		    (look->keeps_interpreter || (!is_host && !is_folded(reader, i))))
			look_add_native(look, &reader->native[i]);
		for (; next < end && next->host == i; next++) {
			if (next->function)
				look_add_frame(look, next->function, next->line);
		}
	}
}

static bool python_describe(struct runtime *runtime, struct look *look,
			    const struct walk_frame *frames, size_t count)
{
	struct python *python = CONTAINER_OF(runtime, struct python, runtime);
	struct python_reader *reader = look->scratch;

	reader->python = python;
	reader->look = look;
	reader->native = frames;
	reader->native_count = count;
	/* A library's own threads would otherwise search every thread state at each sample. */
	if (!count || (look->end == STACK_WHOLE && !has_native_frame(reader, ROLE_WORK)) ||
	    !layout_find(reader))
		return false;

	uint64_t thread = python_thread_find(reader);

	if (!thread)
		return has_native_frame(reader, ROLE_EVAL) && failure_count(python);
	if (!python_frames_read(reader, thread) || !python_frames_name(reader))
		return failure_count(python);
	if (!reader->frame_count)
		return false;
	if (!python->has_worked) {
		python->has_worked = true;
		runtime->problem = NULL;
	}
	frames_merge(reader);
	return true;
}

const struct runtime_kind runtime_python = {
	.name = "Python",
	.language = LANGUAGE_PYTHON,
	.symbol = "PyEval_EvalCode",
	.scratch_size = sizeof(struct python_reader),
	.open = python_open,
	.close = python_close,
	.describe = python_describe,
};
