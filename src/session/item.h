/* What a session hands out: records and samples, with their tasks, frames and names. */
#pragma once

#include "symbols/object.h"
#include "wire/chain.h"
#include "wire/recording.h"
#include "wire/sample.h"

/* A thread, for as long as it keeps one name and one program. */
struct task {
	uint32_t id;
	int32_t pid, tid;
	const char *name; /* any bytes; ":TID" if the recording does not say */
	const char *process_name; /* the name that the main thread had */
	const char *command_line; /* or NULL */
	const char *host; /* or NULL */
	uint32_t origin; /* in a series, equal pids are one process only if this is equal too */
};

/* A key for a pid or a tid of the task's host, which no other host of a series shares. */
static inline uint64_t task_key(const struct task *task, int32_t id)
{
	return (uint64_t)task->origin << 32 | (uint32_t)id;
}

/* A binary, a kernel module or a JIT's code, as the pipeline sees it. */
struct dso {
	uint32_t id;
	struct object *object; /* NULL for "[unknown]", and for the dso of cut marks */
	const char *path, *name; /* as in struct object_info */
	bool in_kernel, is_jit;
	bool is_language; /* its locations are lines of functions: see wire/language.h */
};

/* One instruction of one dso, in whichever process it runs. */
struct location {
	uint32_t id;
	bool is_return; /* a return address, named by the byte before it */
	/*
	 * Not STACK_WHOLE: this is no instruction, but the mark that stands in for missing callers.
	 */
	uint8_t cut;
	const struct dso *dso;
	uint64_t offset; /* object.h's; the address itself in "[unknown]" */
};

struct frame {
	const struct location *location;
	uint64_t address; /* at run time */
};

enum item_kind {
	ITEM_SAMPLE,
	ITEM_RECORD, /* any other record, after the pipeline has acted on it */
	ITEM_WAIT, /* a live source has no more records for now */
	ITEM_PAUSE, /* a profiler has more ready, but all that it has read has been handed out */
	ITEM_END,
};

/* Valid until the next call of session_next(). */
struct item {
	enum item_kind kind;
	const struct record *record;
	const struct recorded_event *event; /* NULL for a record that only files hold */
	const struct task *task; /* never NULL for a sample or record */
	uint64_t time;

	/* The rest is for samples. */
	const struct sample *sample;
	uint64_t period; /* the sample's, or a group member's new count */
	const struct location
		*location; /* of the ip, or of the language's frame that stands for it */
	/*
	 * Innermost first, the kernel's and then the user's; just the ip if there is no stack. If
	 * `end` is not STACK_WHOLE, the last frame is the cut mark.
	 */
	const struct frame *frames;
	uint32_t frame_count;
	enum stack_end end;
	bool unwound; /* from a copy of the stack, here and now */
};

enum function_kind {
	FUNCTION_NAMED,
	FUNCTION_INLINED, /* one for each name in a dso, wherever it was inlined */
	FUNCTION_UNNAMED, /* bounded by its unwind range if it has one, and else a single address */
	FUNCTION_CUT, /* the mark that stands in for missing callers */
};

struct function {
	uint32_t id;
	uint32_t name_id; /* dense, and equal for equal names: for views that merge by name */
	/* Its own id; or in a series, that of the function of this name in another build. */
	uint32_t series_id;
	enum function_kind kind;
	enum unresolved_reason gap; /* why it is FUNCTION_UNNAMED */
	/* As symbol_name_write() gives it; "0x0000000000001130" (its start) if unnamed; "[cut:
	 * REASON]". */
	const char *name;
	const char *linkage_name; /* as the object has it, still mangled; NULL if there is none */
	/* Other names that a user may ask for: see function_other_names_each(). Never NULL. */
	const char *other_names;
	bool is_folded; /* several functions share this code, and `name` lists them */
	const struct dso *dso;
	/* In a language's dso, the source file, which tells equal names apart; otherwise NULL. */
	const char *file;
	uint64_t start, size; /* offsets, as in struct symbol; 0 for an inlined function */
};

/* Declares `name` as each other name: "scale" for "scale(int)", or each folded function. */
#define function_other_names_each(name, function) \
	for (const char *(name) = (function)->other_names; *(name); (name) += strlen(name) + 1)

/* A location is one of these, or several if calls were inlined there. */
struct source_frame {
	const struct function *function;
	const char *file; /* or NULL. Equal names are the same pointer. */
	uint32_t line;
	uint32_t start_line; /* where `function` is defined, or 0 */
};

struct source_frames {
	const struct source_frame *frames; /* innermost first; the last is names_function()'s */
	uint32_t count; /* at least 1 */
};

/* Appends a sample's frames as the words of a stored chain (wire/chain.h). */
void item_write_chain(const struct item *item, struct output *output);
