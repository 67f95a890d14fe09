#include "symbols/jit/jit.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbols/jit/jit_origin.h"
#include "symbols/locate/process.h"

enum { READ_STEP = 256 * 1024, MIN_GROWTH = 256 * 1024, ENTRY_SIZE_LIMIT = 256 * 1024 * 1024 };

/* A file's time is that of the kernel's last tick, so it can be this much early. */
#define TICK_LIMIT (20 * MILLISECOND)

static const char *root_of(const struct jit *jit)
{
	return jit->options->symfs && !jit->options->live ? jit->options->symfs : "";
}

struct jit *jit_open(const struct object_options *options, const struct object_mapping *mapping)
{
	struct jit *jit = malloc(sizeof(*jit));
	struct path path;

	if (!jit)
		return NULL;
	*jit = (struct jit){ .options = options,
			     .pid = mapping->pid,
			     .inner_pid = mapping->pid,
			     .folder = -1,
			     .process_time = mapping->process_time,
			     .map.fd = -1 };
	if (options->live) {
		struct process_view view = process_view_of(mapping->pid, mapping->tid);

		jit->inner_pid = process_inner_pid(mapping->pid);
		jit->fresh_after = process_start_time(mapping->pid);
		if (view.is_foreign)
			jit->folder = open(path_format(&path, "%s/tmp", view.root),
					   O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	return jit;
}

/* Pids come round again, and nobody deletes the maps of the processes that had them. */
static int open_fresh(const struct jit *jit, int folder, const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = regular_file_open(folder, path, &status);

	if (fd < 0 || time_from_timespec(status.st_mtim) + TICK_LIMIT < jit->fresh_after)
		return -1;
	return fd_take(&fd);
}

/* What the user has put under --symfs is taken on the user's word. */
static int open_named(struct jit *jit, const char *root, const char *name, bool is_dump)
{
	const struct object_mapping process = { .pid = jit->pid,
						.process_time = jit->process_time };
	struct stat status;
	struct path path;

	path_format(&path, "%s%s", root, name);
	if (*root && !jit->options->live)
		return regular_file_open(AT_FDCWD, path.text, &status);

	AUTO_CLOSE int fd = open_fresh(jit, AT_FDCWD, path.text);
	const char *objection = fd < 0 || jit->options->live ?
					NULL :
					jit_file_objection(jit->options, &process, fd, is_dump);

	if (!objection)
		return fd_take(&fd);
	jit->objection = objection;
	jit->refused = arena_text(&jit->mapped.names, name);
	return -1;
}

static int open_map(struct jit *jit)
{
	struct path path;

	if (jit->folder >= 0)
		return open_fresh(jit, jit->folder,
				  path_format(&path, "perf-%d.map", jit->inner_pid));
	path_format(&path, "/tmp/perf-%d.map", jit->inner_pid);

	int fd = open_named(jit, root_of(jit), path.text, false);

	jit->mapped.takes_snapshot = fd >= 0 && *root_of(jit);
	return fd < 0 && *root_of(jit) ? open_named(jit, "", path.text, false) : fd;
}

/* /proc shows a parent's dump in its child too, though the two have gone their own ways since. */
static bool is_parents_dump(const struct jit *jit, const struct object_mapping *mapping)
{
	long pid = strtol(text_base_name(mapping->path) + strlen("jit-"), NULL, 10);

	return mapping->time == 0 && pid != jit->pid && pid != jit->inner_pid && !*root_of(jit);
}

struct error *jit_add_dump(struct jit *jit, const struct object_mapping *mapping)
{
	struct jit_dump dump = { .state.use_times = jit->options->monotonic };
	struct process_view view = { 0 };

	vector_each(known, &jit->dumps)
		if (text_equal(known->path, mapping->path))
			return NULL;
	if (is_parents_dump(jit, mapping))
		return NULL;
	TRY_ALLOCATE(dump.path = arena_text(&jit->dumped.names, mapping->path));
	TRY(vector_reserve(&jit->dumps, jit->dumps.count + 1));
	if (jit->options->live)
		view = process_view_of(jit->pid, 0);
	dump.file.fd = open_named(jit, view.is_foreign ? view.root : root_of(jit), dump.path, true);
	if (dump.file.fd < 0)
		return NULL;
	dump.is_reopened =
		jit->options->live && !view.is_foreign && !file_is_on_root_mount(dump.file.fd);
	if (dump.is_reopened)
		cleanup_close(&dump.file.fd);
	jit->finished = false;
	return vector_push(&jit->dumps, dump);
}

/* Appends more of the file to what is pending. */
static bool read_more(struct jit_file *file)
{
	char *space = file->fd >= 0 && file->pending.size < ENTRY_SIZE_LIMIT ?
			      output_claim(&file->pending, READ_STEP) :
			      NULL;

	if (!space)
		return false;

	ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, space, READ_STEP, (off_t)file->offset));

	file->pending.size -= READ_STEP - (size_t)MAX(got, 0);
	file->offset += (uint64_t)MAX(got, 0);
	return got > 0;
}

