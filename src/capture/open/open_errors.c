#include "capture/open/open_errors.h"

#include "base/text.h"

enum { NAMES_SHOWN = 4 };

static bool cause_equal(const struct error *a, const struct error *b)
{
	return a && b && text_equal(a->message, b->message);
}

/* The cause of event `first`, with the names of all that share it; NULL if an earlier one does. */
static struct error *cause_with_names(const struct plan *plan, struct error *const *causes,
				      size_t first)
{
	AUTO_OUTPUT struct output names = { 0 };
	const struct error *cause = causes[first];
	size_t sharing = 0;

	for (size_t i = 0; i < plan->events.count; i++) {
		const struct planned_event *planned = &plan->events.items[i];
		/* Each cgroup has a copy of the same list. */
		bool repeated = planned->event_index != i &&
				cause_equal(cause, causes[planned->event_index]);

		if (!cause_equal(cause, causes[i]) || repeated)
			continue;
		if (i < first)
			return NULL;
		if (sharing++ < NAMES_SHOWN)
			output_format(&names, "%s'%s'", names.size ? ", " : "", planned->name);
	}
	if (!sharing)
		return NULL;
	if (sharing > NAMES_SHOWN)
		output_format(&names, " and %zu more", sharing - NAMES_SHOWN);
	struct error *error = error_new(cause->kind, "cannot count %s: %s", output_string(&names),
					cause->message);
	return cause->hint ? error_hint(error, "%s", cause->hint) : error;
}

void open_errors_add_notes(const struct plan *plan, struct error *const *causes,
			   struct notes *notes)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		struct error *error = causes[i] ? cause_with_names(plan, causes, i) : NULL;

		if (error)
			notes_add_as(notes, NOTE_UNCOUNTED, error->hint, "%s", error->message);
		error_free(error);
	}
}

void open_errors_note_user_only(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->fate == FATE_OPEN && planned->attr.exclude_kernel &&
		    planned->attr.type == PERF_TYPE_SOFTWARE &&
		    event_is_kernel_only(planned->event))
			notes_add_as(
				plan->options.notes, NOTE_UNCOUNTED,
				"count it without :u or --all-user",
				"'%s' happens only in the kernel, so in user mode it is always 0",
				planned->name);
	}
}

struct error *open_errors_report(struct plan *plan, bool all_needed)
{
	AUTO_VECTOR VECTOR(struct error *) causes = { 0 };
	size_t first_failed = SIZE_MAX;
	bool any_open = false;

	vector_each(planned, &plan->events) {
		if (planned->fate == FATE_PLANNED) {
			planned->fate = FATE_NOT_COUNTED;
			planned->cause = error_hint(
				error_new(ERROR_FAILED,
					  "none of the chosen CPUs is online and has it"),
				"choose others with -C; 'lscpu -e' lists them");
		}
		if (planned->cause)
			first_failed = MIN(first_failed, causes.count);
		any_open |= planned->fate == FATE_OPEN;
		TRY(vector_push(&causes, planned->cause));
	}
	if (first_failed == SIZE_MAX)
		return NULL;
	if (!any_open || all_needed)
		return cause_with_names(plan, causes.items, first_failed);
	open_errors_add_notes(plan, causes.items, plan->options.notes);
	return NULL;
}
