#include "analysis/why/stacks.h"

#include "analysis/frame_name.h"
#include "base/text.h"
#include "session/symbolize.h"
#include "wire/language.h"

/* Without glibc's version, as in pthread_mutex_lock@@GLIBC_2.2.5. */
static size_t name_length(const char *name)
{
	const char *version = strstr(name, "@@GLIBC_") ?: strstr(name, "@GLIBC_");

	return version ? (size_t)(version - name) : strlen(name);
}

/* A stripped interpreter has no name for take_gil(), and its loop is folded into Python's frames.
 */
static bool may_use_gil(const struct dso *dso, const struct function *function)
{
	static const char *const prefixes[] = { "take_gil", "drop_gil", "PyCOND_",
						"PyEval_",  "_PyEval_", "_Py_HandlePending" };

	if (dso->is_language)
		return text_equal(dso->name, language_dso_name(LANGUAGE_PYTHON));
	if (function->kind == FUNCTION_UNNAMED)
		return text_after(dso->name, "python") || text_after(dso->name, "libpython");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_after(function->name, prefixes[i]))
			return true;
	}
	return false;
}

static struct error *frame_add(struct named_stacks *stacks, const struct location *location,
			       const struct source_frame *source)
{
	const struct function *function = source->function;
	struct named_frame frame = { .origin = code_origin_of(location, source),
				     .is_unnamed = function->kind == FUNCTION_UNNAMED,
				     .may_use_gil = may_use_gil(location->dso, function) };

	stacks->scratch.size = 0;
	if (location->cut == STACK_CUT_NOT_SAMPLED)
		output_text(&stacks->scratch, "[no stack]");
	else if (frame.is_unnamed)
		frame_name_write(function, &stacks->scratch);
	else
		output_bytes(&stacks->scratch, function->name, name_length(function->name));
	TRY(output_flush(&stacks->scratch));
	TRY(interner_add_text(&stacks->names, output_string(&stacks->scratch), &frame.name));
	return vector_push(&stacks->known, frame);
}

static struct error *location_read(struct named_stacks *stacks, uint32_t id, struct frame_run *run)
{
	struct session *session = stacks->tally->session;
	const struct location *location = session->locations.items[id];
	struct source_frames source;

	TRY(vector_extend(&stacks->by_location, (size_t)id + 1));
	*run = stacks->by_location.items[id];
	if (run->count)
		return NULL;
	TRY(names_source(session, location, &source));
	*run = (struct frame_run){ (uint32_t)stacks->known.count, source.count };
	for (uint32_t i = 0; i < source.count; i++)
		TRY(frame_add(stacks, location, &source.frames[i]));
	stacks->by_location.items[id] = *run;
	return NULL;
}

struct error *named_stacks_read(struct named_stacks *stacks, uint32_t stack)
{
	const struct trie *trie = &stacks->tally->stacks;

	stacks->frames.count = stacks->origins.count = 0;
	for (; stack != TRIE_ROOT; stack = trie_parent(trie, stack)) {
		struct frame_run run;

		TRY(location_read(stacks, trie_value(trie, stack), &run));
		for (uint32_t i = run.first; i < run.first + run.count; i++) {
			TRY(vector_push(&stacks->frames, stacks->known.items[i]));
			TRY(vector_push(&stacks->origins, stacks->known.items[i].origin));
		}
	}
	stacks->site = code_origin_choose(stacks->origins.items, stacks->origins.count);
	return NULL;
}

size_t named_stacks_libc_caller(const struct named_stacks *stacks)
{
	const struct named_frame *frames = stacks->frames.items;
	size_t i = 0;

	while (i < stacks->frames.count && frames[i].origin <= CODE_LIBC)
		i++;
	return i > 0 && i < stacks->frames.count && frames[i - 1].origin == CODE_LIBC ? i : 0;
}

/* CPython builds its other locks on semaphores. */
bool named_stacks_at_gil(const struct named_stacks *stacks)
{
	size_t caller = named_stacks_libc_caller(stacks);

	if (!caller || !stacks->frames.items[caller].may_use_gil)
		return false;
	const char *call = named_stacks_name(stacks, caller - 1);

	return strstr(call, "pthread_cond_") || strstr(call, "pthread_mutex_");
}

void named_stacks_free(struct named_stacks *stacks)
{
	interner_free(&stacks->names);
	vector_free(&stacks->frames);
	vector_free(&stacks->origins);
	vector_free(&stacks->known);
	vector_free(&stacks->by_location);
	output_free(&stacks->scratch);
}
