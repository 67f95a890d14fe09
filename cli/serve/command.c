#include "base/clock.h"
#include "base/text.h"
#include "cli/common/sampling_run.h"
#include "cli/serve/listener.h"
#include "cli/serve/run.h"

#define AT(kind, member) OPTION_AT(kind, struct serve_settings, member)

enum { MIN_HISTORY_SIZE = 64 << 10, MIN_SERIES_SIZE = 256 << 10 };

static struct error *parse_age(void *field, const char *value)
{
	if (text_to_duration(value, field) && *(uint64_t *)field >= SECOND)
		return NULL;
	return error_new(ERROR_USAGE, "--keep needs a time such as 90m, 24h or 7d, not '%s'",
			 value);
}

static struct error *parse_series_size(void *field, const char *value)
{
	if (text_to_size(value, field) && *(uint64_t *)field >= MIN_SERIES_SIZE)
		return NULL;
	return error_new(ERROR_USAGE,
			 "--max-size needs a size of %dK or more, such as 2G, not '%s'",
			 MIN_SERIES_SIZE >> 10, value);
}

static const struct cli_option server_options[] = {
	{ 0, "listen", "ADDRESS:PORT",
	  "where to listen; the port 0 is any free one (default: " LISTENER_DEFAULT ")",
	  AT(TEXT, address) },
	{ 0, "token-file", "FILE",
	  "read the token that requests need from this file (default: make one, and print it)",
	  AT(TEXT, token_file) },
	{ 0, "tls-cert", "FILE", "serve HTTPS, with this chain of certificates in PEM",
	  AT(TEXT, tls_certificate) },
	{ 0, "tls-key", "FILE", "the certificate's private key, in PEM", AT(TEXT, tls_key) },
	{ 0 },
};

static const struct cli_option target_options[] = {
	{ 'a', "all-cpus", NULL, "sample everything on every CPU; the default with no command",
	  AT(FLAG, capture.all_cpus) },
	{ 'p', "pid", "PIDS", "sample these running processes, until they end",
	  AT(TEXT, capture.pids) },
	{ 0, "tree", NULL, "with -p, also sample the descendants that are already running",
	  AT(FLAG, capture.tree) },
	{ 'G', "cgroup", "NAME", "sample only the tasks of this cgroup, and of those below it",
	  AT(LIST, capture.events.cgroups) },
	{ 0 },
};

static const struct cli_option sampling_options[] = {
	{ 'F', "freq", "HZ", "take this many samples a second on each busy CPU (default: 99)",
	  AT(CUSTOM, sampling.frequency), .parse = option_parse_frequency },
	{ 0, "off-cpu", NULL, "also measure where threads wait, for wall time",
	  AT(FLAG, sampling.off_cpu) },
	{ 'm', "mmap-pages", "SIZE", "the size of each ring, in pages or with B, K, M or G",
	  AT(CUSTOM, ring_size), .parse = option_parse_ring_size },
	{ 0, "history-size", "SIZE",
	  "the most memory for the recent past, with B, K, M or G (default: 16M)",
	  AT(SIZE, history_size) },
	{ 0 },
};

static const struct cli_option counting_options[] = {
	{ 'e', "event", "EVENTS", "count these events, for /metrics", AT(CUSTOM, capture.events),
	  .parse = option_parse_events },
	{ 'M', "metrics", "METRICS", "the same for these metrics, or groups of metrics",
	  AT(LIST, metrics.names) },
	{ 0, "metrics-file", "FILE",
	  "define the metrics of this JSON file; without -M, serve them all",
	  AT(LIST, metrics.files) },
	{ 0, "for-each-cgroup", "NAMES",
	  "with -a, count in each of these cgroups, and not by CPU; a name may be a regular "
	  "expression",
	  AT(TEXT, each_cgroup) },
	{ 0 },
};

static const struct cli_option series_options[] = {
	{ 0, "dir", "FOLDER",
	  "also keep the profile in this folder, which -i reads as one recording",
	  AT(TEXT, folder) },
	{ 0, "keep", "TIME", "remove its files after this long, with s, m, h or d (default: 24h)",
	  AT(CUSTOM, max_age), .parse = parse_age },
	{ 0, "max-size", "SIZE", "remove its oldest files to stay within this size (default: 1G)",
	  AT(CUSTOM, max_size), .parse = parse_series_size },
	{ 0 },
};

static struct error *serve_check_and_run(void *data, struct invocation *invocation)
{
	struct serve_settings *settings = data;
	const struct text_list *cgroups = &settings->capture.events.cgroups;

	if (settings->history_size < MIN_HISTORY_SIZE)
		return error_new(ERROR_USAGE, "--history-size is at least %dK",
				 MIN_HISTORY_SIZE >> 10);
	if (cgroups->texts.count > 1 ||
	    (cgroups->texts.count && strchr(*cgroups->texts.items, ',')))
		return error_hint(
			error_new(ERROR_USAGE, "--cgroup takes one cgroup"),
			"give one that holds them all; each sample is labelled with its own");
	if (!settings->folder && (settings->max_age || settings->max_size))
		return error_new(ERROR_USAGE, "%s needs --dir",
				 settings->max_age ? "--keep" : "--max-size");
	settings->max_age = settings->max_age ?: 24 * (3600 * SECOND);
	settings->max_size = settings->max_size ?: 1 << 30;
	settings->address = settings->address ?: LISTENER_DEFAULT;
	return serve_run(settings, invocation);
}

static void serve_settings_free(void *data)
{
	struct serve_settings *settings = data;

	capture_options_free(&settings->capture);
	vector_free(&settings->metrics.names.texts);
	vector_free(&settings->metrics.files.texts);
}

static const struct option_table serve_tables[] = {
	{ "Server", server_options },	  { "Target", target_options },
	{ "Sampling", sampling_options }, { "Counting", counting_options },
	{ "Series", series_options },	  { 0 },
};

static const struct serve_settings serve_defaults = {
	.sampling = { .frequency = 99, .call_graph.mode = CALL_GRAPH_UNWIND, .cgroup = true },
	.history_age = 15 * (60 * SECOND),
	.history_size = 16 << 20,
};

const struct command serve_command = {
	.name = "serve",
	.summary = "profile all the time, and serve the profiles over HTTP",
	.usage = "[--listen ADDRESS:PORT] [OPTIONS] [-a | -p PID | -G CGROUP]\n"
		 "[--listen ADDRESS:PORT] [OPTIONS] -- COMMAND...",
	.description =
		"Samples stacks until the target ends or it is told to stop, and serves them. "
		"/debug/pprof/profile?seconds=N gives the next N seconds to pprof, Parca or "
		"Pyroscope, and with --off-cpu /debug/pprof/wall does so for wall time. The page "
		"at / shows the flame graph and the summary of 'tacho why' for any stretch of the "
		"last 15 minutes, and compares two stretches.\n\n"
		"/metrics gives Prometheus the counts of -e and -M, and the server's own losses "
		"and "
		"cost.\n\n"
		"It listens on loopback unless told otherwise. Every request needs the token, as "
		"'Authorization: Bearer TOKEN' or ?token=TOKEN. No program's arguments and none of "
		"the kernel's addresses are served. A request may ask for at most 300 seconds and "
		"take about 16 KB, and there may be 128 connections.",
	.tables = serve_tables,
	.operands = OPERANDS_COMMAND,
	.default_settings = &serve_defaults,
	.settings_size = sizeof(struct serve_settings),
	.run = serve_check_and_run,
	.free_settings = serve_settings_free,
};
