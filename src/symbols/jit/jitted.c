#include "symbols/jit/jitted.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "base/text.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jit_elf.h"

struct jitted_file {
	const char *path; /* NULL for an entry that has none */
	struct build_id build_id;
	uint64_t mapped_size;
};

struct jitted_dump {
	struct jit *jit; /* with this one dump */
	const char *path;
	uint64_t read_at;
	VECTOR(struct jitted_file) files; /* by the index of the entry */
	size_t given; /* how many entries jitted_next() has passed */
	struct error *failure; /* after which no more files are written */
	struct arena arena;
};

static struct error *file_write(const char *root, const char *name, const struct output *contents)
{
	CLEANUP(output_file_close) struct output_file file = { 0 };
	AUTO_FREE char *path = text_format("%s%s", root, name);

	TRY_ALLOCATE(path);
	/* That of an earlier run is a library, which output_file_open() would refuse. */
	unlink(path);
	TRY(output_file_open(&file, path, (struct output_file_options){ 0 }));

	int failure = file_write_all(file.fd, contents->data, contents->size);

	return failure ? error_system(failure, "cannot write '%s'", path) :
			 output_file_publish(&file);
}

static struct error *file_make(struct jitted_dump *dump, uint32_t index,
			       const struct jit_image *image)
{
	const struct jit_code *code = &dump->jit->dumped.codes.items[index];
	struct jitted_file file = { .mapped_size = code->size };
	AUTO_OUTPUT struct output contents = { 0 };
	int folder_length = (int)(text_base_name(dump->path) - dump->path);

	TRY_ALLOCATE(file.path = arena_format(&dump->arena, "%.*sjitted-%d-%u.so", folder_length,
					      dump->path, dump->jit->pid, index));
	if (image->unwinding.size && image->is_unwinding_mapped)
		file.mapped_size += -code->size % 8 + image->unwinding.size;
	TRY(jit_elf_write(code, image, &contents, &file.build_id));
	TRY(file_write(dump->jit->options->symfs ?: "", file.path, &contents));
	dump->files.items[index] = file;
	return NULL;
}

static struct error *code_watch(void *context, uint32_t index, uint32_t earlier,
				const struct jit_image *image)
{
	struct jitted_dump *dump = context;
	const struct jitdump *state = &dump->jit->dumps.items[0].state;
	const struct jit_code *codes = dump->jit->dumped.codes.items;

	if (dump->failure || !state->use_times || state->swapped)
		return NULL;
	TRY(vector_extend(&dump->files, (size_t)index + 1));
	if (image)
		dump->failure = file_make(dump, index, image);
	if (image || earlier == NO_ID)
		return NULL;
	dump->files.items[index] = dump->files.items[earlier];
	/* The entry before marks the place that the code has left, which is plain memory again. */
	if (!*codes[index - 1].name)
		dump->files.items[index - 1] =
			(struct jitted_file){ "//anon", .mapped_size = codes[index - 1].size };
	return NULL;
}

static void dump_read(struct jitted_dump *dump)
{
	dump->read_at = clock_now();
	jit_update(dump->jit, false);
	/* Most recordings are of processes that have gone. Else this one comes through a pipe. */
	if (dump->jit->finished)
		dump->read_at = UINT64_MAX;
}

struct error *jitted_add_dump(struct jitted *jitted, const struct object_mapping *mapping)
{
	vector_each(known, &jitted->dumps) {
		if ((*known)->jit->pid == mapping->pid && text_equal((*known)->path, mapping->path))
			return NULL;
	}
	TRY(vector_reserve(&jitted->dumps, jitted->dumps.count + 1));

	AUTO(jit_close) struct jit *jit = jit_open(jitted->options, mapping);
	struct jitted_dump *dump = jit ? calloc(1, sizeof(*dump)) : NULL;

