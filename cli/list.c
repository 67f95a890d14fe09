#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/message.h"
#include "cli/common/pager.h"
#include "cli/common/result_file.h"
#include "cli/list_metrics.h"
#include "cli/list_sdt.h"

struct list_settings {
	struct list_style style;
	struct listing_query query;
	struct catalogue_options catalogue;
	struct text_list metric_files;
	const char *output;
};

#define AT(kind, member) OPTION_AT(kind, struct list_settings, member)

static const struct cli_option list_options[] = {
	{ 'd', "desc", NULL, "describe every event; by default, only a vendor's are described",
	  AT(CHOICE, style.descriptions) },
	{ 'v', "long-desc", NULL, "give the long descriptions, and each instance of an uncore PMU",
	  AT(FLAG, style.long_descriptions) },
	{ 0, "details", NULL, "show the terms or the expression that each name stands for",
	  AT(FLAG, style.encodings) },
	{ 0, "deprecated", NULL, "include the events that their vendor has withdrawn",
	  AT(FLAG, query.with_deprecated) },
	{ 0, "all", NULL, "include the events that this user cannot open here",
	  AT(FLAG, query.with_unavailable) },
	{ 0, "unit", "PMU", "list only this PMU's events", AT(TEXT, query.pmu) },
	{ 0, "cputype", "KIND", "on a hybrid CPU, leave out the other kinds of core: core or atom",
	  AT(TEXT, catalogue.pmu_filter) },
	{ 0, "event-tables", "DIR", "take a vendor's events from this folder",
	  AT(TEXT, catalogue.tables) },
	{ 0, "metrics-file", "FILE", "include the metrics of this JSON file",
	  AT(LIST, metric_files) },
	{ 'j', "json", NULL, "write a JSON array", AT(FLAG, style.json) },
	{ 0, "raw-dump", NULL, "write only the names, on one line", AT(FLAG, style.names_only) },
	{ 'o', "output", "FILE", "write to this file", AT(TEXT, output) },
	{ 0, "debug", NULL, "a source that cannot be read is always reported", IGNORED },
	{ 0 },
};

#define KIND(name) (1u << LISTED_##name)

enum { LISTED_METRIC = LISTED_KINDS, LISTED_METRIC_GROUP };

static const struct {
	const char *name;
	unsigned int kinds;
} categories[] = {
	{ "hw", KIND(HARDWARE) },
	{ "hardware", KIND(HARDWARE) },
	{ "sw", KIND(SOFTWARE) | KIND(TOOL) },
	{ "software", KIND(SOFTWARE) | KIND(TOOL) },
	{ "tool", KIND(TOOL) },
	{ "cache", KIND(CACHE) },
	{ "hwcache", KIND(CACHE) },
	{ "pmu", KIND(SYSFS) | KIND(VENDOR) },
	{ "pfm", KIND(PFM) },
	{ "tracepoint", KIND(TRACEPOINT) },
	{ "metric", KIND(METRIC) },
	{ "metrics", KIND(METRIC) },
	{ "metricgroup", KIND(METRIC_GROUP) },
	{ "metricgroups", KIND(METRIC_GROUP) },
};

static unsigned int category_kinds(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(categories); i++) {
		if (text_equal(word, categories[i].name))
			return categories[i].kinds;
	}
	return 0;
}

/* A word is a category, or else a pattern. */
static struct error *query_fill(struct listing_query *query, const struct operands *operands,
				unsigned int *all_kinds)
{
	unsigned int kinds = operands->count ? 0 : ~KIND(PFM);

	for (int i = 0; i < operands->count; i++) {
		const char *word = operands->words[i];

		if (text_equal(word, "sdt"))
			return error_new(ERROR_USAGE,
					 "'sdt' comes first, and only files or pids follow it");
		kinds |= category_kinds(word);
		if (!category_kinds(word))
			TRY(vector_push(&query->patterns, word));
	}
	for (int kind = 0; kind < LISTED_KINDS; kind++)
		query->kinds[kind] = kinds >> kind & 1;
	*all_kinds = kinds;
	return NULL;
}

