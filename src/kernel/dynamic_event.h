/*
 * Probes as tracefs defines them, after which each is a tracepoint. The uprobe and kprobe PMUs are
 * no substitute: an inherited event of theirs reads its path from the memory of the process that
 * forks, which makes that fork fail.
 */
#pragma once

#include "base/output.h"
#include "base/vector.h"

/* One event, which fires at each of its sites. */
struct probe_definition {
	bool in_kernel;
	bool is_kretprobe;
	VECTOR(const char *) sites; /* in the kernel's syntax: a place, and then the fetches */
};

/* Opens uprobe_events or kprobe_events for changes. The error says what is needed. */
MUST_CHECK struct error *dynamic_list_open(bool in_kernel, int *list);
/* As a line of that list, without its end. */
void dynamic_site_write(const struct probe_definition *definition, const char *system,
			const char *name, const char *site, struct output *output);
/* Adds all the sites, or none. No event may have that name yet. */
MUST_CHECK struct error *dynamic_event_add(int list, const struct probe_definition *definition,
					   const char *system, const char *name);
MUST_CHECK struct error *dynamic_event_remove(int list, const char *system, const char *name);

/* A line of a list, cut into its parts. */
struct dynamic_site {
	bool is_return;
	char *system, *name, *place, *fetches;
};

/* Reads the list into `text`, which dynamic_site_next() then cuts up, from `*rest` on. */
MUST_CHECK struct error *dynamic_list_read(int list, struct output *text, char **rest);
bool dynamic_site_next(char **rest, struct dynamic_site *site);
