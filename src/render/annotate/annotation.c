#include "render/annotate/annotation.h"

#include <elf.h>
#include <inttypes.h>

#include "base/text.h"
#include "render/annotate/language_lines.h"
#include "symbols/symbol_name.h"

/* The function's bytes that are not decoded yet. */
struct code {
	struct bytes bytes;
	uint64_t address;
	uint16_t machine;
};

struct builder {
	struct annotation *annotation;
	const struct annotation_options *options;
	struct object *object;
	bool is_live; /* the code is from the running kernel's memory */
	struct disassembler *disassembler;
	struct sources sources;
	const struct hit *next_hit, *hits_end;
	uint32_t source_row; /* the latest, or NO_ID */
	struct id_map row_by_address;
	VECTOR(uint64_t) targets; /* by row: the address of a direct branch, or 0 */
	struct output scratch;
};

static void builder_free(struct builder *builder)
{
	disassembler_close(builder->disassembler);
	sources_free(&builder->sources);
	id_map_free(&builder->row_by_address);
	vector_free(&builder->targets);
	output_free(&builder->scratch);
}

/* Moves the scratch into the annotation. */
static struct error *scratch_keep(struct builder *builder, const char **text)
{
	TRY(output_flush(&builder->scratch));
	TRY_ALLOCATE(*text = arena_text(&builder->annotation->arena,
					output_string(&builder->scratch)));
	builder->scratch.size = 0;
	return NULL;
}

static struct error *row_add(struct annotation *annotation, struct annotation_row row)
{
	row.target_row = NO_ID;
	TRY_ALLOCATE(row.weights = arena_allocate(&annotation->arena, annotation->column_count,
						  sizeof(*row.weights)));
	return vector_push(&annotation->rows, row);
}

static struct error *line_find(struct builder *builder, struct annotation_row *row)
{
	struct source_line lines[2];

	if (object_lines(builder->object, row->offset, lines, COUNT_OF(lines)) == 0)
		return NULL;
	row->file = lines[0].line ? lines[0].file : NULL;
	row->line = row->file ? lines[0].line : 0;
	if (!lines[0].function)
		return NULL;
	symbol_name_write(
		&(struct symbol){ lines[0].function, .is_overloaded = lines[0].is_overloaded },
		builder->options->mangled, &builder->scratch);
	return scratch_keep(builder, &row->inlined);
}

static bool lines_equal(const struct annotation_row *a, const struct annotation_row *b)
{
	return a->line == b->line && (!a->file || !b->file || text_equal(a->file, b->file));
}

/* Adds a source row, unless the instruction belongs under the latest. */
static struct error *source_add(struct builder *builder, const struct annotation_row *instruction)
{
	struct annotation *annotation = builder->annotation;
	struct annotation_row row = { ANNOTATION_SOURCE, .file = instruction->file,
				      .line = instruction->line, .inlined = instruction->inlined };

	if (builder->source_row == NO_ID ?
		    !row.file :
		    lines_equal(&row, &annotation->rows.items[builder->source_row]))
		return NULL;
	if (row.file)
		TRY(sources_line(&builder->sources, row.file, row.line, &builder->scratch));
	TRY(scratch_keep(builder, &row.text));
	builder->source_row = (uint32_t)annotation->rows.count;
	return row_add(annotation, row);
}

static struct error *target_name(struct builder *builder, uint64_t address, const char **name)
{
	const struct function *function = builder->annotation->function;
	struct symbol symbol = { .start = function->start };
	uint64_t offset = address;

	if (!builder->is_live && !object_offset_of(builder->object, address, &offset))
		return NULL;
	if (offset - function->start < function->size)
		output_text(&builder->scratch, function->name);
	else if ((symbol = object_symbol(builder->object, offset, 0)).name)
		symbol_name_write(&symbol, builder->options->mangled, &builder->scratch);
	else
		return NULL;
	if (offset != symbol.start)
		output_format(&builder->scratch, "+0x%" PRIx64, offset - symbol.start);
	return scratch_keep(builder, name);
}

/* The last instruction takes any that are left, so that no sample is lost. */
static void hits_take(struct builder *builder, struct annotation_row *row, bool is_last)
{
	struct annotation *annotation = builder->annotation;
	const struct hit *hit = builder->next_hit;

	for (; hit < builder->hits_end &&
	       (is_last || hit->location->offset < row->offset + row->code.size);
	     hit++) {
		weight_add(&row->weights[hit->column], hit->weight);
		weight_add(&annotation->totals[hit->column], hit->weight);
		if (builder->source_row != NO_ID)
			weight_add(
				&annotation->rows.items[builder->source_row].weights[hit->column],
				hit->weight);
	}
	builder->next_hit = hit;
}

static void unknown_note(struct annotation *annotation, const struct disassembled *instruction)
{
	if (instruction->is_guess)
		notes_add(&annotation->notes, NULL,
			  "some bytes are no instruction that capstone knows, and those just after "
			  "them may be misread");
	else if (instruction->is_unknown)
		notes_add(&annotation->notes, "a newer capstone may know them",
			  "instructions that capstone does not know are shown as bytes");
}