static void keep_rest(struct jit_file *file, const struct cursor *rest)
{
	memmove(file->pending.data, rest->at, cursor_left(rest));
	file->pending.size = cursor_left(rest);
}

static struct error *parse_map(struct jit *jit, struct jit_table *table)
{
	struct cursor input = cursor_over(jit->map.pending.data, jit->map.pending.size);

	TRY(perf_map_parse(&input, 0, TIME_UNKNOWN, table));
	keep_rest(&jit->map, &input);
	return NULL;
}

/*
 * A map has no times, but a line that is new was written since the last look. That dates its code
 * only if the runtime writes each line at once: a buffered file stops at a multiple of a block.
 */
static void date_new_lines(struct jit *jit, size_t first, uint64_t looked_at)
{
	struct stat status;
	uint64_t by = clock_now();

	/* A write in progress stops at a block too, but SEEK_HOLE waits for it. */
	jit->map_is_late |= jit->map.offset % 4096 == 0 && jit->map.pending.size > 0 &&
			    lseek(jit->map.fd, 0, SEEK_HOLE) % 4096 == 0;
	if (first == jit->mapped.codes.count || fstat(jit->map.fd, &status) != 0)
		return;

	/* The file's time is that of its last line. */
	uint64_t age = clock_read(CLOCK_REALTIME) - time_from_timespec(status.st_mtim);

	if (age > TICK_LIMIT && age < by - looked_at)
		by -= age - TICK_LIMIT;
	/* Each line gets a time of its own, so that any choice of lines keeps their order. */
	if (first > 0)
		by = MAX(by, jit->mapped.codes.items[first - 1].by + 1);
	for (size_t i = first; i < jit->mapped.codes.count; i++) {
		jit->mapped.codes.items[i].after = jit->map_is_late ? 0 : looked_at;
		jit->mapped.codes.items[i].by = by++;
	}
	jit->mapped.has_times = true;
}

static uint64_t tail_hash(const struct jit_file *file)
{
	char tail[128];
	size_t size = MIN(file->offset, sizeof(tail));
	ssize_t got = pread(file->fd, tail, size, (off_t)(file->offset - size));

	return hash_bytes(0, tail, (size_t)MAX(got, 0));
}

/* The JVM writes its map anew each time, and then no line says when its code came. */
static void restart_map(struct jit *jit)
{
	jit->map.offset = jit->map.pending.size = 0;
	jit->map_is_late = true;
}

/* Whether another file has taken the map's place. That one is then the map. */
static bool reopen_map(struct jit *jit)
{
	struct stat status;
	bool is_unlinked = fstat(jit->map.fd, &status) == 0 && status.st_nlink == 0;
	int fd = is_unlinked ? open_map(jit) : -1;

	if (fd < 0)
		return false;
	cleanup_close(&jit->map.fd);
	jit->map.fd = fd;
	restart_map(jit);
	return true;
}

/* A JIT may fill a range many times between two looks, the more the later a look comes. */
static struct error *read_live_map(struct jit *jit)
{
	CLEANUP(jit_table_free) struct jit_table lines = { 0 };
	uint64_t thinned_size = 0;

	while (read_more(&jit->map)) {
		TRY(parse_map(jit, &lines));
		if (lines.size < 2 * thinned_size + READ_STEP)
			continue;
		CLEANUP(jit_table_free) struct jit_table all = lines;

		lines = (struct jit_table){ 0 };
		TRY(jit_table_add_thinned(&lines, &all));
		thinned_size = lines.size;
	}
	return jit_table_add_thinned(&jit->mapped, &lines);
}

static struct error *read_map(struct jit *jit)
{
	if (jit->options->live)
		return read_live_map(jit);
	while (read_more(&jit->map))
		TRY(parse_map(jit, &jit->mapped));
	return NULL;
}

static struct error *update_map(struct jit *jit)
{
	size_t first = jit->mapped.codes.count;
	uint64_t looked_at = jit->map_read_at;

	jit->map_read_at = clock_now();
	if (jit->map.fd < 0 && jit->map.offset == 0)
		jit->map.fd = open_map(jit);
	if (jit->map.offset > 0 && tail_hash(&jit->map) != jit->map_tail)
		restart_map(jit);
	TRY(read_map(jit));
	if (reopen_map(jit))
		TRY(read_map(jit));
	jit->map_tail = jit->map.offset > 0 ? tail_hash(&jit->map) : 0;
	if (jit->finished && jit->map.pending.size > 0 && jit->map.offset % 4096 != 0) {
		output_char(&jit->map.pending, '\n');
		TRY(parse_map(jit, &jit->mapped));
	}
	if (jit->options->live && jit->options->monotonic)
		date_new_lines(jit, first, looked_at);
	return NULL;
}

