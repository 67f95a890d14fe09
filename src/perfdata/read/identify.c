#include "perfdata/read/reader_state.h"

#define UNPACK(command) "unpack it first, or: " command " FILE | tacho report -i -"
#define RECORD_ONE "'tacho record' and 'perf record' write perf.data"

static const struct kind {
	const char *magic;
	size_t offset;
	const char *what, *hint;
} kinds[] = {
	{ "\177ELF", 0, "an ELF program or library", "to profile it: tacho record -- PROGRAM" },
	{ "\x1f\x8b", 0, "compressed with gzip, or a pprof profile", UNPACK("zcat") },
	{ "\x28\xb5\x2f\xfd", 0, "compressed with zstd", UNPACK("zstdcat") },
	{ "\3757zXZ", 0, "compressed with xz", UNPACK("xzcat") },
	{ "BZh", 0, "compressed with bzip2", UNPACK("bzcat") },
	{ "PK\3\4", 0, "a zip archive", "unpack it first" },
	{ "ustar", 257, "a tar archive", "unpack it first" },
	{ "\x17\x08\x44tracing", 0, "a trace of trace-cmd", "read it with 'trace-cmd report'" },
	{ "PERFFILE", 0, "in the format PERFFILE, which perf wrote before Linux 3.4",
	  "record again, or read it with perf" },
	{ "SIMPLEPERF", 0, "a protobuf report of simpleperf",
	  "use the perf.data that it came from" },
	{ "DTiJ", 0, "a jitdump file", "name the recording; its jitdump files are found from it" },
	{ "version https://git-lfs", 0, "a Git LFS pointer", "fetch the file with 'git lfs pull'" },
	{ "{", 0, "JSON text", RECORD_ONE },
	{ "<", 0, "HTML, SVG or XML text", RECORD_ONE },
};

static bool looks_like_text(struct bytes start)
{
	for (size_t i = 0; i < start.size; i++)
		if (start.data[i] < '\t' || (start.data[i] > '\r' && start.data[i] < '\033'))
			return false;
	return true;
}

static struct error *not_perf_data(const char *name, const char *what, const char *hint)
{
	return error_hint(
		error_new(ERROR_DAMAGED, "%s is not a perf.data file: it is %s", name, what), "%s",
		hint);
}

struct error *identify_other_file(const char *name, struct bytes start)
{
	bool is_text = looks_like_text(start);

	if (!start.size)
		return not_perf_data(name, "empty", "the recording may have failed; record again");
	for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		size_t length = strlen(kind->magic);

		if (kind->offset + length <= start.size && (length > 1 || is_text) &&
		    memcmp(start.data + kind->offset, kind->magic, length) == 0)
			return not_perf_data(name, kind->what, kind->hint);
	}
	return not_perf_data(name, is_text ? "text" : "data of an unknown kind", RECORD_ONE);
}
