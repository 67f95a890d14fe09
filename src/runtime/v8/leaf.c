#include "runtime/v8/leaf.h"

enum { MAX_INSTRUCTION_SIZE = 16, MAX_INSTRUCTIONS = 400, MAX_BRANCHES = 32, WINDOW = 256 };

/* Code around the instructions that are being followed. */
struct window {
	struct look *look;
	uint64_t start;
	struct bytes bytes;
	uint8_t copy[WINDOW];
};

/* Builtins come from the binary, which saves a system call. */
static struct cursor window_at(struct window *window, uint64_t address)
{
	struct look *look = window->look;
	uint64_t offset = address - window->start;

	if (offset > window->bytes.size || window->bytes.size - offset < MAX_INSTRUCTION_SIZE) {
		window->start = address;
		window->bytes = look->code->bytes_at(look->code, address, WINDOW);
		if (!window->bytes.size && look_read(look, address, window->copy, WINDOW))
			window->bytes = (struct bytes){ window->copy, WINDOW };
		return cursor_over(window->bytes.data, window->bytes.size);
	}
	return cursor_over(window->bytes.data + offset, window->bytes.size - offset);
}

static struct instruction instruction_take(struct window *window, uint64_t *address)
{
	struct cursor code = window_at(window, *address);
	size_t before = cursor_left(&code);
	struct instruction instruction = x86_64_decode(&code);

	*address += before - cursor_left(&code);
	return code.failed ? (struct instruction){ EFFECT_STOP } : instruction;
}

/* `lea reg, [rip + table]`, with which the jump of a switch begins. */
static bool loads_table(struct window *window, uint64_t address)
{
	struct cursor code = window_at(window, address);
	uint8_t prefix = cursor_u8(&code), opcode = cursor_u8(&code), operands = cursor_u8(&code);

	return (prefix & 0xf8) == 0x48 && opcode == 0x8d && (operands & 0xc7) == 5;
}

/* `mov rbp, [rbp]`, with which a builtin takes its frame down before a tail call. */
static bool unlinks_frame(struct window *window, uint64_t address)
{
	struct cursor code = window_at(window, address);

	return cursor_u32(&code) == 0x006d8b48;
}

struct path {
	uint64_t pc;
	int64_t moved; /* the stack pointer, since the interruption */
};

struct search {
	struct window window;
	bool makes_no_tail_calls;
	unsigned budget;
	size_t branch_count;
	struct path branches[MAX_BRANCHES];
};

static void branch_add(struct search *search, uint64_t target, int64_t moved)
{
	for (size_t i = 0; i < search->branch_count; i++) {
		if (search->branches[i].pc == target)
			return;
	}
	if (search->branch_count < MAX_BRANCHES)
		search->branches[search->branch_count++] = (struct path){ target, moved };
}

/* Gives false if the path ends before it shows anything. */
static bool path_follow(struct search *search, struct path path, struct v8_leaf *leaf)
{
	bool is_in_switch = search->makes_no_tail_calls;

	for (; search->budget; search->budget--) {
		if (unlinks_frame(&search->window, path.pc))
			return leaf->has_frame = true;
		is_in_switch |= loads_table(&search->window, path.pc);
		struct instruction next = instruction_take(&search->window, &path.pc);

		switch (next.effect) {
		case EFFECT_NONE:
			break;
		case EFFECT_MOVE_SP:
			/* Between `mov rsp, rbp` and this `pop rbp`, the frame is still there. */
			if (next.loads_fp)
				return leaf->has_frame = true;
			path.moved += next.amount;
			break;
		case EFFECT_BRANCH:
		case EFFECT_JUMP:
			branch_add(search, path.pc + (uint64_t)next.amount, path.moved);
			if (next.effect == EFFECT_JUMP)
				return false;
			break;
		case EFFECT_MAKE_RECORD:
			leaf->return_offset = (int32_t)(path.moved + (int64_t)sizeof(uint64_t));
			return true;
		case EFFECT_RETURN:
		case EFFECT_JUMP_INDIRECT:
			leaf->return_offset = (int32_t)path.moved;
			return next.effect == EFFECT_RETURN || !is_in_switch;
		case EFFECT_CALL:
		case EFFECT_CALL_INDIRECT:
			/* Code with no frame calls only to abort, and a trap follows. */
			leaf->has_frame =
				instruction_take(&search->window, &path.pc).effect != EFFECT_STOP;
			return leaf->has_frame;
		case EFFECT_SET_SP:
			/* It either takes a frame down, or drops arguments after that. */
			next = instruction_take(&search->window, &path.pc);
			leaf->has_frame = next.loads_fp;
			return next.loads_fp || next.amount == -(int64_t)sizeof(uint64_t);
		case EFFECT_STOP:
			return false;
		}
	}
	return false;
}

struct v8_leaf v8_leaf_at(struct look *look, uint64_t pc, bool is_optimized)
{
	struct search search = { { look }, is_optimized, MAX_INSTRUCTIONS, 1, { { pc } } };

	for (size_t i = 0; i < search.branch_count; i++) {
		struct v8_leaf leaf = { 0 };

		if (path_follow(&search, search.branches[i], &leaf))
			return leaf;
	}
	return (struct v8_leaf){ .has_frame = true };
}

struct v8_leaf v8_leaf_in_baseline(struct look *look, uint64_t start, uint64_t pc)
{
	enum { MAX_PROLOGUE_SIZE = 32 };
	struct window window = { look };
	bool has_frame = pc - start > MAX_PROLOGUE_SIZE;

	while (!has_frame && start < pc)
		has_frame = instruction_take(&window, &start).effect != EFFECT_NONE;
	return (struct v8_leaf){ has_frame };
}

bool v8_follows_call(struct look *look, uint64_t address)
{
	uint64_t start = address - CALL_SITE_SIZE;
	struct bytes before = look->code->bytes_at(look->code, start, CALL_SITE_SIZE);
	uint8_t copy[CALL_SITE_SIZE];

	if (before.size == CALL_SITE_SIZE)
		return call_before(look->arch, before.data).effect != EFFECT_NONE;
	return look_read(look, start, copy, sizeof(copy)) &&
	       call_before(look->arch, copy).effect != EFFECT_NONE;
}