static struct error *update_dump(struct jit *jit, struct jit_dump *dump)
{
	while (read_more(&dump->file)) {
		struct cursor input = cursor_over(dump->file.pending.data, dump->file.pending.size);

		TRY(jitdump_parse(&dump->state, &input, &jit->dumped));
		keep_rest(&dump->file, &input);
	}
	jit->has_cycle_times |= dump->state.has_cycle_times;
	return NULL;
}

static void release_files(struct jit *jit)
{
	cleanup_close(&jit->folder);
	cleanup_close(&jit->map.fd);
	output_free(&jit->map.pending);
	vector_each(dump, &jit->dumps) {
		cleanup_close(&dump->file.fd);
		output_free(&dump->file.pending);
	}
}

void jit_update(struct jit *jit, bool is_last)
{
	if (jit->finished)
		return;
	jit->finished = is_last || process_is_gone(jit->pid);
	error_discard(update_map(jit));
	vector_each(dump, &jit->dumps) {
		if (dump->is_reopened)
			dump->file.fd = open_fresh(jit, AT_FDCWD, dump->path);
		error_discard(update_dump(jit, dump));
		if (dump->is_reopened)
			cleanup_close(&dump->file.fd);
	}
	if (jit->finished)
		release_files(jit);
}

struct jit_table *jit_table_for(struct jit *jit, uint64_t address)
{
	return ranges_find(jit_table_ranges(&jit->dumped), address) ? &jit->dumped : &jit->mapped;
}

uint64_t jit_size(const struct jit *jit)
{
	return jit->dumped.size + jit->mapped.size;
}

bool jit_has_grown(const struct jit *jit)
{
	return !jit->finished && jit_size(jit) > jit->first_size + jit->first_size / 4 + MIN_GROWTH;
}

/* The dump refers to entries by index, and has text in the arena of its table. */
static struct error *dump_carry(struct jit *jit, const struct jit_dump *old,
				const uint32_t *moved_to)
{
	const struct id_map *numbers = &old->state.code_by_number;

	TRY(vector_push(&jit->dumps, *old));

	struct jit_dump *dump = vector_last(&jit->dumps);

	dump->file = (struct jit_file){ .fd = -1 };
	dump->state.code_by_number = (struct id_map){ 0 };
	TRY_ALLOCATE(dump->path = arena_text(&jit->dumped.names, old->path));
	for (size_t i = 0; numbers->slots && i <= numbers->mask; i++) {
		struct id_slot slot = numbers->slots[i];

		if (slot.id_plus_one && moved_to[slot.id_plus_one - 1] != NO_ID)
			TRY(id_map_set(&dump->state.code_by_number, slot.key,
				       moved_to[slot.id_plus_one - 1]));
	}
	return jit_lines_copy(&dump->state.lines, &jit->dumped.names);
}

static struct jit_file file_take(struct jit_file *file)
{
	struct jit_file taken = *file;

	*file = (struct jit_file){ .fd = -1 };
	return taken;
}

struct error *jit_continue(struct jit *old, uint64_t time, struct jit **next)
{
	AUTO_FREE uint32_t *moved_to = calloc(
		MAX(old->mapped.codes.count, old->dumped.codes.count) + 1, sizeof(*moved_to));

	TRY_ALLOCATE(moved_to);

	AUTO(jit_close) struct jit *jit = malloc(sizeof(*jit));

	TRY_ALLOCATE(jit);
	*jit = (struct jit){ .options = old->options,
			     .pid = old->pid,
			     .inner_pid = old->inner_pid,
			     .process_time = old->process_time,
			     .fresh_after = old->fresh_after,
			     .folder = -1,
			     .has_cycle_times = old->has_cycle_times,
			     .map.fd = -1,
			     .map_read_at = old->map_read_at,
			     .map_tail = old->map_tail,
			     .map_is_late = old->map_is_late,
			     .mapped.has_left_out_snapshot = old->mapped.has_left_out_snapshot };
	TRY(jit_table_carry(&jit->mapped, &old->mapped, time, moved_to));
	TRY(jit_table_carry(&jit->dumped, &old->dumped, time, moved_to));
	vector_each(dump, &old->dumps)
		TRY(dump_carry(jit, dump, moved_to));
	for (size_t i = 0; i < old->dumps.count; i++)
		jit->dumps.items[i].file = file_take(&old->dumps.items[i].file);
	jit->map = file_take(&old->map);
	jit->folder = fd_take(&old->folder);
	jit->first_size = jit_size(jit);
	old->finished = true;
	*next = TAKE(jit);
	return NULL;
}

bool jit_is_empty(const struct jit *jit)
{
	return jit->dumped.codes.count == 0 && jit->mapped.codes.count == 0;
}

void jit_close(struct jit *jit)
{
	if (!jit)
		return;
	release_files(jit);
	vector_each(dump, &jit->dumps)
		jitdump_free(&dump->state);
	vector_free(&jit->dumps);
	interner_free(&jit->epochs);
	jit_table_free(&jit->inherited);
	jit_table_free(&jit->dumped);
	jit_table_free(&jit->mapped);
	free(jit);
}