/* Only a file that the user names is worth failing for: the events can be listed without tables. */
static struct error *metrics_find(struct metric_listing *metrics, struct catalogue *catalogue,
				  const struct list_settings *settings, unsigned int kinds)
{
	const struct text_list *files = &settings->metric_files;

	if (!(kinds & (KIND(METRIC) | KIND(METRIC_GROUP))) && !settings->query.patterns.count)
		return NULL;
	struct error *error = metric_library_open(&metrics->library, catalogue, files->texts.items,
						  files->texts.count);
	if (error && files->texts.count)
		return error;
	notes_add_error(settings->catalogue.notes, error);
	return metric_listing_make(metrics, &settings->query, kinds & KIND(METRIC),
				   kinds & KIND(METRIC_GROUP));
}

static void listing_write(const struct listing *listing, const struct metric_listing *metrics,
			  const struct list_style *style, struct output *output)
{
	struct list_writer writer = { .output = output, .style = style };

	vector_each(event, &listing->events)
		list_write_event(&writer, event);
	metric_listing_write(metrics, &writer);
	list_finish(&writer);
}

static struct error *listing_show(const struct listing *listing,
				  const struct metric_listing *metrics,
				  const struct list_settings *settings)
{
	if (!settings->output) {
		struct pager pager = pager_open();

		listing_write(listing, metrics, &settings->style, &pager.output);
		return pager_close(&pager, NULL);
	}

	AUTO_RESULT_FILE struct result_file result = { 0 };

	TRY(result_file_open(&result, settings->output));
	listing_write(listing, metrics, &settings->style, &result.output);
	return result_file_finish(&result, NULL);
}

static struct error *list_run(void *data, struct invocation *invocation)
{
	struct list_settings *settings = data;
	AUTO_NOTES struct notes notes = { 0 };
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;
	CLEANUP(listing_free) struct listing listing = { 0 };
	CLEANUP(metric_listing_free) struct metric_listing metrics = { 0 };
	unsigned int kinds;

	if (settings->style.json && settings->style.names_only)
		return error_new(ERROR_USAGE, "--json and --raw-dump cannot be used together");
	if (invocation->operands.count && text_equal(invocation->operands.words[0], "sdt")) {
		TRY(sdt_listing_add(&listing, invocation->operands.words + 1));
		return listing_show(&listing, &metrics, settings);
	}
	settings->catalogue.notes = &notes;
	settings->query.every_instance = settings->style.long_descriptions;
	TRY(query_fill(&settings->query, &invocation->operands, &kinds));
	TRY(catalogue_new(&settings->catalogue, &catalogue));
	TRY(listing_make(&listing, catalogue, &settings->query));
	TRY(metrics_find(&metrics, catalogue, settings, kinds));
	TRY(listing_show(&listing, &metrics, settings));
	if (listing.unavailable && (!listing.events.count || isatty(STDOUT_FILENO)))
		notes_add_as(&notes, NOTE_INFO, "--all lists them, and 'tacho doctor' says why",
			     "events that this user cannot open here are left out: %zu",
			     listing.unavailable);
	message_notes(&notes);
	return NULL;
}

static void list_settings_free(void *data)
{
	struct list_settings *settings = data;

	vector_free(&settings->query.patterns);
	vector_free(&settings->metric_files.texts);
}

const struct command list_command = {
	.name = "list",
	.summary = "show the events that this user can count here, and the metrics",
	.usage = "[OPTIONS] [CATEGORY | PATTERN]...\n[OPTIONS] sdt [FILE | PID]...",
	.description =
		"Shows the names that -e and -M take, and asks the kernel which events this user "
		"can "
		"open.\n\n"
		"A CATEGORY is hw, sw, tool, cache, pmu, pfm, tracepoint, metric or metricgroup. A "
		"PATTERN is a shell "
		"pattern for any part of a name or topic, in any letter case; one with a colon, "
		"such "
		"as 'sched:*', is for a whole name. With neither, everything is listed.\n\n"
		"sdt lists the USDT probes of programs and their libraries: those that are named, "
		"or else "
		"the programs in PATH and the system's libraries.",
	.tables = (const struct option_table[]){ { "Options", list_options }, { 0 } },
	.operands = OPERANDS_WORDS,

	.settings_size = sizeof(struct list_settings),
	.run = list_run,
	.free_settings = list_settings_free,
};
