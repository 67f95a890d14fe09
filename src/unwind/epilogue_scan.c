/*
 * Finds the layout of a frame that no table describes by following its code to a return, and
 * counting what is taken off the stack on the way. Every path must agree, so the first will do.
 */
#include "unwind/rule.h"

enum { MAX_INSTRUCTIONS = 2048, MAX_PATHS = 32, LARGEST_FRAME = 1 << 24, IN_REGISTER = -1 };

/* Heights and slots are from the stack pointer at the start. */
struct path {
	size_t at;
	int64_t height;
	bool has_called;
	int64_t height_at_call;
	int64_t fp_slot, link_slot; /* below 0 if they were not saved until after the start */
};

struct search {
	const struct unwind_arch *arch;
	struct bytes code;
	uint8_t visited[EPILOGUE_SCAN_SIZE / 8];
	struct path waiting[MAX_PATHS];
	size_t waiting_count;
	unsigned instructions;
	bool is_frameless; /* it is a whole function, and only its calls move the stack pointer */
	bool leaves_untouched; /* a path jumps through a register with the stack as it was */
};

enum outcome { PATH_GOES_ON, PATH_ENDS, PATH_TELLS, PATH_LOSES_SP };

static int64_t pushed_by_call(const struct unwind_arch *arch)
{
	return arch->link == NO_REGISTER ? WORD_SIZE : 0;
}

/* After a call that never returns comes other code, which has no frame to give up. */
static bool path_can_return(const struct search *search, const struct path *path)
{
	if (path->has_called && path->height <= path->height_at_call && !search->is_frameless)
		return false;
	return !path->has_called || search->arch->link == NO_REGISTER ||
	       path->link_slot != IN_REGISTER;
}

static void path_move_sp(struct path *path, const struct instruction *instruction)
{
	int64_t slot = path->height + instruction->slot;

	if (instruction->loads_fp)
		path->fp_slot = slot;
	if (instruction->loads_link)
		path->link_slot = slot + (instruction->loads_fp ? WORD_SIZE : 0);
	path->height += instruction->amount;
}

/* With PATH_TELLS, the path's height is the CFA's. */
static enum outcome path_take(struct search *search, struct path *path,
			      const struct instruction *instruction)
{
	switch (instruction->effect) {
	case EFFECT_NONE:
		return PATH_GOES_ON;
	case EFFECT_MOVE_SP:
		path_move_sp(path, instruction);
		return PATH_GOES_ON;
	case EFFECT_SET_SP:
		return PATH_LOSES_SP;
	case EFFECT_MAKE_RECORD:
		path->height += instruction->amount;
		return path->has_called ? PATH_ENDS : PATH_TELLS;
	case EFFECT_RETURN:
		if (!path_can_return(search, path))
			return PATH_ENDS;
		path->height += pushed_by_call(search->arch);
		return PATH_TELLS;
	case EFFECT_CALL:
	case EFFECT_CALL_INDIRECT:
		path->has_called = true;
		path->height_at_call = path->height;
		return PATH_GOES_ON;
	case EFFECT_BRANCH:
		if (search->waiting_count < MAX_PATHS) {
			search->waiting[search->waiting_count] = *path;
			search->waiting[search->waiting_count++].at += (size_t)instruction->amount;
		}
		return PATH_GOES_ON;
	case EFFECT_JUMP:
		path->at += (size_t)instruction->amount;
		return PATH_GOES_ON;
	case EFFECT_JUMP_INDIRECT:
		search->leaves_untouched |= !path->has_called && path->height == 0;
		return PATH_ENDS;
	default:
		return PATH_ENDS;
	}
}

static enum outcome path_step(struct search *search, struct path *path)
{
	size_t at = path->at;

	if (at >= search->code.size || (search->visited[at / 8] >> at % 8 & 1) ||
	    search->instructions++ >= MAX_INSTRUCTIONS)
		return PATH_ENDS;
	search->visited[at / 8] |= (uint8_t)(1 << at % 8);
	struct cursor code = cursor_over(search->code.data + at, search->code.size - at);
	struct instruction instruction = search->arch->decode(&code);
	path->at = search->code.size - cursor_left(&code);
	return code.failed ? PATH_ENDS : path_take(search, path, &instruction);
}

static void rule_take_layout(struct unwind_rule *rule, const struct unwind_arch *arch,
			     const struct path *path)
{
	int64_t cfa = path->height, pushed = pushed_by_call(arch);

	if (cfa < pushed || cfa > LARGEST_FRAME || path->fp_slot >= cfa || path->link_slot >= cfa)
		return;
	rule->is_scanned = true;
	rule->cfa_offset = (int32_t)cfa;
	rule->return_offset = (int32_t)(path->link_slot < 0 ? -pushed : path->link_slot - cfa);
	rule->fp_offset = (int32_t)(path->fp_slot < 0 ? 0 : path->fp_slot - cfa);
}

static bool moves_sp(const struct unwind_arch *arch, struct bytes function)
{
	for (struct cursor code = cursor_over(function.data, function.size);
	     cursor_left(&code) > 0;) {
		enum effect effect = arch->decode(&code).effect;

		if (effect == EFFECT_MOVE_SP || effect == EFFECT_SET_SP)
			return true;
	}
	return false;
}

void rule_from_epilogue(struct unwind_rule *rule, const struct unwind_arch *arch, struct bytes code,
			size_t at, bool is_return)
{
	bool is_function = rule->depth != RULE_NO_DEPTH;
	const struct path start = { at, .has_called = is_return, .fp_slot = IN_REGISTER,
				    .link_slot = IN_REGISTER };
	struct search search = { arch,
				 { code.data, MIN(code.size, EPILOGUE_SCAN_SIZE) },
				 .is_frameless = is_function && !moves_sp(arch, code),
				 .waiting = { start },
				 .waiting_count = 1 };
	enum outcome outcome = PATH_ENDS;
	struct path path;

	while (outcome == PATH_ENDS && search.waiting_count > 0) {
		path = search.waiting[--search.waiting_count];
		while ((outcome = path_step(&search, &path)) == PATH_GOES_ON)
			continue;
	}
	/*
	 * A stub that only passes the call on has no return of its own. Nor has an interpreter's
	 * handler: that is told apart only by the word on top of the stack, which is no address.
	 */
	bool is_stub = outcome == PATH_ENDS && search.leaves_untouched && !is_function &&
		       arch->link == NO_REGISTER;
	if (is_stub) {
		path = start;
		path.height = pushed_by_call(arch);
	}
	if (is_stub || outcome == PATH_TELLS)
		rule_take_layout(rule, arch, &path);
}
