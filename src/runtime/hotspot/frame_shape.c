#include "runtime/hotspot/frame_shape.h"

#include "unwind/scan.h"

enum { WORD = sizeof(uint64_t), RECORD_SIZE = 2 * WORD };
enum { MAX_PROLOGUE = 256, MAX_EPILOGUE = 96, MAX_ADAPTER = 1024 };

struct frame_shape frame_shape_full(const struct blob *blob)
{
	if (blob->frame_size < RECORD_SIZE)
		return FRAME_SHAPE_BARE;
	return (struct frame_shape){ blob->frame_size, RECORD_SIZE };
}

static struct cursor code_read(struct look *look, uint64_t start, uint64_t end, uint8_t *bytes,
			       size_t capacity)
{
	size_t size = MIN(end - start, capacity);

	return cursor_over(bytes, look_read(look, start, bytes, size) ? size : 0);
}

/* Adds up what the instructions from the entry have put on the stack. */
static struct frame_shape prologue_shape(struct look *look, const struct blob *nmethod, uint64_t pc)
{
	uint8_t bytes[MAX_PROLOGUE];
	struct cursor code = code_read(look, nmethod->verified_entry, pc, bytes, sizeof(bytes));
	int64_t size = WORD;
	bool has_saved_fp = false;

	while (cursor_left(&code) > 0) {
		struct instruction instruction = look->arch->decode(&code);

		if (instruction.effect == EFFECT_MOVE_SP)
			size -= instruction.amount;
		has_saved_fp |= instruction.pushes_fp || instruction.effect == EFFECT_MAKE_RECORD;
	}
	if (size < WORD || size > nmethod->frame_size)
		return (struct frame_shape){ 0 };
	return (struct frame_shape){ (uint32_t)size, has_saved_fp ? RECORD_SIZE : 0 };
}

/*
 * Follows the next few instructions. They may be what is left of an epilogue, or take back words
 * that were pushed around a call of a stub.
 */
static struct frame_shape body_shape(struct look *look, const struct blob *nmethod, uint64_t pc)
{
	uint8_t bytes[MAX_EPILOGUE];
	struct cursor code = code_read(look, pc, nmethod->stubs, bytes, sizeof(bytes));
	struct frame_shape shape = frame_shape_full(nmethod);
	int64_t height = 0, pushed = 0;
	bool pops_fp = false, has_called = false;

	while (cursor_left(&code) > 0) {
		struct instruction next = look->arch->decode(&code);
		uint64_t target = pc + (uint64_t)(code.at - bytes) + (uint64_t)next.amount;
		bool leaves = next.effect == EFFECT_RETURN ||
			      (next.effect == EFFECT_JUMP &&
			       (target < nmethod->start || target >= nmethod->end));

		if (code.failed || next.effect == EFFECT_STOP || next.effect == EFFECT_SET_SP)
			break;
		/* What follows a call that never returns is other code, which may have no frame. */
		if (leaves && height >= 0 && (pops_fp || !has_called))
			return (struct frame_shape){ (uint32_t)height + WORD,
						     pops_fp ? RECORD_SIZE : 0 };
		if (leaves || next.effect == EFFECT_JUMP || next.effect == EFFECT_JUMP_INDIRECT)
			break;
		has_called |= next.effect == EFFECT_CALL || next.effect == EFFECT_CALL_INDIRECT;
		if (next.effect != EFFECT_MOVE_SP)
			continue;
		height += next.amount;
		pops_fp |= next.loads_fp && next.amount > 0;
		/* The step that frees the frame itself takes back no pushed words. */
		if (!pops_fp && next.amount != nmethod->frame_size - RECORD_SIZE)
			pushed = MAX(pushed, height);
		else if (next.amount != WORD)
			has_called = false;
	}
	shape.size += (uint32_t)pushed;
	return shape;
}

struct frame_shape frame_shape_of_nmethod(struct look *look, const struct blob *nmethod,
					  uint64_t pc)
{
	/* Before the entry it checks the receiver's class. Its stubs pass a call on. */
	if (pc <= nmethod->verified_entry || pc >= nmethod->stubs ||
	    nmethod->frame_size < RECORD_SIZE)
		return FRAME_SHAPE_BARE;
	if (pc < nmethod->frame_complete && pc - nmethod->verified_entry <= MAX_PROLOGUE)
		return prologue_shape(look, nmethod, pc);
	return body_shape(look, nmethod, pc);
}

/* An adapter has not touched the stack while it has yet to pop the return address. */
struct frame_shape frame_shape_of_adapter(struct look *look, const struct blob *adapter,
					  uint64_t pc)
{
	uint8_t bytes[MAX_ADAPTER];
	struct cursor code = code_read(look, pc, adapter->end, bytes, sizeof(bytes));

	while (cursor_left(&code) > 0) {
		struct instruction next = look->arch->decode(&code);

		if (next.effect == EFFECT_MOVE_SP && next.amount == WORD)
			return FRAME_SHAPE_BARE;
		if (next.effect == EFFECT_JUMP_INDIRECT)
			break;
	}
	return (struct frame_shape){ 0 };
}

/* The stub of an nmethod's entry barrier pushes a word before it makes its frame record. */
static uint8_t record_gap(const struct unwind_arch *arch, struct cursor code)
{
	enum { LEAVE = 0xc9 };

	while (cursor_left(&code) > 0) {
		bool is_leave = *code.at == LEAVE;
		struct instruction next = arch->decode(&code);

		if (next.effect == EFFECT_RETURN || next.effect == EFFECT_STOP)
			break;
		if (!is_leave)
			continue;
		next = arch->decode(&code);
		if (next.effect == EFFECT_MOVE_SP && next.amount == WORD &&
		    arch->decode(&code).effect == EFFECT_RETURN)
			return WORD;
		break;
	}
	return 0;
}

struct frame_shape frame_shape_of_stub(struct look *look, const struct blob *stub, uint64_t pc,
				       bool is_return)
{
	enum { CODE_BEFORE = 2048, CODE_SIZE = 8192 };
	uint8_t bytes[CODE_SIZE];
	uint64_t start = pc - MIN(pc - stub->code, CODE_BEFORE);
	struct cursor code = code_read(look, start, stub->end, bytes, sizeof(bytes));
	struct code_site site = {
		look->arch, { bytes, cursor_left(&code) }, pc - start, is_return, CODE_JIT
	};
	struct unwind_rule rule = { 0 };
	enum scan_result result = epilogue_scan(&site, &rule);

	if (result == SCAN_TELLS)
		return (struct frame_shape){ (uint32_t)rule.cfa_offset, (uint32_t)-rule.fp_offset };
	if (stub->kind == BLOB_DISPATCH || result == SCAN_MAYBE_FRAMELESS)
		return FRAME_SHAPE_BARE;
	if (result == SCAN_NO_WAY && stub->frame_size >= RECORD_SIZE)
		return frame_shape_full(stub);
	cursor_take(&code, site.at);
	return (struct frame_shape){ .has_record = true,
				     .record_gap = record_gap(look->arch, code) };
}
