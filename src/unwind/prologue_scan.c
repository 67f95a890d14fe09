/*
 * Finds the layout of a frame by following its code from the function's entry, and counting what is
 * put on the stack on the way.
 */
#include "unwind/scan.h"

enum {
	MAX_PATHS = 64,
	LARGEST_FRAME = 1 << 24,
	/* With no symbol: how far back the entry is sought, and how many places are tried. */
	ENTRY_DISTANCE = 4096,
	MAX_ENTRIES = 64,
	CALL_ALIGNMENT = 16,
};

struct path {
	size_t at;
	int64_t used; /* the bytes of stack taken since the entry */
	int64_t fp_used; /* `used` after the frame pointer was pushed, or 0 */
};

/* Gives false where the path ends. */
static bool path_take(struct path *path, const struct instruction *instruction)
{
	if (instruction->effect == EFFECT_MOVE_SP)
		path->used -= instruction->amount;
	if (instruction->pushes_fp && path->fp_used == 0)
		path->fp_used = path->used;
	if (path->used < path->fp_used)
		path->fp_used = 0;
	if (instruction->effect == EFFECT_JUMP)
		path->at += (size_t)instruction->amount;
	return path->used >= 0 && path->used < LARGEST_FRAME &&
	       instruction->effect != EFFECT_STOP && instruction->effect != EFFECT_SET_SP &&
	       instruction->effect != EFFECT_RETURN && instruction->effect != EFFECT_JUMP_INDIRECT;
}

static bool path_find(const struct code_site *site, size_t entry, struct path *path)
{
	struct path waiting[MAX_PATHS] = { { entry } };
	struct visits visits = { 0 };

	for (size_t count = 1; count > 0;) {
		bool goes_on = true;

		*path = waiting[--count];
		while (goes_on && path->at != site->at && path->at >= entry &&
		       path->at < site->code.size && visits_add(&visits, path->at)) {
			struct cursor code =
				cursor_over(site->code.data + path->at, site->code.size - path->at);
			struct instruction instruction = site->arch->decode(&code);

			path->at = site->code.size - cursor_left(&code);
			goes_on = !code.failed && path_take(path, &instruction);
			if (goes_on && instruction.effect == EFFECT_BRANCH && count < MAX_PATHS) {
				waiting[count] = *path;
				waiting[count++].at += (size_t)instruction.amount;
			}
		}
		if (goes_on && path->at == site->at)
			return true;
	}
	return false;
}

/*
 * A function begins after an instruction that does not go on, or after a call that never returns.
 * Only a true entry leaves the stack aligned for the call, since a call pushes one word.
 */
static bool path_find_without_entry(const struct code_site *site, struct path *path)
{
	size_t entries[MAX_ENTRIES], count = 0, start = site->at - MIN(site->at, ENTRY_DISTANCE);
	struct cursor code = cursor_over(site->code.data + start, site->at - start);

	while (cursor_left(&code) > 0) {
		enum effect effect = site->arch->decode(&code).effect;

		if (effect == EFFECT_RETURN || effect == EFFECT_STOP || effect == EFFECT_JUMP ||
		    effect == EFFECT_JUMP_INDIRECT || effect == EFFECT_CALL)
			entries[count++ % MAX_ENTRIES] = site->at - cursor_left(&code);
	}
	for (size_t back = 1; back <= MIN(count, MAX_ENTRIES); back++) {
		if (path_find(site, entries[(count - back) % MAX_ENTRIES], path) &&
		    (path->used + site->arch->word_size) % CALL_ALIGNMENT == 0)
			return true;
	}
	return false;
}

bool prologue_scan(const struct code_site *site, struct unwind_rule *rule)
{
	int32_t word = site->arch->word_size;
	struct path path;

	if (site->arch->link != NO_REGISTER || site->at > site->code.size)
		return false;
	if (site->kind == CODE_FUNCTION ? !path_find(site, 0, &path) :
					  !site->is_return || !path_find_without_entry(site, &path))
		return false;
	rule->is_scanned = true;
	rule->cfa_offset = (int32_t)path.used + word;
	rule->return_offset = -word;
	rule->fp_offset = path.fp_used ? -(int32_t)path.fp_used - word : 0;
	return true;
}
