#include "session/callers.h"

#include "base/text.h"

/* Stand-ins for an offset. 0 means "not computed yet", and no function starts there. */
#define ANY_FUNCTION UINT64_MAX
#define NO_FUNCTION (UINT64_MAX - 1)

static const struct unwind_rule *rule_of(const struct location *location)
{
	return &location_state_of(location)->rule;
}

/*
 * With no binary nothing can be checked. CPython's trampolines are accepted too: they leave the
 * frame pointer alone, and hide only the interpreter function that called them.
 */
static bool leads_on(const struct unwind_rule *rule)
{
	return rule->has_frame_record || rule->kind == RULE_NO_BINARY || rule->kind == RULE_THUNK;
}

/* Workers may race to compute these values, and all get the same result. */
static uint64_t remembered(uint64_t *slot, const struct location *location,
			   uint64_t (*find)(const struct location *location))
{
	uint64_t value = __atomic_load_n(slot, __ATOMIC_RELAXED);

	if (value == 0) {
		value = find(location);
		__atomic_store_n(slot, value, __ATOMIC_RELAXED);
	}
	return value;
}

enum role { ROLE_OTHER = 1, ROLE_MAIN, ROLE_START };

static uint64_t role_find(const struct location *location)
{
	static const char *const starts[] = { "__libc_start_call_main", "__libc_start_main",
					      "libc_start_main_stage2", "start_thread" };
	const char *name =
		object_bare_symbol(location->dso->object, location_instruction(location)).name;

	for (size_t i = 0; name && i < COUNT_OF(starts); i++) {
		if (text_equal(name, starts[i]))
			return ROLE_START;
	}
	return name && text_equal(name, "main") ? ROLE_MAIN : ROLE_OTHER;
}

static uint64_t role_of(const struct location *location)
{
	return remembered(&location_state_of(location)->role, location, role_find);
}

/* The C library calls main and each thread's function: none of the program's frames is beyond. */
static bool is_outermost(const struct frame *frames, size_t at)
{
	const struct unwind_rule *rule = rule_of(frames[at].location);

	if (rule->kind == RULE_OUTERMOST || rule->kind == RULE_FAKE_RETURN)
		return true;
	return at > 0 && (role_of(frames[at - 1].location) == ROLE_MAIN ||
			  role_of(frames[at].location) == ROLE_START);
}

enum stack_end callers_check_chain(struct chain_locator *locator, struct frame *frames,
				   size_t *count, enum stack_end end)
{
	if (end == STACK_CUT_NOT_SAMPLED)
		return end;
	for (size_t i = 0; i < *count; i++) {
		if (!locator->locate(locator, &frames[i])) {
			/* Only an unwind table shows that the address is truly a caller's. */
			*count = i + (i == 0 || rule_of(frames[i - 1].location)->table);
			return STACK_CUT_BAD_FRAME;
		}
		if (!leads_on(rule_of(frames[i].location))) {
			*count = i + 1;
			return is_outermost(frames, i) ? STACK_WHOLE : STACK_CUT_NO_FRAME_POINTER;
		}
	}
	/* The last frame has a caller, which the kernel could not read. */
	if (end == STACK_WHOLE && *count > 0 && rule_of(frames[*count - 1].location)->table)
		return STACK_CUT_NO_FRAME_POINTER;
	return end;
}

bool callers_resume(struct chain_locator *locator, struct frame *frames, size_t kept, size_t *count,
		    enum stack_end end)
{
	const struct unwind_rule *rule = rule_of(frames[kept - 1].location);
	size_t rest = *count - kept;

	if (rest == 0 || rule->kind != RULE_FROM_SP || rule->fp_offset != 0 ||
	    callers_check_chain(locator, frames + kept, &rest, end) != end)
		return false;
	*count = kept + rest;
	return true;
}

static uint64_t function_find(const struct location *location)
{
	uint64_t offset = location_instruction(location), start, size;

	if (!location->dso->object)
		return ANY_FUNCTION;
	if (dso_range(dso_state_of(location->dso), offset, &start, &size))
		return start;
	struct symbol symbol = object_bare_symbol(location->dso->object, offset);
	return symbol.size ? symbol.start : ANY_FUNCTION;
}

