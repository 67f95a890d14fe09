#include "unwind/code.h"

bool code_has_effect(const struct unwind_arch *arch, struct bytes code, enum effect effect)
{
	for (struct cursor cursor = cursor_over(code.data, code.size); cursor_left(&cursor) > 0;) {
		if (arch->decode(&cursor).effect == effect && !cursor.failed)
			return true;
	}
	return false;
}

size_t code_dead_end(const struct unwind_arch *arch, struct bytes code)
{
	for (struct cursor cursor = cursor_over(code.data, code.size); cursor_left(&cursor) > 0;) {
		enum effect effect = arch->decode(&cursor).effect;

		if (cursor.failed || effect == EFFECT_RETURN)
			break;
		if (effect == EFFECT_STOP || effect == EFFECT_JUMP ||
		    effect == EFFECT_JUMP_INDIRECT)
			return code.size - cursor_left(&cursor);
	}
	return 0;
}

size_t code_leaf_size(const struct unwind_arch *arch, struct bytes code)
{
	size_t farthest = 0; /* of the branches' targets */

	for (struct cursor cursor = cursor_over(code.data, code.size); cursor_left(&cursor) > 0;) {
		/* Zeros are padding or data, though x86 can decode them. */
		if (cursor_left(&cursor) >= 2 && cursor.at[0] == 0 && cursor.at[1] == 0 &&
		    arch->link == NO_REGISTER)
			return code.size - cursor_left(&cursor);
		struct instruction instruction = arch->decode(&cursor);
		size_t next = code.size - cursor_left(&cursor),
		       target = next + (size_t)instruction.amount;
		enum effect effect = instruction.effect;

		if (effect == EFFECT_BRANCH && target < code.size)
			farthest = MAX(farthest, target);
		if (!cursor.failed && next > farthest && effect != EFFECT_BRANCH &&
		    (effect == EFFECT_STOP || effect >= EFFECT_RETURN))
			return next;
	}
	return 0;
}

bool code_calls_and_stops(const struct unwind_arch *arch, struct bytes code)
{
	struct cursor cursor = cursor_over(code.data, code.size);
	enum effect effect;

	do
		effect = arch->decode(&cursor).effect;
	while (effect == EFFECT_NONE && !cursor.failed);
	if (effect != EFFECT_CALL || cursor.failed)
		return false;
	/* On arm64 it is usual to put no trap after such a call. */
	return arch->link != NO_REGISTER ||
	       (arch->decode(&cursor).effect == EFFECT_STOP && !cursor.failed);
}
