#include "session/redaction.h"

#include "base/interner.h"
#include "base/text.h"

static struct error *text_redact(char **text, const char *quoted)
{
	static const char mark[] = "'[filtered]'";
	size_t done = 0;

	for (const char *at; *text && (at = strstr(*text + done, quoted));) {
		int before = (int)(at - *text);
		char *redacted = text_format("%.*s%s%s", before, *text, mark, at + strlen(quoted));

		TRY_ALLOCATE(redacted);
		free(*text);
		*text = redacted;
		done = (size_t)before + strlen(mark);
	}
	return NULL;
}

struct error *notes_redact(struct notes *notes, const struct session *session, const bool *is_kept,
			   size_t count)
{
	CLEANUP(interner_free) struct interner names = { 0 };
	uint32_t id;

	for (size_t i = 0; i < count; i++) {
		if (!is_kept[i])
			continue;
		TRY(interner_add_text(&names, session->tasks.items[i]->name, &id));
		TRY(interner_add_text(&names, session->tasks.items[i]->process_name, &id));
	}
	vector_each(task, &session->tasks) {
		size_t known = names.entries.count;

		TRY(interner_add_text(&names, (*task)->name, &id));
		if (id < known)
			continue;
		AUTO_FREE char *quoted = text_format("'%s'", (*task)->name);
		TRY_ALLOCATE(quoted);
		vector_each(note, &notes->list) {
			TRY(text_redact(&note->message, quoted));
			TRY(text_redact(&note->hint, quoted));
		}
	}
	return NULL;
}
