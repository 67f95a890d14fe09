/*
 * The one pipeline from records to samples with their tasks and stacks, for files and live captures
 * alike. Workers unwind ahead in batches; items come out in the source's order, and every id is
 * given out in that order, so that nothing depends on the number of threads.
 *
 * One thread, the owner, calls everything in src/session. Tasks, dsos, locations and functions
 * never move, and last as long as the session.
 */
#pragma once

#include "session/cgroups.h"
#include "session/quality.h"
#include "symbols/object_set.h"
#include "wire/chain.h"
#include "wire/sample.h"
#include "wire/source.h"

/* A thread, for as long as it keeps one name and one program. */
struct task {
	uint32_t id;
	int32_t pid, tid;
	const char *name; /* any bytes; ":TID" if the recording does not say */
	const char *process_name; /* the name that the main thread had */
	const char *command_line; /* or NULL */
};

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
	bool is_return; /* a return address, named by the byte before it: the call's
			 */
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
	uint64_t period; /* the sample's, or a group member's count since its last sample
			  */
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

enum name_detail { NAMES_NONE, NAMES_FUNCTIONS, NAMES_SOURCE };

struct session_options {
	struct object_options objects; /* what the recording knows is filled in from it */
	unsigned threads; /* 0: $TACHO_THREADS, or else one for each CPU */
	bool skip_stacks; /* each sample has only its ip, which saves all unwinding */
	uint32_t max_stack; /* keep this many frames, with no cut mark; 0 for all */
	bool whole_groups; /* one item for a group's sample, not one for each member
			    */
	/* What the view will ask of each sampled dso, so that idle workers can read it early. */
	enum name_detail preload;
	bool keeps_interpreter; /* as in struct look */
	bool mangled; /* do not demangle */
	/* The notes cover only the samples that the owner passes to quality_count_sample(). */
	bool owner_counts_samples;
};

struct session {
	const struct recording *recording;
	struct object_set *objects;
	struct pool *pool;
	struct watch *watch; /* of a live session that unwinds; otherwise NULL */
	/* By id: everything that items have referred to so far. */
	VECTOR(const struct task *) tasks;
	VECTOR(const struct dso *) dsos;
	VECTOR(const struct location *) locations;
	VECTOR(const struct function *) functions; /* see symbolize.h */
	struct cgroups cgroups;
	struct quality quality;
	/* What was wrong with the file, as when it ended the items early; the owner may take it. */
	struct error *damage;
};

/* The source must outlast the session. */
MUST_CHECK struct error *session_open(struct source *source, const struct session_options *options,
				      struct session **session);
MUST_CHECK struct error *session_next(struct session *session, const struct item **item);
/* Any other address in the current sample's process: a branch's end, or its data address. */
MUST_CHECK struct error *session_locate(struct session *session, uint64_t address,
					const struct location **location);
/* Appends the current sample's frames as the words of a stored chain (wire/chain.h). */
void item_write_chain(const struct item *item, struct output *output);

/* Roughly the bytes that the session holds, with its objects. */
uint64_t session_size(struct session *session);
/* The time up to which records have been applied. */
uint64_t session_time(struct session *session);
/*
 * For a live session that has handed out all that it has read. The source and the stages go on in
 * `next`, which knows only the living processes. The old session can still name its locations, and
 * must be closed before the newest is.
 */
MUST_CHECK struct error *session_rotate(struct session *session, struct session **next);
/*
 * Under the same condition: appends the records that a file which begins now must have first, and
 * gives the file's recording the command lines of the living processes.
 */
MUST_CHECK struct error *session_replay(struct session *session, struct recording *into,
					struct output *records);
void session_close(struct session *session);
DEFINE_CLEANUP(struct session, session_close)
