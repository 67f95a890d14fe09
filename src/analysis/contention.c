#include "analysis/contention.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "session/event_kind.h"
#include "session/symbolize.h"
#include "wire/tracepoint.h"

/* The flags of lock:contention_begin. */
enum { SPIN = 1, READ = 2, WRITE = 4, RT = 8, PER_CPU = 16, MUTEX = 32 };

/* The last is for any other flags. */
static const struct {
	const char *name;
	uint64_t flags;
} lock_types[] = {
	{ "semaphore", 0 },
	{ "spinlock", SPIN },
	{ "rwlock:R", SPIN | READ },
	{ "rwlock:W", SPIN | WRITE },
	{ "rwsem:R", READ },
	{ "rwsem:W", WRITE },
	{ "rt-mutex", RT },
	{ "rwlock-rt:R", RT | READ },
	{ "rwlock-rt:W", RT | WRITE },
	{ "pcpu-sem:R", PER_CPU | READ },
	{ "pcpu-sem:W", PER_CPU | WRITE },
	{ "mutex", MUTEX },
	{ "unknown" },
};

/* The functions between a lock's caller and the tracepoint, without their leading underscores. */
static const char *const lock_functions[] = {
	"raw_spin_*",
	"raw_read_*",
	"raw_write_*",
	"*queued_*lock_slowpath*",
	"down",
	"down_*",
	"rwsem_down_*",
	"mutex_lock*",
	"ww_mutex_lock*",
	"rt_mutex_*lock*",
	"rt_spin_lock*",
	"rt_read_lock*",
	"rt_write_lock*",
	"rtlock_slowlock*",
	"rwbase_*_lock*",
	"percpu_down_*",
	"percpu_rwsem_wait*",
	"*trace*_contention_*",
};

struct contention_reader {
	struct tracepoint tracepoint;
	bool is_begin;
	const struct tracepoint_field *address, *flags; /* NULL for any other event */
};

static uint32_t lock_type_of(uint64_t flags)
{
	uint32_t type = 0;

	/* A mutex spins before it sleeps. */
	flags = flags & MUTEX ? MUTEX : flags;
	while (type < COUNT_OF(lock_types) - 1 && lock_types[type].flags != flags)
		type++;
	return type;
}

struct error *contention_types_parse(const char *text, uint32_t *types)
{
	AUTO_FREE char *copy = strdup(text);

	TRY_ALLOCATE(copy);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		uint32_t matches = 0;

		for (size_t type = 0; type < COUNT_OF(lock_types); type++) {
			const char *after = text_after(lock_types[type].name, name);

			matches |= (uint32_t)(after && (!*after || *after == ':')) << type;
		}
		if (!matches)
			return error_hint(
				error_new(ERROR_USAGE, "unknown type of lock '%s'", name),
				"the types are semaphore, spinlock, rwlock, rwsem, rt-mutex, "
				"rwlock-rt, pcpu-sem and mutex; add :R or :W for one side");
		*types |= matches;
	}
	return NULL;
}

struct error *contention_open(struct contention *contention, const struct recording *recording)
{
	const struct recorded_event *begin = NULL, *end = NULL;

	contention->pairing =
		(struct pairing){ .nesting = NESTING_KEEP_FIRST, .payload_size = sizeof(uint32_t) };
	TRY(vector_extend(&contention->readers, recording->events.count));
	vector_each(event, &recording->events) {
		struct contention_reader *reader = &contention->readers.items[(*event)->index];

		if (event_has_trace(&(*event)->attr))
			TRY(tracepoint_parse(recording, *event, &reader->tracepoint));
		const char *name = reader->tracepoint.name ?: "";
		reader->is_begin = text_equal(name, "lock:contention_begin");
		if (!reader->is_begin && !text_equal(name, "lock:contention_end"))
			continue;
		*(reader->is_begin ? &begin : &end) = *event;
		reader->address = tracepoint_field(&reader->tracepoint, "lock_addr");
		reader->flags = tracepoint_field(&reader->tracepoint, "flags");
	}
	if (!begin || !end)
		return error_hint(error_new(ERROR_FAILED,
					    "the recording has no event lock:contention_%s",
					    begin ? "end" : "begin"),
				  "make one with 'tacho lock record'");
	if (contention->group == CONTENTION_BY_CALLER && !recorded_has_stacks(begin))
		return error_hint(
			error_new(ERROR_FAILED, "the recording has no stacks to find callers in"),
			"use --threads or --lock-addr, or record with 'tacho lock record'");
	return NULL;
}

static bool is_lock_function(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(lock_functions); i++) {
		if (fnmatch(lock_functions[i], name + strspn(name, "_"), 0) == 0)
			return true;
	}
	return false;
}

/* "NAME+0xOFFSET", or "" for the lock's own code. */
static struct error *frame_name(struct contention *contention, struct session *session,
				struct frame frame, uint32_t *name)
{
	const struct function *function;

	*name = id_map_get(&contention->name_by_address, frame.address);
	if (*name != NO_ID)
		return NULL;
	if (!frame.location)
		TRY(session_locate(session, frame.address, &frame.location));
	TRY(names_function(session, frame.location, &function));
	AUTO_FREE char *text = function->kind == FUNCTION_NAMED ?
				       text_format("%s+0x%" PRIx64, function->name,
						   frame.location->offset - function->start) :
				       text_format("0x%" PRIx64, frame.address);
	TRY_ALLOCATE(text);
	TRY(interner_add_text(&contention->names, is_lock_function(function->name) ? "" : text,
			      name));
	return id_map_set(&contention->name_by_address, frame.address, *name);
}

