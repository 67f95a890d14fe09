/* The fields that show the sampled code itself: its instruction and its line of source. */
#include "base/escape.h"
#include "render/script/writer.h"

enum { MAX_INSTRUCTION = 16 };

/* Nothing, as in perf, if the binary is not at hand. */
static struct error *instruction_write(struct script *script, const struct location *location,
				       uint64_t fields, struct output *output)
{
	struct object *object = location->dso->object;
	struct bytes code = object ? object_code(object, location->offset, MAX_INSTRUCTION) :
				     (struct bytes){ 0 };
	struct disassembled instruction;

	if (code.size == 0)
		return NULL;

	uint16_t machine = object_unwind_data(object).machine;

	if (!machine)
		return NULL;
	if (machine != script->machine) {
		disassembler_close(TAKE(script->disassembler));
		TRY(disassembler_open(machine, false, &script->disassembler));
		script->machine = machine;
	}
	disassembler_read(script->disassembler, code, location->offset, &instruction);
	if (instruction.is_guess)
		return NULL;
	if (fields & FIELD(INSNLEN))
		output_format(output, " ilen: %zu", instruction.size);
	output_text(output, fields & FIELD(INSN) ? " insn:" : "");
	for (size_t i = 0; (fields & FIELD(INSN)) && i < instruction.size; i++)
		output_format(output, " %02x", code.data[i]);
	return NULL;
}

/* A line is not repeated for the next sample. */
static struct error *source_write(struct script *script, const struct location *location,
				  struct output *output)
{
	const struct recording *recording = script->session->recording;
	struct source_frames source;

	object_set_want_lines(script->session->objects);
	TRY(names_source(script->session, location, &source));

	const struct source_frame *line = source.frames;

	if (!line->file ||
	    (line->file == script->last_line.file && line->line == script->last_line.line))
		return NULL;
	script->last_line = *line;
	script->scratch.size = 0;
	script->sources.built_at = sources_build_time(location->dso, recording, NULL);
	script->sources.recorded_at = recording->written_at;
	TRY(sources_line(&script->sources, line->file, line->line, &script->scratch));
	if (script->scratch.size == 0)
		return NULL;
	output_format(output, "\n|%-8u ", line->line);
	escape_terminal(output, output_string(&script->scratch));
	return NULL;
}

struct error *code_write(struct script *script, const struct item *item, uint64_t fields,
			 struct output *output)
{
	if (fields & (FIELD(INSN) | FIELD(INSNLEN)))
		TRY(instruction_write(script, item->location, fields, output));
	return fields & FIELD(SRCCODE) ? source_write(script, item->location, output) : NULL;
}
