#include "render/events.h"

#include "base/text.h"

static bool name_starts_with(const char *whole, const char *name)
{
	const char *rest = text_after(whole, name);

	return rest && strchr(":/,", *rest);
}

/* "cycles" stands for "cycles:u" and "cpu_core/cycles/P" too. */
static bool name_abbreviates(const char *whole, const char *name)
{
	const char *slash = strchr(whole, '/');

	return name_starts_with(whole, name) || (slash && name_starts_with(slash + 1, name));
}

static struct error *error_no_event(const struct recording *recording, const char *name)
{
	AUTO_OUTPUT struct output names = { 0 };

	vector_each(event, &recording->events)
		output_format(&names, "%s'%s'", names.size ? ", " : "", (*event)->name);
	return error_hint(error_new(ERROR_FAILED, "the recording has no event '%s'", name),
			  "it has %s", output_string(&names));
}

struct error *events_choose(const struct profile *profile, const char *name,
			    struct event_indexes *chosen)
{
	const struct recording *recording = profile->session->recording;
	bool (*matches)(const char *, const char *) = name_abbreviates;
	bool found = !name;

	vector_each(event, &recording->events) {
		if (name && text_equal((*event)->name, name))
			matches = text_equal;
	}
	vector_each(event, &recording->events) {
		uint32_t index = (*event)->index;

		if (name && !matches((*event)->name, name))
			continue;
		found = true;
		if (index < profile->totals.count && profile->totals.items[index].samples > 0)
			TRY(vector_push(&chosen->list, index));
	}
	return found ? NULL : error_no_event(recording, name);
}

void events_note_none(const struct profile *profile, const struct event_indexes *chosen,
		      struct notes *notes)
{
	if (chosen->list.count > 0)
		return;
	if (profile->session->quality.samples > 0)
		notes_add(notes, "'tacho report' without them shows what there is",
			  "no sample passes the filters");
	else
		notes_add(notes, "record for longer, or sample more often with -F",
			  "the recording has no samples");
}

uint32_t events_position(const struct event_indexes *chosen, uint32_t event)
{
	for (uint32_t at = 0; at < chosen->list.count; at++) {
		if (chosen->list.items[at] == event)
			return at;
	}
	return NO_ID;
}
