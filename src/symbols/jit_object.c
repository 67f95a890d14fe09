/* What a process's JIT had at an address: by its own files, or else by its parent's at the fork. */
#include "symbols/jit_object.h"

#include "symbols/private.h"

enum { MAX_ANCESTORS = 64 };

/* What an epoch stands for. It is compared as bytes, so it has no padding. */
struct jit_answer {
	const char *name;
	uint64_t start, size;
	struct jit_lines lines;
	uint64_t gap;
};

static struct jit *jit_of(struct object *object)
{
	if (!object->match.options->live)
		jit_update(object->jit, true);
	return object->jit;
}

static struct jit_answer answer_of(struct jit_choice choice)
{
	const struct jit_code *code = choice.code;

	if (!code)
		return (struct jit_answer){ .gap = NAME_NO_SYMBOL };
	if (choice.rival)
		return (struct jit_answer){ NULL, code->start, code->size, .gap = NAME_AMBIGUOUS };
	return (struct jit_answer){ code->name, code->start, code->size, code->lines };
}

static struct jit_answer answer_at(struct object *object, uint64_t address, uint64_t time,
				   unsigned depth);

/* A parent's lock is taken under its child's, and never the other way round. */
static struct jit_answer inherited_at(struct object *object, uint64_t address, unsigned depth)
{
	struct object *parent = object->mapping.forked_from;

	if (object->embedded || !parent || depth == MAX_ANCESTORS)
		return answer_of(jit_table_at(&object->jit->inherited, address, TIME_UNKNOWN));

	LOCKED(parent);

	return answer_at(parent, address, object->mapping.time, depth + 1);
}

/* By what was surely or possibly there at that time. */
static struct jit_answer answer_at(struct object *object, uint64_t address, uint64_t time,
				   unsigned depth)
{
	struct jit_table *table = jit_table_for(jit_of(object), address);
	struct jit_choice own = jit_table_at(table, address, time);

	if (depth == 0 && time != TIME_UNKNOWN)
		jit_table_mark(table, address, own);
	if (own.latest || own.rival)
		return answer_of(own);

	struct jit_answer inherited = inherited_at(object, address, depth);

	if (!own.code)
		return inherited;
	if (inherited.gap == NAME_AMBIGUOUS ||
	    (inherited.name && strcmp(inherited.name, own.code->name) != 0))
		own.rival = own.code;
	return answer_of(own);
}

static struct jit_answer answer_of_epoch(struct object *object, uint64_t address, uint64_t epoch)
{
	struct jit_answer answer;

	if (epoch == 0)
		return answer_at(object, address, TIME_UNKNOWN, 0);
	memcpy(&answer, interner_get(&object->jit->epochs, (uint32_t)epoch - 1), sizeof(answer));
	return answer;
}

struct symbol jit_object_symbol(struct object *object, uint64_t address, uint64_t epoch)
{
	struct jit_answer answer = answer_of_epoch(object, address, epoch);
	bool had_map = object->embedded && object->embedded->absence == NAME_FOUND;
	bool had_snapshot = object->embedded && object->embedded->absence == NAME_JIT_SNAPSHOT &&
			    !object->jit->mapped.takes_snapshot;

	if (answer.gap == NAME_NO_SYMBOL &&
	    (had_snapshot || object->jit->mapped.has_left_out_snapshot))
		answer.gap = NAME_JIT_SNAPSHOT;
	if (answer.gap == NAME_NO_SYMBOL && jit_is_empty(object->jit) && !had_map)
		answer.gap = NAME_NO_JIT_MAP;
	return (struct symbol){ .name = answer.name,
				.start = answer.start,
				.size = answer.size,
				.gap = (enum unresolved_reason)answer.gap };
}

bool object_jit_line(struct object *object, uint64_t address, uint64_t epoch,
		     struct source_line *line)
{
	LOCKED(object);
	struct jit_answer answer = answer_of_epoch(object, address, epoch);
	const struct jit_line *found = jit_lines_find(answer.lines, address - answer.start);

	if (found)
		*line = (struct source_line){ .file = found->file, .line = found->number };
	return found;
}

bool object_is_timed(struct object *object)
{
	if (!object->jit || object->match.options->live)
		return object->jit != NULL;

	LOCKED(object);
	struct jit *jit = jit_of(object);
	bool inherits = object->mapping.forked_from || jit->inherited.codes.count > 0;

	return jit->dumped.has_times ||
	       (jit->mapped.has_times && (inherits || jit_table_has_reuse(&jit->mapped)));
}

uint64_t object_epoch(struct object *object, uint64_t offset, uint64_t time)
{
	if (!object->jit)
		return 0;

	LOCKED(object);
	struct jit_answer answer = answer_at(object, offset, time, 0);
	uint32_t index;

	/* A line of a map may come long after its code ran, but a jitdump's times are exact. */
	if (answer.gap == NAME_NO_SYMBOL &&
	    jit_table_for(object->jit, offset) == &object->jit->mapped)
		return 0;
	if (error_discard(interner_add(&object->jit->epochs, &answer, sizeof(answer), &index)))
		return 0;
	return (uint64_t)index + 1;
}

struct error *jit_object_add_epoch(struct object *object, const struct symbol *symbol,
				   const struct jit_lines *lines, uint64_t *epoch)
{
	struct jit_answer answer = { symbol->name, symbol->start, symbol->size, *lines,
				     symbol->gap };
	uint32_t index;

	TRY(interner_add(&object->jit->epochs, &answer, sizeof(answer), &index));
	*epoch = (uint64_t)index + 1;
	return NULL;
}

bool jit_object_inherited(struct object *object, uint64_t address, struct jit_code *code)
{
	struct jit_answer answer = inherited_at(object, address, 0);

	*code = (struct jit_code){ answer.name, answer.start, answer.size, .by = TIME_UNKNOWN,
				   .lines = answer.lines };
	return answer.name != NULL;
}
