/* The files of /proc that describe a process's memory, which a main thread gives up as it exits. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/proc.h"

enum { FILE_LIMIT = 1 << 30, THREAD_LISTINGS = 8 };

static struct error *thread_file_read(int pid, int tid, const char *name, struct output *into)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	into->size = 0;
	struct error *error = file_read(path, FILE_LIMIT, into);
	/* A thread that exits meanwhile leaves only part of the text. */
	if (proc_has_exited(tid, true) && (!error || error->kind != ERROR_NO_MEMORY)) {
		error_free(error);
		into->size = 0;
		return NULL;
	}
	return error;
}

/* Leaves `into` empty if the process has gone or has no memory. */
static struct error *process_file_read(int pid, const char *name, struct output *into)
{
	TRY(thread_file_read(pid, pid, name, into));
	for (int tries = THREAD_LISTINGS;
	     tries > 0 && !into->size && proc_has_exited(pid, true) && !proc_has_exited(pid, false);
	     tries--) {
		AUTO_NUMBER_SET struct number_set tids = { 0 };

		TRY(proc_threads(pid, &tids));
		for (size_t i = tids.numbers.count; i-- > 0 && !into->size;)
			TRY(thread_file_read(pid, tids.numbers.items[i], name, into));
	}
	return NULL;
}

bool proc_command_line(int pid, struct output *into)
{
	if (error_discard(process_file_read(pid, "cmdline", into)))
		return false;
	while (into->size && !into->data[into->size - 1])
		into->size--;
	output_char(into, '\0');
	return into->size > 1;
}

/* Reads a number, and steps over the one character that follows it. */
static uint64_t scan_field(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool mapping_parse(char *line, struct mmap_record *mapping)
{
	mapping->start = scan_field(&line, 16);
	mapping->size = scan_field(&line, 16) - mapping->start;
	if (strnlen(line, 5) < 5)
		return false;
	mapping->protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
			      (line[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 5;
	mapping->offset = scan_field(&line, 16);
	mapping->major = (uint32_t)scan_field(&line, 16);
	mapping->minor = (uint32_t)scan_field(&line, 16);
	mapping->inode = scan_field(&line, 10);
	line += strspn(line, " ");
	mapping->path = *line && !text_after(line, "[anon:") ? line : "//anon";
	return true;
}

struct error *proc_each_mapping(int pid,
				struct error *(*visit)(void *context,
						       const struct mmap_record *mapping),
				void *context)
{
	AUTO_OUTPUT struct output text = { 0 };

	TRY(process_file_read(pid, "maps", &text));
	output_char(&text, '\0');
	TRY(output_flush(&text));
	for (char *rest = text.data; rest;) {
		struct mmap_record mapping = { .pid = pid, .tid = pid };

		if (mapping_parse(strsep(&rest, "\n"), &mapping))
			TRY(visit(context, &mapping));
	}
	return NULL;
}
