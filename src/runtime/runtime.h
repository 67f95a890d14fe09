/*
 * A language runtime whose frames are read from outside, at the moment of a sample. Each has a
 * folder here, which fills in a struct runtime_kind, and a row in kinds.c.
 *
 * The process's memory is untrusted input. Every length and loop has a bound, and what does not
 * parse gives native frames, never a guess.
 */
#pragma once

#include "runtime/look.h"
#include "symbols/object.h"

/* One process's runtime. A kind embeds it in a struct of its own. */
struct runtime {
	const struct runtime_kind *kind;
	/* Why its frames cannot be read, such as an unknown version; it lasts as long as the
	 * runtime. */
	const char *_Atomic problem;
};

struct runtime_kind {
	const char *name;
	enum language language; /* no two kinds have the same */
	/* A dynamic symbol that the runtime's binary defines, and no other binary does. */
	const char *symbol;
	/* The bytes of `look->scratch`. A reader's own are zeros at first, and keep what it leaves.
	 */
	size_t scratch_size;

	/*
	 * The session's owner calls these two. The process may not have started its runtime yet.
	 * `bias` is added to the binary's own addresses. The object outlasts the runtime. NULL only
	 * when memory runs out.
	 */
	struct runtime *(*open)(struct object *object, uint64_t bias);
	void (*close)(struct runtime *runtime);

	/*
	 * Readers on several CPUs call the rest at once, each while a thread of the program waits
	 * for it. So they take a lock only around a lookup in a shared cache.
	 */

	/* As in struct walk_runtime. NULL if unwind tables describe all of the runtime's code. */
	enum runtime_step (*step)(struct runtime *runtime, struct look *look,
				  struct runtime_frame *frame);
	/*
	 * After the walk: gives the look the whole stack, innermost first, by look_add_native() and
	 * look_add_frame(). If it gives false, the stack is the walk's frames as they are.
	 */
	bool (*describe)(struct runtime *runtime, struct look *look,
			 const struct walk_frame *frames, size_t count);
};

/* One reader's scratch for each kind. All zeros is empty. */
struct runtime_scratch {
	void *by_kind[LANGUAGE_COUNT];
};

void runtime_scratch_free(struct runtime_scratch *scratch);

/* Before the walk; `runtime` may be NULL. Gives the `runtime` of struct walk_input. */
struct walk_runtime *look_begin(struct look *look, struct runtime *runtime,
				struct runtime_scratch *scratch);
/* After the walk: appends the stack to the look's words. */
void look_finish(struct look *look, const struct walk_frame *frames, size_t count);
