/* Tells the user why an object has no names, and how to get them. */
#include <errno.h>

#include "symbols/object_set.h"
#include "symbols/private.h"
#include "symbols/runtime.h"

static void explain_kernel(struct object *object, enum unresolved_reason gap, struct notes *notes)
{
	const char *name = object->info.name;

	if (gap == NAME_KERNEL_HIDDEN)
		notes_add(notes,
			  "record as root, or after 'sysctl kernel.kptr_restrict=0 "
			  "kernel.perf_event_paranoid=1'",
			  "the kernel hides its addresses");
	else if (gap == NAME_NO_SYMBOL)
		notes_add(notes, NULL, "some addresses in %s are outside all of its symbols", name);
	else
		notes_add(notes,
			  "give a copy of that machine's /proc/kallsyms with --kallsyms, or its "
			  "kernel with --vmlinux",
			  "the recorded %s is not the one that runs here", name);
}

static void explain_jit(struct object *object, enum unresolved_reason gap, struct notes *notes)
{
	const struct jit *jit = object->jit;

	if (gap == NAME_AMBIGUOUS && jit->has_cycle_times)
		notes_add(
			notes,
			"have the runtime date its jitdump by CLOCK_MONOTONIC, as by unsetting "
			"JITDUMP_USE_ARCH_TIMESTAMP",
			"some JIT code is ambiguous: its address was used more than once, and the "
			"jitdump's times are the CPU's cycle counts "
			"(JITDUMP_FLAGS_ARCH_TIMESTAMP)");
	else if (gap == NAME_AMBIGUOUS && jit->dumped.codes.count > 0 && !jit->dumped.has_times)
		notes_add(
			notes, "record with '-k mono'",
			"some JIT code is ambiguous: its address was used more than once, and the "
			"recording's clock is not the jitdump's");
	else if (gap == NAME_JIT_SNAPSHOT)
		notes_add(
			notes,
			"use 'tacho record -g', which needs no map; or, if the JVM freed no code, "
			"vouch for the map with '--symfs /'",
			"%s says where the JVM's methods were when it was written, and others may "
			"have been there when the samples were taken",
			object->info.path);
	else if (gap == NAME_NO_JIT_MAP && jit->refused)
		notes_add(notes,
			  "if it is that process's, copy it to the same path under a folder, and "
			  "give that with --symfs",
			  "process %d has JIT code, but %s %s", object->mapping.pid, jit->refused,
			  jit->objection);
	else if (gap == NAME_AMBIGUOUS)
		notes_add(
			notes,
			"have the runtime write a jitdump, which has times (node --perf-prof, "
			"python -X perf_jit); perf also needs 'record -k mono'",
			"some JIT code is ambiguous: its address was used more than once, and the "
			"map does not say when");
	else if (gap == NAME_NO_SYMBOL)
		notes_add(notes, runtime_hint(object->runtime),
			  "a runtime's map leaves out some of its JIT code");
	else
		notes_add(notes, runtime_hint(object->runtime),
			  "process %d has JIT code, but there is no %s", object->mapping.pid,
			  object->info.path);
}

static void explain_absence(struct object *object, struct notes *notes)
{
	const char *path = object->info.path;

	if (object->info.kind == OBJECT_VDSO)
		notes_add(notes, NULL, "the recorded %s is not that of this kernel", path);
	else if (path[0] != '/')
		notes_add(notes, NULL, "%s is not a file", path);
	else if (object->absence_number && object->absence_number != ENOENT)
		notes_add_error(notes,
				error_system(object->absence_number, "cannot read %s", path));
	else
		notes_add(notes, "put a copy under a folder, and give that with --symfs",
			  "%s is not there", path);
}

static void explain_stripped(struct object *object, struct notes *notes)
{
	const struct searches *searches = object->search.shared;

	if (object->info.kind == OBJECT_VDSO) {
		notes_add(notes, "the kernel's debug package has them",
			  "[vdso] names only the functions that it exports");
		return;
	}
	notes_add(notes,
		  download_has_servers() || !searches || !searches->may_download ?
			  "install its debug package (-dbgsym or -debuginfo), or use a build that "
			  "is not stripped" :
			  "install its debug package (-dbgsym or -debuginfo), set DEBUGINFOD_URLS, "
			  "or use a build that is not stripped",
		  "%s is stripped", object->info.path);
}

void object_explain_gap(struct object *object, enum unresolved_reason gap, struct notes *notes)
{
	if (!object || gap == NAME_FOUND || gap == NAME_NO_MAPPING)
		return;

	LOCKED(object);

	if (object->jit)
		explain_jit(object, gap, notes);
	else if (object->mapping.in_kernel)
		explain_kernel(object, gap, notes);
	else if (object->info.kind == OBJECT_LANGUAGE)
		notes_add(notes, "they are saved when the recorder finishes a file",
			  "the recording lacks the names of %s", object->info.path);
	else if (gap == NAME_FILE_CHANGED)
		notes_add(
			notes,
			!build_match_is_exact(&object->match) ?
				"record again: this recording has no build id, so only a copy from "
				"before the change will do for --symfs" :
				"put the build that ran under a folder, and give that with --symfs",
			"%s is not the build that ran", object->info.path);
	else if (gap == NAME_FILE_DAMAGED)
		notes_add(notes, "put a sound copy under a folder, and give that with --symfs",
			  "%s is damaged, or not an ELF file", object->info.path);
	else if (gap == NAME_NO_SYMBOL)
		explain_stripped(object, notes);
	else
		explain_absence(object, notes);
}
