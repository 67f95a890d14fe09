/*
 * Finds the layout of a frame that no table describes by following its code to a return, and
 * counting what is taken off the stack on the way. Every path must agree, so the first will do.
 */
#include "unwind/scan.h"

enum { MAX_PATHS = 128, LARGEST_FRAME = 1 << 24, IN_REGISTER = -1 };

/* A height or a slot is an offset from the stack pointer where the scan began. */
struct path {
	size_t at;
	int64_t height;
	bool has_called, has_moved_sp;
	int64_t height_at_call; /* the greatest */
	int64_t fp_slot, link_slot; /* below 0 if they were not saved until after the start */
};

struct search {
	const struct unwind_arch *arch;
	struct bytes code;
	enum code_kind kind;
	struct visits visits;
	struct path waiting[MAX_PATHS];
	size_t waiting_count;
	bool is_frameless; /* it is a whole function, and only its calls move the stack pointer */
	/* What to go by if no path returns. */
	bool has_record, has_exit, returns_unmoved;
	struct path record; /* one that makes a frame record */
	struct path exit; /* the highest that jumps through a register */
};

enum outcome { PATH_GOES_ON, PATH_ENDS, PATH_TELLS, PATH_LOSES_SP };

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
		path->link_slot = slot + (instruction->loads_fp ? (int64_t)sizeof(uint64_t) : 0);
	path->height += instruction->amount;
	path->has_moved_sp = true;
}

/* On x86, compiled code with no frame pointer makes the same move to point at a local variable. */
static enum outcome path_make_record(struct search *search, struct path *path, int64_t distance)
{
	if (search->kind == CODE_JIT || search->arch->link != NO_REGISTER) {
		path->height += distance;
		return path->has_called ? PATH_ENDS : PATH_TELLS;
	}
	if (!path->has_called && !search->has_record) {
		search->has_record = true;
		search->record = *path;
		search->record.height += distance;
	}
	return PATH_GOES_ON;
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
		return path_make_record(search, path, instruction->amount);
	case EFFECT_RETURN:
		search->returns_unmoved |= !path->has_moved_sp;
		if (!path_can_return(search, path))
			return PATH_ENDS;
		path->height += pushed_by_call(search->arch);
		return PATH_TELLS;
	case EFFECT_CALL:
	case EFFECT_CALL_INDIRECT:
		if (!path->has_called || path->height > path->height_at_call)
			path->height_at_call = path->height;
		path->has_called = true;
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
		if (path->height >= 0 &&
		    (!path->has_called || path->height > path->height_at_call) &&
		    (!search->has_exit || path->height > search->exit.height)) {
			search->has_exit = true;
			search->exit = *path;
		}
		return PATH_ENDS;
	default:
		return PATH_ENDS;
	}
}

static enum outcome path_step(struct search *search, struct path *path)
{
	size_t at = path->at;

	if (at >= search->code.size || !visits_add(&search->visits, at))
		return PATH_ENDS;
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

/*
 * A tail call through a register leaves the stack as a return would. A jump table's or an
 * interpreter's jump does not, and is told apart only by the word on top of the stack.
 */
static bool exit_tells(const struct search *search, const struct code_site *site, struct path *path)
{
	bool pushes = search->arch->link == NO_REGISTER;
	bool is_stub = search->exit.height == 0 && !search->exit.has_called;

	*path = search->exit;
	if (!search->has_exit || !pushes)
		return false;
	/* A context switch has set the stack pointer, and its jump is its return. */
	if (site->kind == CODE_FUNCTION &&
	    code_has_effect(site->arch,
			    (struct bytes){ site->code.data, MIN(site->at, site->code.size) },
			    EFFECT_SET_SP))
		return !is_stub;
	path->height += pushed_by_call(search->arch);
	return is_stub ? site->kind != CODE_FUNCTION : site->kind != CODE_JIT;
}

enum scan_result epilogue_scan(const struct code_site *site, struct unwind_rule *rule)
{
	const struct unwind_arch *arch = site->arch;
	struct search search = {
		arch,
		site->code,
		site->kind,
		.is_frameless = site->kind == CODE_FUNCTION &&
				!code_has_effect(arch, site->code, EFFECT_MOVE_SP) &&
				!code_has_effect(arch, site->code, EFFECT_SET_SP),
		.waiting = { { site->at, .has_called = site->is_return, .fp_slot = IN_REGISTER,
			       .link_slot = IN_REGISTER } },
		.waiting_count = 1,
	};
	enum outcome outcome = PATH_ENDS;
	struct path path;

	while (outcome == PATH_ENDS && search.waiting_count > 0) {
		path = search.waiting[--search.waiting_count];
		while ((outcome = path_step(&search, &path)) == PATH_GOES_ON)
			continue;
	}
	if (outcome != PATH_TELLS && search.has_record)
		path = search.record;
	else if (outcome == PATH_LOSES_SP)
		return SCAN_LOSES_SP;
	else if (outcome == PATH_ENDS && !exit_tells(&search, site, &path))
		return search.returns_unmoved ? SCAN_MAYBE_FRAMELESS : SCAN_NO_WAY;
	rule_take_layout(rule, arch, &path);
	return rule->is_scanned ? SCAN_TELLS : SCAN_NO_WAY;
}
