/* Addresses with their names: a sample's ip, and the frames of its stack. */
#include "base/escape.h"
#include "base/text.h"
#include "render/script/writer.h"

#define FRAME_FIELDS (FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO) | FIELD(DSOFF) | FIELD(SRCLINE))

struct shown_frame {
	const struct location *location;
	const struct function *function; /* whose code it is */
	struct source_frame source; /* which may be a function inlined there */
	uint64_t offset;
};

static void symbol_write(const struct shown_frame *frame, uint64_t fields, struct output *output)
{
	const struct function *function = frame->source.function;

	output_char(output, ' ');
	escape_terminal(output, function->kind == FUNCTION_UNNAMED ? "[unknown]" : function->name);
	if ((fields & FIELD(SYMOFF)) && frame->function->kind == FUNCTION_NAMED &&
	    !frame->function->dso->is_language) {
		output_text(output, "+0x");
		output_hex(output, frame->offset - frame->function->start, 0);
	}
}

static void dso_write(const struct shown_frame *frame, uint64_t fields, struct output *output)
{
	const struct dso *dso = frame->location->dso;

	output_text(output, " (");
	escape_terminal(output, dso->path);
	if ((fields & FIELD(DSOFF)) && dso->object) {
		output_text(output, "+0x");
		output_hex(output, frame->offset, 0);
	}
	output_char(output, ')');
}

static void line_write(const struct script *script, const struct shown_frame *frame,
		       struct output *output)
{
	const struct dso *dso = frame->location->dso;
	const char *file = frame->source.file;

	output_text(output, "\n  ");
	if (file) {
		escape_terminal(output, script->options->full_paths ? file : text_base_name(file));
		output_char(output, ':');
		output_decimal(output, frame->source.line, 0);
	} else {
		escape_terminal(output, dso->name);
		output_char(output, '[');
		output_hex(output, frame->offset, 0);
		output_char(output, ']');
	}
}

static void frame_write(const struct script *script, const struct shown_frame *frame,
			uint64_t fields, struct output *output)
{
	bool inlined = frame->source.function->kind == FUNCTION_INLINED;

	if (fields & FIELD(SYM))
		symbol_write(frame, fields, output);
	if ((fields & FIELD(DSO)) && !inlined)
		dso_write(frame, fields, output);
	if ((fields & FIELD(SRCLINE)) && !frame->location->cut)
		line_write(script, frame, output);
	if (inlined)
		output_text(output, " (inlined)");
}

/* With no inlined frames shown, the line is still the instruction's own. */
static struct error *frame_describe(struct script *script, const struct location *location,
				    uint64_t fields, struct shown_frame *frame)
{
	struct source_frames source;

	*frame = (struct shown_frame){ .location = location, .offset = location->offset };
	if (fields & FIELD(SRCLINE)) {
		object_set_want_lines(script->session->objects);
		TRY(names_source(script->session, location, &source));
		frame->source = source.frames[0];
	}
	TRY(names_function(script->session, location, &frame->function));
	frame->source.function = frame->function;
	return NULL;
}

struct error *place_write(struct script *script, const struct location *location, uint64_t fields,
			  struct output *output)
{
	struct shown_frame frame;

	TRY(frame_describe(script, location, fields, &frame));
	frame_write(script, &frame, fields, output);
	return NULL;
}

struct error *ip_write(struct script *script, const struct item *item, uint64_t fields,
		       struct output *output)
{
	output_char(output, ' ');
	output_hex(output, item->sample->ip, 16);
	return place_write(script, item->location, fields, output);
}

static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = list; at && length && (at = strstr(at, name)); at++) {
		if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
			return true;
	}
	return false;
}

static struct error *frame_text_make(struct script *script, const struct frame_texts *style,
				     const struct location *location, struct frame_text *text)
{
	struct output *lines = &script->scratch;
	struct shown_frame frame;

	TRY(frame_describe(script, location, style->fields, &frame));
	/* perf shows a caller that it has unwound by an address within the call. */
	frame.offset -= style->unwound && location->is_return && !location->dso->in_kernel;
	struct source_frame only = frame.source;
	struct source_frames source = { &only, 1 };
	if (script->options->inlines && (style->fields & (FIELD(SYM) | FIELD(SRCLINE))))
		TRY(names_source(script->session, location, &source));

	lines->size = 0;
	for (uint32_t i = 0; i < source.count && !text->stops; i++) {
		frame.source = source.frames[i];
		output_char(lines, '\t');
		output_hex(lines, frame.offset, 16);
		frame_write(script, &frame, style->fields, lines);
		output_char(lines, '\n');
		text->stops = is_listed(script->options->stop_at, frame.source.function->name);
	}
	TRY(output_flush(lines));
	TRY_ALLOCATE(text->text = arena_copy(&script->arena, lines->data, lines->size));
	text->size = (uint32_t)lines->size;
	return NULL;
}

static struct error *frame_texts_find(struct script *script, uint64_t fields, bool unwound,
				      struct frame_texts **found)
{
	vector_each(texts, &script->frame_texts) {
		*found = texts;
		if (texts->fields == fields && texts->unwound == unwound)
			return NULL;
	}
	TRY(vector_push(&script->frame_texts, (struct frame_texts){ fields, unwound }));
	*found = vector_last(&script->frame_texts);
	return NULL;
}

struct error *stack_write(struct script *script, const struct item *item, uint64_t fields,
			  struct output *output)
{
	struct frame_texts *texts;

	TRY(frame_texts_find(script, fields & FRAME_FIELDS, item->unwound, &texts));
	TRY(vector_extend(&texts->by_location, script->session->locations.count));
	output_char(output, '\n');
	for (uint32_t i = 0; i < item->frame_count; i++) {
		const struct location *location = item->frames[i].location;
		struct frame_text *text = &texts->by_location.items[location->id];

		if (UNLIKELY(!text->text))
			TRY(frame_text_make(script, texts, location, text));
		output_bytes(output, text->text, text->size);
		if (text->stops)
			break;
	}
	return NULL;
}
