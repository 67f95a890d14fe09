#include "base/clock.h"
#include "base/pool.h"
#include "base/text.h"
#include "capture/sample/sampling_aux.h"
#include "cli/record/settings.h"
#include "kernel/topology.h"

#define AT(kind, member) OPTION_AT(kind, struct record_settings, member)
#define VALUE_OPTIONAL .implied = "", .attached_only = true

/* A lower-case m is minutes, and an upper-case one is megabytes. */
static struct error *parse_switching(void *field, const char *value)
{
	struct switching *switching = field;

	*switching = (struct switching){ .on_signal = !value || text_equal(value, "signal") };
	if (switching->on_signal)
		return NULL;
	/* A number alone could be either. */
	if (text_to_duration(value, &switching->period) ?
		    switching->period >= SECOND :
		    text_to_size(value, &switching->size) && switching->size &&
			    !text_to_u64(value, &(uint64_t){ 0 }))
		return NULL;
	return error_new(ERROR_USAGE,
			 "--switch-output needs signal, a size such as 100M, or a time such as "
			 "30s, 5m, 1h or 1d, not '%s'",
			 value);
}

static struct error *parse_no_buffering(void *field, UNUSED const char *value)
{
	*(uint64_t *)field = 2 * MILLISECOND;
	return NULL;
}

static struct error *parse_threads(void *field, const char *value)
{
	struct topology_counts counts;
	uint64_t number;

	if (strchr(value, '/'))
		return error_hint(error_new(ERROR_USAGE,
					    "--threads takes no masks of CPUs, such as '%s'",
					    value),
				  "the rings of all CPUs are merged in one pass; give a number of "
				  "threads, and "
				  "bind them with taskset");
	TRY(topology_count(&counts));
	const struct {
		const char *name;
		int count;
	} units[] = { { "cpu", counts.cpus },
		      { "core", counts.cores },
		      { "package", counts.sockets },
		      { "numa", counts.nodes } };

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (text_equal(value, units[i].name)) {
			*(unsigned *)field =
				(unsigned)MIN(MAX(units[i].count, 1), POOL_MAX_THREADS);
			return NULL;
		}
	}
	if (!text_to_u64(value, &number) || number < 1 || number > POOL_MAX_THREADS)
		return error_new(
			ERROR_USAGE,
			"--threads needs cpu, core, package, numa or a number from 1 to %d, "
			"not '%s'",
			POOL_MAX_THREADS, value);
	*(unsigned *)field = (unsigned)number;
	return NULL;
}

static struct error *parse_snapshot(void *field, const char *value)
{
	return aux_snapshot_parse(value, field);
}

const struct cli_option record_output_options[] = {
	{ 'o', "output", "FILE",
	  "write this file, or standard output for -; the default is perf.data, or standard "
	  "output if that is a pipe",
	  AT(TEXT, output) },
	{ 'z', "compression-level", "LEVEL", "compress with zstd, at level 1 unless one is given",
	  AT(INTEGER, compression), .implied = "1", .attached_only = true, .maximum = 22 },
	{ 0, "max-size", "SIZE", "stop once this much has been written", AT(SIZE, max_size) },
	{ 0, "overwrite", NULL,
	  "keep only the newest samples, in the rings, and write them at SIGUSR2, at the "
	  "snapshot command and at the end",
	  AT(FLAG, sampling.options.overwrite) },
	{ 'S', "snapshot", "[e][SIZE]",
	  "keep only the newest hardware trace, and write up to SIZE of each CPU's at SIGUSR2 and "
	  "at "
	  "the snapshot command; at the end too, with e or if there was neither",
	  AT(CUSTOM, sampling.options.aux), .parse = parse_snapshot, VALUE_OPTIONAL },
	{ 0, "switch-output", "WHEN",
	  "begin a new file at each SIGUSR2, or after a size (100M) or a time (30s, 5m, 1h, 1d)",
	  AT(CUSTOM, switching), .parse = parse_switching, VALUE_OPTIONAL },
	{ 0, "switch-output-event", "EVENT,...",
	  "begin a new file at each of these events, which are not recorded, and at SIGUSR2",
	  AT(TEXT, switch_events) },
	{ 0, "switch-max-files", "N", "keep only the newest N files of --switch-output",
	  AT(INTEGER, max_files), .maximum = INT32_MAX },
	{ 0, "timestamp-filename", NULL, "add the time at which it was finished to the file's name",
	  AT(FLAG, timestamp_name) },
	{ 0, "no-buffering", NULL, "write samples every 2 ms and not every 100 ms",
	  AT(CUSTOM, sampling.tuning.flush_period), .parse = parse_no_buffering },
	{ 0 },
};

const struct cli_option record_other_options[] = {
	{ 'q', "quiet", NULL, "print nothing but errors", AT(FLAG, quiet) },
	{ 'v', "verbose", NULL, "print the events; twice, each request to the kernel",
	  AT(COUNT, capture.verbose) },
	{ 0, "dry-run", NULL, "check the options and events, and record nothing",
	  AT(FLAG, dry_run) },
	{ 0, "vmlinux", "FILE", "take the kernel's names from this file", AT(TEXT, vmlinux) },
	{ 0, "threads", "SPEC",
	  "copy and unwind stacks on so many threads, or on one for each cpu (if no SPEC is "
	  "given), "
	  "core, package or numa node",
	  AT(CUSTOM, sampling.tuning.threads), .parse = parse_threads, .implied = "cpu",
	  .attached_only = true },

	{ 'N', "no-buildid-cache", NULL, "names are kept in the recording, not in a cache",
	  IGNORED },
	{ 0, "buildid-all", NULL, "every mapping's record holds its build id", IGNORED },
	{ 0, "sample-identifier", NULL, "every record holds its event's id", IGNORED },
	{ 0, "running-time", NULL, "counts in samples always have their times", IGNORED },
	{ 0, "timestamp-boundary", NULL, "the first and last times are always stored", IGNORED },
	{ 0, "tail-synthesize", NULL, "tasks and mappings are followed from the start", IGNORED },
	{ 0, "proc-map-timeout", "MS", "a process's mappings are always read whole", IGNORED },
	{ 0, "num-thread-synthesize", "N", "the rings are drained while /proc is read", IGNORED },
	{ 0, "aio", "N", "the thread that drains the rings never writes", IGNORED, VALUE_OPTIONAL },
	{ 0, "affinity", "MODE", "one pass merges the rings of all CPUs", IGNORED },
	{ 0, "mmap-flush", "SIZE", "writes are gathered whatever the rings hold", IGNORED },

	{ 0, "aux-sample", "OPTIONS", "use -S, and send SIGUSR2 for each piece of trace", REFUSED,
	  VALUE_OPTIONAL },
	{ 0, "kcore", NULL, "the kernel's names are kept in the recording", REFUSED },
	{ 0, "debuginfod", "URLS", "set DEBUGINFOD_URLS when you read the recording", REFUSED,
	  VALUE_OPTIONAL },
	{ 0, "setup-filter", "ACTION", "tacho loads no BPF; --filter works on tracepoints",
	  REFUSED },
	{ 0, "clang-path", "PATH", "tacho compiles no BPF", REFUSED },
	{ 0, "clang-opt", "OPTIONS", "tacho compiles no BPF", REFUSED },
	{ 0 },
};