static uint64_t function_of(const struct location *location)
{
	return remembered(&location_state_of(location)->function_start, location, function_find);
}

static bool may_share_function(const struct location *one, const struct location *other)
{
	return one->dso == other->dso && function_of(one) == function_of(other);
}

static bool is_kernels(struct frame frame)
{
	return frame.location->dso->in_kernel ||
	       (!frame.location->dso->object && frame.address >> 63);
}

enum stack_end callers_check_skid(struct frame ip, struct frame *frames, size_t *count,
				  enum stack_end end)
{
	size_t first = 0;

	/* The thread may have entered the kernel since, or a function that this one calls. */
	while (first < *count && is_kernels(frames[first]) && !is_kernels(ip))
		first++;
	if (first == *count || is_kernels(frames[first]) != is_kernels(ip)) {
		/* The event's attr leaves the ip's context out of the chain. */
		return end;
	}
	for (size_t at = first; at < MIN(first + 2, *count); at++) {
		if (!may_share_function(ip.location, frames[at].location))
			continue;
		*count -= at;
		memmove(frames, frames + at, *count * sizeof(*frames));
		frames[0] = at > first ? ip : frames[0];
		return end;
	}
	frames[0] = ip;
	*count = 1;
	return STACK_CUT_SKID;
}

/* Whether the function can pass its frame on to another, as by a tail call. */
static bool may_jump_out(const struct unwind_arch *arch, struct bytes code)
{
	for (struct cursor cursor = cursor_over(code.data, code.size); cursor_left(&cursor);) {
		struct instruction instruction = arch->decode(&cursor);
		uint64_t target = (uint64_t)(cursor.at - code.data) + (uint64_t)instruction.amount;
		bool jumps =
			instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_BRANCH;

		if (cursor.failed || instruction.effect == EFFECT_JUMP_INDIRECT ||
		    (jumps && target >= code.size))
			return true;
	}
	return false;
}

/* The start of the only function that can return to this location. */
static uint64_t callee_find(const struct location *location)
{
	struct dso_state *dso = dso_state_of(location->dso);
	struct object *object = location->dso->object;
	struct bytes site = object_code(object, location->offset - CALL_SITE_SIZE, CALL_SITE_SIZE);
	uint64_t start, size;

	if (site.size != CALL_SITE_SIZE)
		return ANY_FUNCTION;
	struct instruction call = call_before(dso->unwinds_for, site.data);
	if (call.effect != EFFECT_CALL)
		return call.effect == EFFECT_NONE ? NO_FUNCTION : ANY_FUNCTION;
	if (!dso_range(dso, location->offset + (uint64_t)call.amount, &start, &size))
		return ANY_FUNCTION;
	struct bytes code = object_code(object, start, size);
	return code.size != size || may_jump_out(dso->unwinds_for, code) ? ANY_FUNCTION : start;
}

static bool may_have_called(const struct location *caller, const struct location *callee)
{
	if (!caller->is_return)
		return true;
	uint64_t start = remembered(&location_state_of(caller)->callee_start, caller, callee_find);
	return start == ANY_FUNCTION ||
	       (caller->dso == callee->dso && start == function_of(callee));
}

static bool has_same_frame(const struct location *one, const struct location *other)
{
	const struct unwind_rule *a = rule_of(one), *b = rule_of(other);

	return may_share_function(one, other) && a->kind == b->kind &&
	       a->cfa_offset == b->cfa_offset && a->return_offset == b->return_offset;
}

enum stack_end callers_check_copy(const struct location *interrupted, const struct frame *frames,
				  size_t *count, enum stack_end end)
{
	if (*count == 0)
		return end;
	/* A frame with an unexpected layout mostly shows as a first caller that is in no code. */
	bool is_sound = interrupted ? has_same_frame(frames[0].location, interrupted) :
			*count > 1  ? may_have_called(frames[1].location, frames[0].location) :
				      end != STACK_CUT_BAD_FRAME;
	if (is_sound)
		return end;
	*count = 1;
	return STACK_CUT_SKID;
}
