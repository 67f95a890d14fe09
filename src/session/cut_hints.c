#include "session/cut_hints.h"

#include "base/text.h"

/* Whether `tacho record -g` unwound the stacks, or is unwinding them now. */
static bool is_unwound_by_tacho(const struct recording *recording)
{
	vector_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;

		if (attr->sample_max_stack == CHAIN_MAX_FRAMES ||
		    (recording->extras.present && (attr->sample_type & PERF_SAMPLE_STACK_USER)))
			return true;
	}
	return false;
}

static bool command_has(const struct recording *recording, const char *flag)
{
	vector_each(word, &recording->command_line) {
		if (strstr(*word, flag))
			return true;
	}
	return false;
}

static const char *no_rule_hint(const struct recording *recording, const struct quality *quality)
{
	if (!text_after(quality->worst_cut.name, "[JIT]"))
		return "build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer";
	return command_has(recording, "+PreserveFramePointer") ?
		       NULL :
		       "have the JIT keep frame pointers: for the JVM, add "
		       "-XX:+PreserveFramePointer";
}

static const char *copy_hint(const struct recording *recording)
{
	if (command_has(recording, "--overwrite") || command_has(recording, "--per-thread"))
		return "with --overwrite or --per-thread, the rest is not read from memory";
	return "the rest is read from memory only after a process's first cut stack, and only if "
	       "tacho gets the CPU in time: record for longer, or on a less busy machine";
}

const char *cut_hint(const struct recording *recording, const struct quality *quality,
		     enum stack_end end)
{
	bool by_tacho = is_unwound_by_tacho(recording);

	switch (end) {
	case STACK_CUT_COPY:
		return by_tacho ? copy_hint(recording) :
				  "'tacho record -g' reads the rest from the thread's memory";
	case STACK_CUT_TOO_LATE:
		return "record on a less busy machine, or with CAP_SYS_NICE";
	case STACK_CUT_FORBIDDEN:
		return "'tacho doctor' says how to allow it";
	case STACK_CUT_NO_RULE:
		return no_rule_hint(recording, quality);
	case STACK_CUT_NO_BINARY:
		return by_tacho ?
			       "keep the binaries in place and readable while they are recorded" :
			       "point --symfs at the binaries that ran, or record with 'tacho "
			       "record -g', which unwinds while they are there";
	case STACK_CUT_BAD_FRAME:
		return quality->lost_in_rings ? "mmap records may be among those lost: record "
						"again with a larger -m" :
						NULL;
	case STACK_CUT_DEPTH:
		return by_tacho ? NULL :
				  "the kernel stops at kernel.perf_event_max_stack; 'tacho record "
				  "-g' goes on to 6000 frames";
	case STACK_CUT_OVERLOAD:
		return "sample less often with -F";
	case STACK_CUT_NO_REGISTERS:
		return "only x86 and 64-bit Arm code is unwound; for other code, build with frame "
		       "pointers and use --call-graph fp";
	case STACK_CUT_NO_FRAME_POINTER:
		return "record with 'tacho record -g', which needs none";
	case STACK_CUT_SKID:
		return "leave :p and :P off the event";
	default:
		return NULL;
	}
}