/* Takes the first instruction off the code. */
static struct error *instruction_add(struct builder *builder, struct code *code)
{
	struct annotation *annotation = builder->annotation;
	const struct function *function = annotation->function;
	struct annotation_row row = { ANNOTATION_INSTRUCTION, .address = code->address,
				      .offset =
					      function->start + function->size - code->bytes.size };
	struct disassembled instruction;

	disassembler_read(builder->disassembler, code->bytes, code->address, &instruction);
	unknown_note(annotation, &instruction);
	row.code = (struct bytes){ code->bytes.data, instruction.size };
	row.branch = instruction.branch;
	code->bytes.data += instruction.size;
	code->bytes.size -= instruction.size;
	code->address += instruction.size;
	TRY_ALLOCATE(row.text = arena_text(&annotation->arena, instruction.text));
	if (instruction.has_target)
		TRY(target_name(builder, instruction.target, &row.target));
	TRY(line_find(builder, &row));
	if (!builder->options->no_source)
		TRY(source_add(builder, &row));

	TRY(id_map_set(&builder->row_by_address, row.address, (uint32_t)annotation->rows.count));
	TRY(row_add(annotation, row));
	TRY(vector_extend(&builder->targets, annotation->rows.count));
	*vector_last(&builder->targets) = instruction.target_is_direct ? instruction.target : 0;
	hits_take(builder, vector_last(&annotation->rows), code->bytes.size == 0);
	return NULL;
}

static void branches_link(const struct builder *builder)
{
	struct annotation_row *rows = builder->annotation->rows.items;

	for (size_t i = 0; i < builder->targets.count; i++) {
		if (builder->targets.items[i])
			rows[i].target_row =
				id_map_get(&builder->row_by_address, builder->targets.items[i]);
		if (rows[i].target_row != NO_ID)
			rows[rows[i].target_row].is_target = true;
	}
}

static struct error *error_no_code(const struct dso *dso, const char *reason, const char *fix)
{
	struct error *error =
		error_new(ERROR_UNSUPPORTED, "cannot annotate code in %s: %s", dso->name, reason);

	return fix ? error_hint(error, "%s", fix) : error;
}

/* With no image, the code is the running kernel's, whose offsets are addresses. */
static struct error *live_code_find(struct builder *builder, const struct function *function,
				    struct code *code)
{
	builder->is_live = true;
	code->machine = ARCH_HOST == ARCH_ARM64 ? EM_AARCH64 : EM_X86_64;
	code->address = function->start;
	code->bytes = object_code(builder->object, function->start, function->size);
	if (function->size > 0 && code->bytes.size == function->size)
		return NULL;
	return error_no_code(function->dso, "neither its image nor its memory can be read",
			     "name its vmlinux with -k; or run as root on the kernel that was "
			     "recorded, if it has /proc/kcore");
}

static struct error *code_find(struct builder *builder, const struct function *function,
			       struct code *code)
{
	const struct dso *dso = function->dso;

	if (!dso->object)
		return error_no_code(dso, "it is in no mapping", NULL);
	if (dso->is_jit)
		return error_no_code(dso, "a recording does not hold generated code", NULL);
	struct object_unwind_data binary = object_unwind_data(dso->object);
	if (dso->in_kernel && !binary.machine)
		return live_code_find(builder, function, code);
	if (!binary.machine)
		return error_no_code(dso, unresolved_reason_name(binary.gap),
				     "point --symfs at the binaries that ran");
	if (function->size == 0)
		return error_no_code(dso, "no symbol says where its function begins and ends",
				     "install its debug package, or do not strip it");
	code->machine = binary.machine;
	code->bytes = object_code(dso->object, function->start, function->size);
	if (code->bytes.size != function->size ||
	    !object_address_of(dso->object, function->start, &code->address))
		return error_no_code(
			dso, "its file does not hold the function's code",
			"point --symfs at the binaries that ran, not at their debug files");
	return NULL;
}

struct error *annotation_build(struct annotation *annotation, struct session *session,
			       const struct hot_addresses *hot_addresses,
			       const struct hot_function *hot,
			       const struct annotation_options *options)
{
	object_set_want_lines(session->objects);

	const struct function *function = hot->function;
	CLEANUP(builder_free)
	struct builder builder = {
		annotation,
		options,
		function->dso->object,
		.sources = { { options->prefix, options->prefix_strip, options->symfs },
			     &annotation->notes },
		.next_hit = hot->hits,
		.hits_end = hot->hits + hot->hit_count,
		.source_row = NO_ID,
	};
	struct code code = { 0 };

	annotation->function = function;
	annotation->column_count = hot_addresses->column_count;
	TRY_ALLOCATE(annotation->totals =
			     arena_allocate(&annotation->arena, hot_addresses->column_count,
					    sizeof(*annotation->totals)));
	if (function->dso->is_language) {
		builder.sources.recorded_at = session->recording->written_at;
		return language_lines_add(annotation, hot, &builder.sources);
	}
	TRY(code_find(&builder, function, &code));
	TRY(disassembler_open(code.machine, options->intel_syntax, &builder.disassembler));
	builder.sources.built_at =
		sources_build_time(function->dso, session->recording, options->symfs);
	while (code.bytes.size > 0)
		TRY(instruction_add(&builder, &code));
	branches_link(&builder);
	return NULL;
}

void annotation_free(struct annotation *annotation)
{
	vector_free(&annotation->rows);
	notes_free(&annotation->notes);
	arena_free(&annotation->arena);
}
