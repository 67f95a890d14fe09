#include "perfdata/tacho_section.h"

/* A new kind of part needs no new version: readers pass over the tags that they do not know. */
enum { EXTRAS_VERSION = 1 };
enum part_tag { PART_NAMES = 1, PART_COMMAND, PART_NOTE, PART_TIMES, PART_FOREIGN };

static void part_begin(enum part_tag tag, uint64_t size, struct output *output)
{
	output_u32(output, tag);
	output_u64(output, size);
}

void extras_encode(const struct recording_extras *extras, struct output *output)
{
	output_u32(output, EXTRAS_VERSION);
	part_begin(PART_NAMES, extras->names.size, output);
	output_bytes(output, extras->names.data, extras->names.size);
	if (extras->is_foreign)
		part_begin(PART_FOREIGN, 0, output);
	if (extras->start_time) {
		part_begin(PART_TIMES, 3 * sizeof(uint64_t), output);
		output_u64(output, extras->start_time);
		output_u64(output, extras->end_time);
		output_u64(output, extras->waits_since);
	}
	vector_each(command, &extras->commands) {
		size_t size = strlen(command->text) + 1;

		part_begin(PART_COMMAND, sizeof(uint32_t) + sizeof(uint64_t) + size, output);
		output_u32(output, (uint32_t)command->pid);
		output_u64(output, command->time);
		output_bytes(output, command->text, size);
	}
	vector_each(note, &extras->notes.list) {
		const char *hint = note->hint ? note->hint : "";

		part_begin(PART_NOTE, strlen(note->message) + strlen(hint) + 3, output);
		output_bytes(output, note->message, strlen(note->message) + 1);
		output_bytes(output, hint, strlen(hint) + 1);
		output_char(output, (char)note->kind);
	}
}

static struct error *command_decode(struct cursor *part, struct recording_extras *extras)
{
	struct recorded_command command = { .pid = (int32_t)cursor_u32(part) };

	command.time = cursor_u64(part);
	command.text = cursor_text(part);
	return part->failed ? NULL : vector_push(&extras->commands, command);
}

static void note_decode(struct cursor *part, struct recording_extras *extras)
{
	enum { MAX_NOTES = 1000 };
	const char *message = cursor_text(part);
	const char *hint = cursor_text(part);
	unsigned kind = cursor_left(part) ? cursor_u8(part) : NOTE_INCOMPLETE;

	if (!part->failed && extras->notes.list.count < MAX_NOTES)
		notes_add_as(&extras->notes, kind < NOTE_KIND_COUNT ? kind : NOTE_INCOMPLETE,
			     *hint ? hint : NULL, "%s", message);
}

static void times_decode(struct cursor *part, struct recording_extras *extras)
{
	extras->start_time = cursor_u64(part);
	extras->end_time = cursor_u64(part);
	extras->waits_since = cursor_left(part) ? cursor_u64(part) : 0;
}

struct error *extras_decode(struct cursor *cursor, struct recording *recording)
{
	struct recording_extras *extras = &recording->extras;

	extras->present = true;
	if (cursor_u32(cursor) > EXTRAS_VERSION) {
		notes_add(&extras->notes, "upgrade tacho",
			  "the names saved in this recording need a newer tacho, and are not used");
		return NULL;
	}
	while (cursor_left(cursor)) {
		uint32_t tag = cursor_u32(cursor);
		struct cursor part = cursor_part(cursor, cursor_u64(cursor));

		if (tag == PART_NAMES)
			extras->names = (struct bytes){ part.at, cursor_left(&part) };
		else if (tag == PART_COMMAND)
			TRY(command_decode(&part, extras));
		else if (tag == PART_NOTE)
			note_decode(&part, extras);
		else if (tag == PART_TIMES)
			times_decode(&part, extras);
		else if (tag == PART_FOREIGN)
			extras->is_foreign = true;
		if (part.failed)
			cursor_fail(cursor);
	}
	extras->present = !extras->is_foreign;
	return NULL;
}
