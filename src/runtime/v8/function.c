#include "runtime/v8/function.h"

#include "base/hash.h"

enum { MAX_NAME_SIZE = 512, MAX_FILE_SIZE = 4096 };

/* While a debugger is at work, V8 11 keeps the script in a DebugInfo. */
static uint64_t script_of(const struct v8_heap *heap, uint64_t shared)
{
	enum { DEBUG_INFO_SHARED = 8, DEBUG_INFO_SCRIPT = 24 };
	uint64_t field = v8_field(heap, shared, heap->layout->shared.script);
	uint64_t script = v8_as(heap, field, heap->layout->type.script);

	if (script || v8_field(heap, field, DEBUG_INFO_SHARED) != shared)
		return script;
	return v8_as(heap, v8_field(heap, field, DEBUG_INFO_SCRIPT), heap->layout->type.script);
}

/* Its number in the script. The script's own code is 0. */
static uint32_t literal_id(const struct v8_heap *heap, uint64_t shared)
{
	return v8_field_u32(heap, shared, heap->layout->shared.flags + (int32_t)sizeof(uint32_t));
}

bool v8_shared_load(const struct v8_names *names, uint64_t object, struct v8_shared *shared)
{
	const struct v8_heap *heap = &names->heap;

	object = v8_as(heap, object, heap->layout->type.shared);
	if (!object)
		return false;
	*shared = (struct v8_shared){ object, script_of(heap, object) };
	if (shared->script)
		shared->key = hash_word(names->seed ^ v8_script_key(heap, shared->script),
					literal_id(heap, object));
	return true;
}

/* ScopeInfo's fields are words, and its flags say which of them it has. */
enum {
	SCOPE_FLAGS = 0,
	SCOPE_LOCAL_COUNT = 2,
	SCOPE_FIXED_RANGE = 3, /* from V8 13; before, the range follows the names */
	HAS_CLASS_VARIABLE = 1 << 10,
	HAS_NAME = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
	MAX_LISTED_LOCALS = 74, /* the names of more are in one hash table */
};

static uint64_t scope_field(const struct v8_heap *heap, uint64_t scope, int64_t index)
{
	return v8_field(heap, scope, (index + 1) * V8_WORD);
}

/* Gives the name, or else the one that V8 has inferred from an assignment. */
static bool scope_read(const struct v8_heap *heap, uint64_t scope, uint64_t *name,
		       struct v8_function *function)
{
	bool has_fixed_range = heap->layout->scope_variables > SCOPE_FIXED_RANGE;
	uint64_t word = scope_field(heap, scope, SCOPE_FLAGS);
	uint32_t flags = has_fixed_range ? (uint32_t)word : (uint32_t)v8_smi(word);
	int64_t locals = v8_smi(scope_field(heap, scope, SCOPE_LOCAL_COUNT));
	int64_t at = heap->layout->scope_variables + (locals > MAX_LISTED_LOCALS ? 1 : locals) +
		     locals + !!(flags & HAS_CLASS_VARIABLE);

	*name = 0;
	if (flags & HAS_NAME) {
		*name = scope_field(heap, scope, at);
		at += 2;
	}
	if (flags & HAS_INFERRED_NAME) {
		if (v8_string_length(heap, *name) <= 0)
			*name = scope_field(heap, scope, at);
		at++;
	}
	at = has_fixed_range ? SCOPE_FIXED_RANGE : at;

	uint64_t start = scope_field(heap, scope, at), end = scope_field(heap, scope, at + 1);
	function->start = (uint32_t)v8_smi(start);
	function->end = (uint32_t)v8_smi(end);
	return locals >= 0 && v8_is_smi(start) && v8_is_smi(end) &&
	       function->start <= function->end;
}

/* Leaves `function->key` 0 if a later look may do better. */
static bool function_read(const struct v8_names *names, const struct v8_shared *shared,
			  struct v8_function *function)
{
	const struct v8_heap *heap = &names->heap;
	uint64_t string = v8_field(heap, shared->object, heap->layout->shared.scope);
	uint64_t scope = v8_as(heap, string, heap->layout->type.scope);
	char name[MAX_NAME_SIZE] = "", file[MAX_FILE_SIZE] = "";
	uint32_t line = 0;

	*function = (struct v8_function){ .end = UINT32_MAX };
	if (shared->script && literal_id(heap, shared->object) == 0)
		string = 0;
	else if (scope ? !scope_read(heap, scope, &string, function) : shared->script != 0)
		return false;
	if (v8_string_length(heap, string) > 0 &&
	    !v8_string_to_utf8(heap, string, name, sizeof(name)))
		return false;
	if (shared->script) {
		v8_script_file(heap, shared->script, file, sizeof(file));
		line = v8_script_line(names->scripts, heap, shared->script, function->start);
	} else if (!name[0]) {
		return false;
	}
	function->key = line ? shared->key : 0;
	function->address = look_function(
		heap->look,
		&(struct language_function){ LANGUAGE_JAVASCRIPT, name[0] ? name : "(anonymous)",
					     file, line });
	return function->address != 0;
}

bool v8_frame_at(const struct v8_names *names, const struct v8_shared *shared, int64_t position,
		 struct v8_frame *frame)
{
	struct v8_function *cached =
		&names->functions->by_key[shared->key % COUNT_OF(names->functions->by_key)];
	struct v8_function function = *cached;

	if (!shared->key || function.key != shared->key) {
		if (!function_read(names, shared, &function))
			return false;
		*cached = function;
	}
	*frame = (struct v8_frame){ function.address };
	if (shared->script && position >= function.start && position <= function.end)
		frame->line = v8_script_line(names->scripts, &names->heap, shared->script,
					     (uint32_t)position);
	return true;
}