	TRY_ALLOCATE(dump);
	dump->jit = TAKE(jit);
	jitted->dumps.items[jitted->dumps.count++] = dump;
	TRY_ALLOCATE(dump->path = arena_text(&dump->arena, mapping->path));
	TRY(jit_add_dump(dump->jit, mapping));
	vector_each(opened, &dump->jit->dumps) {
		opened->state.watch = code_watch;
		opened->state.context = dump;
	}
	dump_read(dump);
	jitted->due = 0;
	return NULL;
}

/* The time of the dump's next mapping, or of the next look for more. */
static uint64_t dump_due(struct jitted_dump *dump, uint64_t time)
{
	/* A time ahead of the clock is of another boot, so nothing is being written. */
	if (time >= dump->read_at && time <= clock_now())
		dump_read(dump);
	while (dump->given < dump->files.count && !dump->files.items[dump->given].path)
		dump->given++;
	return dump->given < dump->files.count ? dump->jit->dumped.codes.items[dump->given].by :
						 MAX(dump->read_at, time + 1);
}

bool jitted_next(struct jitted *jitted, uint64_t *time, struct mmap_record *mmap)
{
	struct jitted_dump *first = NULL;

	if (*time < jitted->due)
		return false;
	jitted->due = UINT64_MAX;
	vector_each(dump, &jitted->dumps) {
		uint64_t due = dump_due(*dump, *time);

		first = due < jitted->due ? *dump : first;
		jitted->due = MIN(jitted->due, due);
	}
	if (!first || jitted->due > *time || first->given == first->files.count)
		return false;

	const struct jitted_file *file = &first->files.items[first->given];

	*time = jitted->due;
	*mmap = (struct mmap_record){ .pid = first->jit->pid,
				      .tid = first->jit->pid,
				      .start = first->jit->dumped.codes.items[first->given++].start,
				      .size = file->mapped_size,
				      .offset = JIT_ELF_CODE_OFFSET,
				      .build_id = file->build_id,
				      .protection = PROT_READ | PROT_EXEC,
				      .flags = MAP_PRIVATE,
				      .path = file->path };
	return true;
}

bool jitted_is_hidden_by(struct jitted *jitted, const struct mmap_record *mmap)
{
	vector_each(each, &jitted->dumps) {
		const struct jitted_dump *dump = *each;

		for (size_t i = dump->jit->pid == mmap->pid ? dump->given : 0; i-- > 0;) {
			if (dump->files.items[i].path &&
			    dump->jit->dumped.codes.items[i].start - mmap->start < mmap->size)
				return true;
		}
	}
	return false;
}

void jitted_describe(struct jitted *jitted, struct notes *notes)
{
	vector_each(each, &jitted->dumps) {
		struct jitted_dump *dump = *each;
		const struct jit *jit = dump->jit;

		if (dump->failure)
			notes_add_error(notes,
					error_hint(TAKE(dump->failure),
						   "perf will lack names from this jitdump; "
						   "--symfs names a folder with a copy of it"));
		else if (jit->dumps.count == 0)
			notes_add(notes, "--symfs names a folder with a copy of it",
				  "no jitted-*.so were written for '%s': it %s", dump->path,
				  jit->refused && text_equal(jit->refused, dump->path) ?
					  jit->objection :
					  "cannot be read");
		else if (!jit->dumps.items[0].state.use_times)
			notes_add(notes,
				  "record with -k mono, and without JITDUMP_USE_ARCH_TIMESTAMP",
				  "no jitted-*.so were written for '%s': its clock is not the "
				  "recording's",
				  dump->path);
		else if (dump->files.count == 0 && jit->dumped.codes.count > 0)
			notes_add(notes, NULL,
				  "no jitted-*.so were written for '%s': it holds no code in this "
				  "machine's byte order",
				  dump->path);
	}
}

void jitted_free(struct jitted *jitted)
{
	vector_each(dump, &jitted->dumps) {
		jit_close((*dump)->jit);
		vector_free(&(*dump)->files);
		error_free((*dump)->failure);
		arena_free(&(*dump)->arena);
		free(*dump);
	}
	vector_free(&jitted->dumps);
}
