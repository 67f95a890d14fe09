#include "runtime/python/frames.h"

#include "runtime/python/plumbing.h"

/* Frames past a chain's limit are followed this far, in search of their anchor. */
enum { MAX_STEPS = 1 << 16 };
/* From 3.12: the owner of the frame that a call of the eval loop begins with, on the C stack. */
enum { OWNED_BY_EVAL = 3 };

struct link {
	struct python_frame frame;
	uint64_t previous;
	uint8_t entry_mark;
};

static bool link_read(struct python_reader *reader, uint64_t address, struct link *link)
{
	/* From 3.14 the low bits of a reference say how it is counted. */
	const uint64_t tag_bits = 3;
	const struct python_frame_layout *at = &reader->layout.frame;
	uint32_t last = MAX(MAX(at->previous, at->code), MAX(at->position, at->entry_mark));
	struct python_fields fields;

	if (!look_read(reader->look, address, fields.bytes,
		       MAX(last, at->bytecode_copy) + sizeof(uint64_t)))
		return false;
	*link = (struct link){ { address, field_u64(&fields, at->code) & ~tag_bits,
				 field_u64(&fields, at->position),
				 at->bytecode_copy ? field_u32(&fields, at->bytecode_copy) : 0 },
			       field_u64(&fields, at->previous),
			       at->entry_mark ? fields.bytes[at->entry_mark] : 0 };
	return true;
}

static uint64_t innermost_frame(struct python_reader *reader, uint64_t thread)
{
	const struct python_layout *layout = &reader->layout;
	bool is_in_c_frame = layout->minor == 11 || layout->minor == 12;
	uint64_t holder = is_in_c_frame ? look_u64(reader->look, thread + layout->c_frame) : thread;

	return look_u64(reader->look, holder + layout->current_frame);
}

uint64_t python_anchor_of(struct python_reader *reader, uint64_t thread)
{
	struct link link;

	if (reader->layout.c_frame)
		return look_u64(reader->look, thread + reader->layout.c_frame);

	uint64_t address = innermost_frame(reader, thread);

	for (int i = 0; i < MAX_STEPS && address && link_read(reader, address, &link); i++) {
		if (link.entry_mark >= OWNED_BY_EVAL)
			return address;
		address = link.previous;
	}
	return 0;
}

uint32_t python_host_of(struct python_reader *reader, uint64_t address, uint32_t first)
{
	for (uint32_t i = first; i + 1 < reader->native_count; i++) {
		const struct walk_frame *frame = &reader->native[i];

		if (frame->sp && address >= frame->sp && address < frame[1].sp &&
		    python_role_of(reader, frame) != ROLE_FOREIGN)
			return i;
	}
	return (uint32_t)reader->native_count;
}

/* Gives the frames from `*placed` on to the call of the loop that has the anchor. */
static void frames_place(struct python_reader *reader, size_t *placed, uint64_t anchor)
{
	uint32_t host =
		python_host_of(reader, anchor, *placed ? reader->frames[*placed - 1].host : 0);

	for (; *placed < reader->frame_count; ++*placed)
		reader->frames[*placed].host = host;
}

/* In 3.11 and later one call of the loop runs many frames, up to an entry mark. */
static bool shared_loop_frames_read(struct python_reader *reader, uint64_t thread)
{
	const struct python_layout *layout = &reader->layout;
	struct look *look = reader->look;
	uint64_t address = innermost_frame(reader, thread);
	uint64_t c_frame = layout->minor == 11 ? python_anchor_of(reader, thread) : 0;
	size_t placed = 0;
	struct link link;

	for (int i = 0; address && placed < COUNT_OF(reader->frames); address = link.previous) {
		if (++i > MAX_STEPS || !link_read(reader, address, &link))
			return false;
		if (layout->minor >= 12 && link.entry_mark >= OWNED_BY_EVAL) {
			frames_place(reader, &placed, address);
			continue;
		}
		if (reader->frame_count < COUNT_OF(reader->frames))
			reader->frames[reader->frame_count++] = link.frame;
		if (layout->minor > 11 || !link.entry_mark)
			continue;
		frames_place(reader, &placed, c_frame);
		c_frame = look_u64(look, c_frame + layout->previous_c_frame);
		/* The loop publishes its C frame a few instructions before it has filled it in. */
		if (link.previous != look_u64(look, c_frame + layout->current_frame))
			return false;
	}
	return placed == reader->frame_count;
}

/* 3.9 has no anchors. The loop's cold part is told by the size of its frame. */
static bool is_loop(struct python_reader *reader, uint32_t index)
{
	const struct walk_frame *frame = &reader->native[index];
	struct python *python = reader->python;
	uint64_t size = index + 1 < reader->native_count ? frame[1].sp - frame->sp : 0;

	if (!python_is_eval(python, frame)) {
		enum native_role role = python_role_of(reader, frame);

		return role == ROLE_EVAL ||
		       (role == ROLE_UNNAMED && size && size == python->eval_frame_size);
	}
	if (frame->is_return && size && !python->eval_frame_size)
		python->eval_frame_size = size;
	return true;
}

/* Where a listing of the calls of the loop has come to, innermost first. */
struct loops {
	uint64_t c_frame;
	uint32_t next;
};

/* The next one's native frame, or else the number of native frames. */
static uint32_t loops_next(struct python_reader *reader, struct loops *loops)
{
	uint32_t host = loops->next;

	if (reader->layout.c_frame) {
		host = python_host_of(reader, loops->c_frame, host);
		loops->c_frame =
			look_u64(reader->look, loops->c_frame + reader->layout.previous_c_frame);
	} else {
		while (host < reader->native_count && !is_loop(reader, host))
			host++;
	}
	loops->next = MIN(host + 1, (uint32_t)reader->native_count);
	return host;
}

/* Before 3.11 each frame has a call of the loop to itself. */
static bool own_loop_frames_read(struct python_reader *reader, uint64_t thread)
{
	struct loops loops = { reader->layout.c_frame ? python_anchor_of(reader, thread) : 0 };
	struct loops counted = loops;
	bool is_whole = reader->look->end == STACK_WHOLE;
	size_t loop_count = 0;
	struct link link;

	for (uint64_t address = innermost_frame(reader, thread);
	     address && reader->frame_count < COUNT_OF(reader->frames); address = link.previous) {
		if (!link_read(reader, address, &link))
			return false;
		reader->frames[reader->frame_count++] = link.frame;
	}
	while (loops_next(reader, &counted) < reader->native_count)
		loop_count++;
	/* The innermost call has not entered its frame yet, or has left it. */
	if (is_whole && loop_count == reader->frame_count + 1)
		loops_next(reader, &loops);
	for (size_t i = 0; i < reader->frame_count; i++) {
		uint32_t host = loops_next(reader, &loops);

		/* A loop that was not recognised only moves the frames among the native ones. */
		if (host == reader->native_count && is_whole && i > 0)
			host = reader->frames[i - 1].host;
		reader->frames[i].host = host;
	}
	return true;
}

bool python_frames_read(struct python_reader *reader, uint64_t thread)
{
	reader->frame_count = 0;
	if (!(reader->layout.minor >= 11 ? shared_loop_frames_read(reader, thread) :
					   own_loop_frames_read(reader, thread)))
		return false;
	return !reader->frame_count || reader->look->end != STACK_WHOLE ||
	       reader->frames[reader->frame_count - 1].host < reader->native_count;
}
