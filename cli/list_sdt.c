#include "cli/list_sdt.h"

#include "base/text.h"
#include "probe/binaries.h"
#include "probe/sdt.h"

static struct error *file_list(struct listing *listing, const char *path)
{
	AUTO(elf_close) struct elf *elf = elf_open(path);
	CLEANUP(interner_free) struct interner seen = { 0 };
	struct sdt_note note;

	for (struct cursor notes = sdt_notes(elf); sdt_next(elf, &notes, &note);) {
		struct listed_event event = {
			LISTED_TRACEPOINT,
			arena_format(&listing->arena, "sdt_%s:%s", note.provider, note.name),
			.type = "SDT event",
			.topic = arena_text(&listing->arena, path),
			.encoding = arena_text(&listing->arena, note.arguments),
		};
		size_t known = seen.entries.count;
		uint32_t id;

		TRY_ALLOCATE(event.name && event.topic && event.encoding);
		TRY(interner_add_text(&seen, event.name, &id));
		if (id == known)
			TRY(vector_push(&listing->events, event));
	}
	return NULL;
}

struct error *sdt_listing_add(struct listing *listing, char *const *words)
{
	CLEANUP(interner_free) struct interner paths = { 0 };

	if (!*words)
		TRY(binaries_of_system(&paths));
	for (; *words; words++) {
		struct probe_scope scope = { 0 };
		uint64_t pid;

		if (text_to_u64(*words, &pid))
			scope.tasks = *words;
		else
			TRY(binary_find(&(struct probe_scope){ 0 }, *words, &listing->arena,
					&scope.program));
		TRY(binaries_of_target(&scope, &paths));
	}
	for (uint32_t i = 0; i < paths.entries.count; i++)
		TRY(file_list(listing, interner_get(&paths, i)));
	return NULL;
}
