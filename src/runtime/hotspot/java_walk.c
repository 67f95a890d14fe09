#include "runtime/hotspot/java_walk.h"

enum { WORD = sizeof(uint64_t) };
/* DWARF's numbers. Between two methods, rbx has the callee's Method and r13 the caller's sp. */
enum { RAX = 0, RBX = 3, R13 = 13 };
/* In words from an interpreted frame's fp. The tables do not have them all. */
enum { SLOT_RETURN = 1, SLOT_FP = 0, SLOT_CALLER_SP = -1, SLOT_METHOD = -3, SLOT_BYTECODE = -8 };
/* A method's arguments and locals take at most 65,535 words. */
enum { MAX_FRAME_SIZE = 1 << 20 };

static uint64_t word_at(const struct runtime_frame *frame, uint64_t base, int64_t slot)
{
	uint64_t word;

	return stack_read(frame->stack, base + (uint64_t)(slot * WORD), &word) ? word : 0;
}

/* 0 in a caller, whose registers the JVM's code does not keep. */
static uint64_t register_of(const struct runtime_frame *frame, unsigned number)
{
	return !frame->is_return && register_known(frame->registers, number) ?
		       frame->registers->values[number] :
		       0;
}

static bool is_on_stack(const struct runtime_frame *frame, uint64_t address)
{
	return address - frame->sp < MAX_FRAME_SIZE && address % WORD == 0;
}

static void frames_add(struct java_walk *walk, const struct java_frame *frames, size_t count)
{
	count = MIN(count, COUNT_OF(walk->frames) - walk->frame_count);
	memcpy(walk->frames + walk->frame_count, frames, count * sizeof(*frames));
	walk->frame_count += count;
}

static void method_add(struct java_walk *walk, struct method *method, uint64_t index)
{
	struct java_frame frame = method_frame(&walk->jvm, method, index);

	frames_add(walk, &frame, 1);
}

static bool is_return_site(struct java_walk *walk, uint64_t pc)
{
	return walk->has_site = site_find(walk->sites, &walk->jvm, pc, true, &walk->site);
}

static bool frame_move(struct runtime_frame *frame, uint64_t pc, uint64_t sp, uint64_t fp)
{
	frame->pc = pc;
	frame->sp = sp;
	frame->fp = fp;
	return true;
}

/* A return address in native code is left for the walk to check. */
static bool step_by_shape(struct java_walk *walk, struct runtime_frame *frame,
			  struct frame_shape shape, bool may_be_native)
{
	if (shape.has_record ? !is_on_stack(frame, frame->fp) : shape.size == 0)
		return false;
	uint64_t fp_depth = shape.has_record ? 2U * WORD + shape.record_gap : shape.fp_depth;
	uint64_t sp = shape.has_record ? frame->fp + fp_depth : frame->sp + shape.size;
	uint64_t pc = word_at(frame, sp, -1);
	bool is_native = may_be_native && pc && !code_heap_of(walk->jvm.vm, pc);

	return (is_native || is_return_site(walk, pc)) &&
	       frame_move(frame, pc, sp, fp_depth ? word_at(frame, sp - fp_depth, 0) : frame->fp);
}

/*
 * An adapter, and the interpreter as it enters a method, make room on the stack under the return
 * address. They hold that in rax meanwhile.
 */
static bool step_out_of_entry(struct java_walk *walk, struct runtime_frame *frame)
{
	uint64_t caller_sp = register_of(frame, R13), pc = word_at(frame, frame->sp, 0);
	bool is_on_top = is_return_site(walk, pc);

	if (frame->is_return || (!is_on_top && !is_return_site(walk, pc = register_of(frame, RAX))))
		return false;
	if (!is_on_stack(frame, caller_sp))
		caller_sp = frame->sp + (is_on_top ? WORD : 0);

	bool has_record = frame->fp >= frame->sp && frame->fp < caller_sp &&
			  word_at(frame, frame->fp, SLOT_RETURN) == pc;

	return frame_move(frame, pc, caller_sp,
			  has_record ? word_at(frame, frame->fp, SLOT_FP) : frame->fp);
}

/* Having left its frame, the interpreter has the caller's sp in rbx, and pops the address into r13.
 */
static bool step_out_of_exit(struct java_walk *walk, struct runtime_frame *frame)
{
	uint64_t caller_sp = register_of(frame, RBX), pc = register_of(frame, R13);

	if (!is_on_stack(frame, caller_sp))
		return false;
	/* The interpreter also calls its own code, from a frame that is whole. */
	if (!is_return_site(walk, pc) &&
	    (!is_return_site(walk, pc = word_at(frame, frame->sp, 0)) ||
	     walk->site.facts.kind == BLOB_INTERPRETER))
		return false;
	return frame_move(frame, pc, caller_sp, frame->fp);
}

