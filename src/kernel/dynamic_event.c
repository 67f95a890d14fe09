#include "kernel/dynamic_event.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "kernel/tracefs.h"

/* How many calls a kretprobe follows at once: the kernel's limit. Its default drops returns. */
#define KRETPROBE_CALLS "4096"

struct error *dynamic_list_open(bool in_kernel, int *list)
{
	const char *kind = in_kernel ? "kprobe" : "uprobe";
	AUTO_CLOSE int root = -1;
	AUTO(error_free) struct error *error = tracefs_open(&root);

	if (error && error->kind != ERROR_PERMISSION)
		return TAKE(error);
	/* Never O_TRUNC, which would remove everybody's probes. */
	if (!error && (*list = openat(root, in_kernel ? "kprobe_events" : "uprobe_events",
				      O_RDWR | O_APPEND | O_CLOEXEC)) >= 0)
		return NULL;
	if (error || errno == EACCES || errno == EPERM)
		return error_hint(error_new(ERROR_PERMISSION, "a probe needs privilege"),
				  "run as root");
	if (errno != ENOENT)
		return error_system(errno, "cannot open %s_events in tracefs", kind);
	return error_hint(error_new(ERROR_UNSUPPORTED, "this kernel has no %ss", kind),
			  "they need a kernel built with CONFIG_%s_EVENTS",
			  in_kernel ? "KPROBE" : "UPROBE");
}

void dynamic_site_write(const struct probe_definition *definition, const char *system,
			const char *name, const char *site, struct output *output)
{
	output_format(output, "%s:%s/%s %s", definition->is_kretprobe ? "r" KRETPROBE_CALLS : "p",
		      system, name, site);
}

struct error *dynamic_event_remove(int list, const char *system, const char *name)
{
	AUTO_FREE char *line = text_format("-:%s/%s\n", system, name);

	TRY_ALLOCATE(line);
	if (write(list, line, strlen(line)) >= 0)
		return NULL;
	struct error *error = error_system(errno, "cannot remove %s:%s", system, name);
	return error->number == EBUSY ? error_hint(error, "stop what is tracing it") : error;
}

struct error *dynamic_event_add(int list, const struct probe_definition *definition,
				const char *system, const char *name)
{
	vector_each(site, &definition->sites) {
		AUTO_OUTPUT struct output line = { 0 };

		dynamic_site_write(definition, system, name, *site, &line);
		output_char(&line, '\n');
		if (!line.failure && write(list, line.data, line.size) >= 0)
			continue;
		struct error *error = error_system(line.failure ?: errno,
						   "the kernel refuses the probe '%s'", *site);
		if (site != definition->sites.items)
			error_discard(dynamic_event_remove(list, system, name));
		return error_hint(error, "%serror_log in tracefs has its reason",
				  definition->in_kernel ? "a kprobe needs a function of "
							  "/proc/kallsyms that may be traced; " :
							  "");
	}
	return NULL;
}

struct error *dynamic_list_read(int list, struct output *text, char **rest)
{
	char part[4096];

	for (ssize_t size; (size = pread(list, part, sizeof(part), (off_t)text->size));) {
		if (size < 0)
			return error_system(errno, "cannot read the list of probes");
		output_bytes(text, part, (size_t)size);
		TRY(output_flush(text));
	}
	output_char(text, '\0');
	*rest = text->data;
	return output_flush(text);
}

bool dynamic_site_next(char **rest, struct dynamic_site *site)
{
	for (char *line; (line = strsep(rest, "\n"));) {
		site->is_return = *strsep(&line, ":") == 'r';
		site->system = strsep(&line, "/");
		site->name = strsep(&line, " ");
		site->place = strsep(&line, " ");
		site->fetches = line;
		if (site->place)
			return true;
	}
	return false;
}