/* Where the session has made no frames, the sample's chain gives one with no location. */
static bool kernel_frame_at(const struct item *item, uint32_t index, struct frame *frame)
{
	const struct sample *sample = item->sample;

	*frame = (struct frame){ 0 };
	if (index < item->frame_count)
		*frame = item->frames[index];
	else if (!item->frames && index + 1 < sample->chain_length &&
		 sample->chain[0] == (uint64_t)PERF_CONTEXT_KERNEL)
		frame->address = sample->chain[index + 1];
	return frame->address >> 63 && frame->address < (uint64_t)PERF_CONTEXT_MAX;
}

/* The innermost frame has the tracepoint, so it is the lock's whatever its name. */
static struct error *caller_find(struct contention *contention, struct session *session,
				 const struct item *item, uint32_t *name)
{
	struct frame frame;

	for (uint32_t i = 1; kernel_frame_at(item, i, &frame); i++) {
		TRY(frame_name(contention, session, frame, name));
		if (*(const char *)interner_get(&contention->names, *name))
			return NULL;
	}
	return interner_add_text(&contention->names, "[unknown]", name);
}

static struct error *row_find(struct contention *contention, struct session *session,
			      const struct item *item, uint64_t address, uint32_t type,
			      uint32_t *index)
{
	struct contention_row row = { 0 };
	uint32_t name = NO_ID;
	uint64_t key;

	if (contention->group == CONTENTION_BY_ADDRESS) {
		row.address = address;
		/* A kernel address has ones in its top bits, so hosts cannot meet there. */
		key = address ^ (uint64_t)item->task->origin << 48;
		row.type = lock_types[type].name;
	} else if (contention->group == CONTENTION_BY_THREAD) {
		TRY(interner_add_text(&contention->names, item->task->name, &name));
		row.tid = item->task->tid;
		key = task_key(item->task, row.tid);
	} else {
		TRY(caller_find(contention, session, item, &name));
		key = id_pair(name, type);
		row.type = lock_types[type].name;
	}
	TRY(interner_add(&contention->keys, &key, sizeof(key), index));
	if (*index == contention->rows.count)
		TRY(vector_push(&contention->rows, row));
	if (name != NO_ID)
		contention->rows.items[*index].name = interner_get(&contention->names, name);
	return NULL;
}

struct error *contention_add(struct contention *contention, struct session *session,
			     const struct item *item)
{
	struct span *span;
	uint32_t row;

	pairing_observe(&contention->pairing, item);
	if (item->kind != ITEM_SAMPLE || item->event->index >= contention->readers.count)
		return NULL;
	const struct contention_reader *reader = &contention->readers.items[item->event->index];
	if (!reader->address)
		return NULL;
	uint64_t address = field_integer(reader->address, item->sample->raw);
	/* The idle threads of all CPUs share the tid 0, and exiting threads the tid -1. */
	uint64_t cpu = item->task->tid > 0 ? 0 : (uint64_t)item->sample->sample_id.cpu;
	uint64_t key = address ^ cpu << 48;
	if (!reader->is_begin) {
		if (!(span = pairing_end(&contention->pairing, item, key)))
			return NULL;
		memcpy(&row, span->payload, sizeof(row));
		return distribution_add(&contention->rows.items[row].waits,
					item->time - span->start);
	}
	uint32_t type = lock_type_of(field_integer(reader->flags, item->sample->raw));
	if (contention->types && !(contention->types & 1U << type))
		return NULL;
	TRY(pairing_begin(&contention->pairing, item, key, &span));
	if (span->begins > 1)
		return NULL;
	TRY(row_find(contention, session, item, address, type, &row));
	memcpy(span->payload, &row, sizeof(row));
	return NULL;
}

uint64_t contention_figure(const struct contention_row *row, enum contention_figure figure)
{
	const struct distribution *waits = &row->waits;
	const uint64_t figures[] = { waits->count, waits->total, waits->max, waits->min,
				     distribution_mean(waits) };

	return figures[figure];
}

/* Rows without waits come last. */
static int row_compare(const void *left, const void *right, void *figure)
{
	const struct contention_row *a = left, *b = right;
	enum contention_figure chosen = *(enum contention_figure *)figure;

	return COMPARE(contention_figure(b, chosen), contention_figure(a, chosen)) ?:
		       COMPARE(b->waits.total, a->waits.total)			   ?:
		       COMPARE(b->waits.count, a->waits.count);
}

void contention_sort(struct contention *contention, enum contention_figure figure)
{
	if (contention->rows.count > 1)
		qsort_r(contention->rows.items, contention->rows.count,
			sizeof(*contention->rows.items), row_compare, &figure);
	while (contention->rows.count && vector_last(&contention->rows)->waits.count == 0)
		contention->rows.count--;
}

void contention_free(struct contention *contention)
{
	vector_each(row, &contention->rows)
		distribution_free(&row->waits);
	vector_each(reader, &contention->readers)
		tracepoint_free(&reader->tracepoint);
	vector_free(&contention->rows);
	vector_free(&contention->readers);
	pairing_free(&contention->pairing);
	interner_free(&contention->keys);
	interner_free(&contention->names);
	id_map_free(&contention->name_by_address);
}