static bool step_out_of_interpreter(struct java_walk *walk, struct runtime_frame *frame)
{
	uint64_t fp = frame->fp, r13 = register_of(frame, R13);
	struct method method;

	if (is_on_stack(frame, r13) && method_find(&walk->jvm, register_of(frame, RBX), &method) &&
	    step_out_of_entry(walk, frame)) {
		method_add(walk, &method, 0);
		return true;
	}
	if (step_out_of_exit(walk, frame))
		return true;
	if (!is_on_stack(frame, fp))
		return false;

	bool is_whole = fp - frame->sp >= -SLOT_BYTECODE * WORD;
	uint64_t pc = word_at(frame, fp, SLOT_RETURN), sp = word_at(frame, fp, SLOT_CALLER_SP);

	if (sp <= fp || !is_on_stack(frame, sp) ||
	    !method_find(&walk->jvm,
			 is_whole ? word_at(frame, fp, SLOT_METHOD) : register_of(frame, RBX),
			 &method))
		return false;
	/* The frame's bytecode pointer is brought up to date only for a call. */
	if (r13 - method.bytecodes < method.code_size)
		method_add(walk, &method, r13 - method.bytecodes);
	else
		method_add(walk, &method,
			   is_whole ? word_at(frame, fp, SLOT_BYTECODE) - method.bytecodes : 0);
	return is_return_site(walk, pc) && frame_move(frame, pc, sp, word_at(frame, fp, SLOT_FP));
}

/* Code that makes no frame record leaves fp at that of the nearest interpreted frame. */
static bool fp_is_interpreters(struct java_walk *walk, const struct runtime_frame *frame)
{
	struct method method;

	return frame->fp - frame->sp >= -SLOT_BYTECODE * WORD &&
	       word_at(frame, frame->fp, SLOT_CALLER_SP) > frame->fp &&
	       method_find(&walk->jvm, word_at(frame, frame->fp, SLOT_METHOD), &method);
}

static bool step_out_of_stub(struct java_walk *walk, struct runtime_frame *frame,
			     struct site_facts stub)
{
	if (stub.shape.has_record && frame->pc != walk->jvm.vm->call_stub_return) {
		/* The code did not tell. A return address on top of the stack shows a bare frame.
		 */
		if (!frame->is_return && step_by_shape(walk, frame, FRAME_SHAPE_BARE, false))
			return true;
		if (fp_is_interpreters(walk, frame))
			return false;
	}
	return step_by_shape(walk, frame, stub.shape, stub.may_have_native_caller);
}

static bool step_out_of_adapter(struct java_walk *walk, struct runtime_frame *frame,
				struct frame_shape shape)
{
	return shape.size && !frame->is_return ? step_by_shape(walk, frame, shape, false) :
						 step_out_of_entry(walk, frame);
}

static bool site_load(struct java_walk *walk, const struct runtime_frame *frame)
{
	const struct site_facts *facts = &walk->site.facts;
	bool has_site = walk->has_site && facts->pc == frame->pc && frame->is_return;

	walk->has_site = false;
	if (!has_site &&
	    !site_find(walk->sites, &walk->jvm, frame->pc, frame->is_return, &walk->site))
		return false;
	if (!facts->is_deopt_handler)
		return true;
	uint64_t blob = facts->blob;
	uint64_t pc = word_at(frame, frame->sp + (uint64_t)facts->original_pc_offset, 0);

	return site_find(walk->sites, &walk->jvm, pc, true, &walk->site) && facts->blob == blob &&
	       !facts->is_deopt_handler;
}

enum runtime_step java_walk_step(struct java_walk *walk, struct runtime_frame *frame)
{
	const struct site_facts *facts = &walk->site.facts;
	bool is_done;

	if (!site_load(walk, frame))
		return RUNTIME_STEP_FAILED;
	frames_add(walk, walk->site.frames, facts->frame_count);
	walk->was_interpreted = facts->kind == BLOB_INTERPRETER;
	if (walk->was_interpreted)
		is_done = step_out_of_interpreter(walk, frame);
	else if (facts->kind == BLOB_ADAPTER)
		is_done = step_out_of_adapter(walk, frame, facts->shape);
	else if (facts->kind == BLOB_NMETHOD)
		is_done = step_by_shape(walk, frame, facts->shape, false);
	else
		is_done = step_out_of_stub(walk, frame, *facts);
	return is_done ? RUNTIME_STEP_DONE : RUNTIME_STEP_FAILED;
}
