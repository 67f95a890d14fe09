#include "session/doubt.h"

#include "session/dso.h"
#include "symbols/needed.h"

void doubt_see_mapping(struct process *process, const struct mapping *mapping)
{
	if (!dso_is_file(mapping->dso))
		return;
	for (const struct mapping *old = address_space_next(&process->space, mapping->start);
	     old && old->start < mapping->end;
	     old = address_space_next(&process->space, old->end)) {
		if (!dso_is_file(old->dso) ||
		    strcmp(old->dso->dso.path, mapping->dso->dso.path) == 0)
			continue;
		if (!process->unloads || old->time < process->unloads_since)
			process->unloads_since = old->time;
		process->unloads = true;
	}
}

/*
 * A child's exec may be among the lost records. Libraries then come at new random addresses, but a
 * program that is not position-independent lies where its parent's did.
 */
static bool exec_may_cover(const struct process *process, const struct mapping *mapping)
{
	return process->is_forked && mapping->start <= UINT32_MAX && mapping->time <= process->time;
}

struct error *doubt_by_habit(const struct threads *threads, const struct process *process,
			     uint64_t until, struct doubted *doubted)
{
	const struct process *parent = threads_process(threads, process->parent_pid);
	bool may_exec = parent && parent->has_child_that_execs && process->time <= until;

	if (!process->unloads && !may_exec)
		return NULL;
	address_space_each(mapping, &process->space) {
		/*
		 * A library that was mapped after an unloaded one was not loaded at start-up
		 * either.
		 */
		bool is_plugin = process->unloads && mapping->time > process->unloads_since;

		if (dso_is_file(mapping->dso) && mapping->time <= until &&
		    (is_plugin || (may_exec && exec_may_cover(process, mapping))))
			TRY(vector_push(&doubted->list, *mapping));
	}
	return NULL;
}

/* Leaves in the list only the files that neither the program nor its libraries need. */
static struct error *needed_take_out(struct doubted *doubted)
{
	CLEANUP(interner_free) struct interner needed = { 0 };

	for (size_t before = SIZE_MAX; doubted->list.count < before;) {
		size_t kept = 0;

		before = doubted->list.count;
		vector_each(mapping, &doubted->list) {
			if (object_is_needed(mapping->dso->dso.object, &needed))
				TRY(object_add_needed(mapping->dso->dso.object, &needed));
			else
				doubted->list.items[kept++] = *mapping;
		}
		doubted->list.count = kept;
	}
	return NULL;
}

struct error *doubt_unloadable(const struct process *process, uint64_t until,
			       struct doubted *doubted)
{
	size_t kept = 0;

	address_space_each(mapping, &process->space) {
		if (dso_is_file(mapping->dso))
			TRY(vector_push(&doubted->list, *mapping));
	}
	TRY(needed_take_out(doubted));
	vector_each(mapping, &doubted->list) {
		if (mapping->time <= until)
			doubted->list.items[kept++] = *mapping;
	}
	doubted->list.count = kept;
	address_space_each(mapping, &process->space) {
		if (dso_is_file(mapping->dso) && process->time <= until &&
		    exec_may_cover(process, mapping))
			TRY(vector_push(&doubted->list, *mapping));
	}
	return NULL;
}
