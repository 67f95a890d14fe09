#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/bpf.h"
#include "live/synthesize.h"
#include "symbols/elf/elf_file.h"
#include "wire/encode.h"

enum {
	LARGEST_KERNEL = 256 << 20,
	/* Only the per-CPU variables can come before the text. Reading every name is slow. */
	MAX_LINES_BEFORE_TEXT = 4000,
	LARGEST_NOTES = 1 << 16,
	LONGEST_LINE = 4096,
};

static void stream_close(FILE *stream)
{
	if (stream)
		fclose(stream);
}
DEFINE_CLEANUP(FILE, stream_close)

static struct build_id notes_build_id(const char *path)
{
	AUTO_OUTPUT struct output notes = { 0 };

	if (!path || error_discard(file_read(path, LARGEST_NOTES, &notes)))
		return (struct build_id){ 0 };
	return elf_notes_build_id(cursor_over(notes.data, notes.size));
}

static void mapping_synthesize(const struct synthesis *synthesis, struct mmap_record mmap,
			       const char *notes_path)
{
	struct sample_id sample_id = synthesis_sample_id(synthesis, -1, 0);

	mmap.pid = -1;
	mmap.protection = PROT_READ | PROT_EXEC;
	if (synthesis->attr->build_id)
		mmap.build_id = notes_build_id(notes_path);
	mmap2_record_encode(&mmap, PERF_RECORD_MISC_KERNEL, synthesis->attr, &sample_id,
			    synthesis->output);
}

/* Finds the first symbol of the kernel's code, which is _text or else _stext. 0 if it is hidden. */
static uint64_t text_start(char symbol[static 8])
{
	AUTO(stream_close) FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[LONGEST_LINE];
	uint64_t start = 0;

	for (int i = 0; symbols && i < MAX_LINES_BEFORE_TEXT && fgets(line, sizeof(line), symbols);
	     i++) {
		uint64_t address = strtoull(line, NULL, 16);

		if (start && address > start)
			break;
		if (text_ends_with(line, " _text\n")) {
			snprintf(symbol, 8, "_text");
			return address;
		}
		if (text_ends_with(line, " _stext\n")) {
			snprintf(symbol, 8, "_stext");
			start = address;
		}
	}
	return start;
}

/* A line of /proc/modules is "NAME SIZE USERS NEEDED-BY STATE ADDRESS". */
static bool module_parse(char *line, const char **name, struct mmap_record *mmap)
{
	const char *address = strstr(line, " 0x");
	char *size = strchr(line, ' ');

	if (!address || !size)
		return false;
	*mmap = (struct mmap_record){ .start = strtoull(address, NULL, 16),
				      .size = strtoull(size, NULL, 10) };
	*size = '\0';
	*name = line;
	return mmap->start != 0;
}

/* Also lowers `limit` to the first module above the kernel's own `start`. */
static struct error *modules_synthesize(const struct synthesis *synthesis, uint64_t start,
					uint64_t *limit)
{
	AUTO(stream_close) FILE *modules = fopen("/proc/modules", "re");
	char line[LONGEST_LINE];

	while (modules && fgets(line, sizeof(line), modules)) {
		struct mmap_record mmap;
		const char *name;

		if (!module_parse(line, &name, &mmap))
			continue;
		AUTO_FREE char *path = text_format("[%s]", name);
		AUTO_FREE char *notes =
			text_format("/sys/module/%s/notes/.note.gnu.build-id", name);
		TRY_ALLOCATE(mmap.path = path);
		mapping_synthesize(synthesis, mmap, notes);
		if (mmap.start > start)
			*limit = MIN(*limit, mmap.start);
	}
	return NULL;
}

static void program_synthesize(void *context, const struct ksymbol_record *code)
{
	const struct synthesis *synthesis = context;
	struct sample_id sample_id = synthesis_sample_id(synthesis, -1, 0);

	ksymbol_record_encode(code, synthesis->attr, &sample_id, synthesis->output);
}

struct error *synthesize_kernel(const struct synthesis *synthesis)
{
	AUTO_OUTPUT struct output modules = { 0 };
	struct synthesis later = *synthesis;
	char symbol[8] = "_text", path[32];
	uint64_t start = text_start(symbol);
	uint64_t limit = start ? start + MIN(LARGEST_KERNEL, ~start) : 0;

	/* Readers want the kernel first, but only its modules tell where it ends. */
	later.output = &modules;
	TRY(modules_synthesize(&later, start, &limit));
	if (synthesis->attr->ksymbol)
		bpf_each_function(program_synthesize, &later);
	TRY(output_flush(&modules));

	/* The offset is the address of the symbol in the name, by which readers undo KASLR. A
	 * mapping of nothing at 0 tells them that the addresses were hidden. */
	struct mmap_record kernel = { .start = start, .offset = start, .path = path };
	kernel.size = limit - start;
	snprintf(path, sizeof(path), "[kernel.kallsyms]%s", symbol);
	mapping_synthesize(synthesis, kernel, "/sys/kernel/notes");
	output_bytes(synthesis->output, modules.data, modules.size);
	return NULL;
}
