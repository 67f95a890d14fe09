/* /metrics: the counts of -e and -M, and the server's own health, for Prometheus. */
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/serve/live_profile.h"
#include "cli/serve/routes.h"
#include "render/prometheus.h"

#define OWN "tacho_serve_"
#define LABELS(...) ((const struct prometheus_label[]){ __VA_ARGS__, { 0 } })

/* Prometheus wants base units. */
static const struct unit {
	const char *name, *suffix;
	double factor;
} units[] = {
	{ "msec", "_seconds", 1e-3 }, { "ns", "_seconds", 1e-9 }, { "Joules", "_joules", 1 },
	{ "MiB", "_bytes", 1 << 20 }, { "Bytes", "_bytes", 1 },	  { NULL, "", 1 },
};

static const struct unit *unit_of(const struct stat_event *event)
{
	const struct unit *unit = units;

	while (unit->name && !text_equal(unit->name, event->unit))
		unit++;
	return unit;
}

/* Modifiers such as ":u" show only in the label, so a fallback does not rename the metric. */
static void family_name_write(const struct stat_event *event, struct output *name)
{
	const char *colon = strrchr(event->name, ':');
	bool has_modifiers = colon && event->attr.type != PERF_TYPE_TRACEPOINT &&
			     !colon[1 + strspn(colon + 1, "ukhpPGHSDIWe")];
	AUTO_OUTPUT struct output words = { 0 };

	prometheus_write_words(event->name,
			       has_modifiers ? (size_t)(colon - event->name) : strlen(event->name),
			       &words);
	const char *text = output_string(&words);
	bool is_taken = !*text || text_after(text, "_serve") || text_equal(text, "_metric");

	output_format(name, "tacho%s%s%s%s", is_taken ? "_event" : "", text, unit_of(event)->suffix,
		      event->snapshot ? "" : "_total");
}

/* The lines of a family must come together, and a series only once, whoever asked for it. */
struct families {
	struct interner names, series;
	VECTOR(struct output) lines; /* by name */
};

static void families_free(struct families *families)
{
	vector_each(lines, &families->lines)
		output_free(lines);
	vector_free(&families->lines);
	interner_free(&families->names);
	interner_free(&families->series);
}

static struct error *families_add(struct families *families, const char *name, const char *help,
				  const struct prometheus_label *labels, double value)
{
	size_t known = families->series.entries.count;
	AUTO_OUTPUT struct output series = { 0 };
	uint32_t id;

	prometheus_write_sample(name, labels, 0, &series);
	TRY(output_flush(&series));
	TRY(interner_add(&families->series, series.data, series.size, &id));
	if (id < known)
		return NULL;
	TRY(interner_add_text(&families->names, name, &id));
	TRY(vector_extend(&families->lines, (size_t)id + 1));
	struct output *lines = &families->lines.items[id];

	if (lines->size == 0)
		prometheus_write_family(name, help, lines);
	prometheus_write_sample(name, labels, value, lines);
	return output_flush(lines);
}

static const char *cpu_label(char text[static 16], int cpu)
{
	snprintf(text, 16, "%d", cpu);
	return cpu < 0 ? NULL : text;
}

static struct error *totals_add(struct families *families, const struct live_counts *counts)
{
	vector_each(total, &counts->totals) {
		const struct stat_event *event = &counts->scheme.events[total->event];
		AUTO_OUTPUT struct output name = { 0 };
		char cpu[16];

		family_name_write(event, &name);
		TRY(families_add(families, output_string(&name), "The count of the event.",
				 LABELS({ "event", event->name },
					{ "cpu", cpu_label(cpu, total->cpu) },
					{ "cgroup", event->cgroup }),
				 total->value * unit_of(event)->factor));
	}
	return NULL;
}

static struct error *figures_add(struct families *families, const struct stat_row *row)
{
	char cpu[16];

	for (const struct stat_figure *figure = row->figures; figure; figure = figure->next) {
		if (figure->unavailable)
			continue;
		TRY(families_add(families, "tacho_metric",
				 "The metric's value between the last two scrapes.",
				 LABELS({ "metric", figure->name },
					{ "unit", *figure->unit ? figure->unit : NULL },
					{ "cpu", cpu_label(cpu, row->place->number) },
					{ "cgroup", row->event->cgroup }),
				 figure->value));
	}
	return NULL;
}

static struct error *counts_write(struct live_counts *counts, struct output *output)
{
	CLEANUP(families_free) struct families families = { 0 };
	const struct stat_sheet *sheet = &counts->metrics;

	TRY(live_counts_read(counts));
	TRY(totals_add(&families, counts));
	for (size_t i = 0; i < sheet->place_count * sheet->event_count; i++)
		TRY(figures_add(&families, &sheet->rows[i]));
	vector_each(lines, &families.lines)
		output_bytes(output, lines->data, lines->size);
	return NULL;
}

static void single_write(const char *name, const char *help, double value, struct output *output)
{
	prometheus_write_family(name, help, output);
	prometheus_write_sample(name, NULL, value, output);
}

static void losses_write(const struct losses *losses, struct output *output)
{
	static const char samples[] = OWN "lost_samples_total", tasks[] = OWN "lost_sideband_total";
	static const struct {
		const char *name, *place;
		enum loss_cause cause;
	} rows[] = {
		{ samples, "ring", LOSS_SAMPLES_IN_RING },
		{ samples, "queue", LOSS_SAMPLES_IN_QUEUE },
		{ samples, "hardware", LOSS_SAMPLES_IN_HARDWARE },
		{ samples, "timer", LOSS_SAMPLES_IN_TIMER },
		{ tasks, "ring", LOSS_TASKS_IN_RING },
		{ tasks, "queue", LOSS_TASKS_IN_QUEUE },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		if (i == 0 || rows[i].name != rows[i - 1].name)
			prometheus_write_family(
				rows[i].name,
				rows[i].name == samples ?
					"Samples that were lost." :
					"Records of tasks and mappings that were lost.",
				output);
		prometheus_write_sample(rows[i].name, LABELS({ "in", rows[i].place }),
					(double)losses->of[rows[i].cause], output);
	}
	single_write(
		OWN "detached_programs_total",
		"Privileged or unreadable programs, at whose exec the kernel stopped measuring.",
		(double)losses->of[LOSS_PROGRAMS_DETACHED], output);
}

static void quality_write(const struct quality *quality, struct output *output)
{
	static const char cut[] = OWN "cut_stacks_total";

	single_write(OWN "samples_total", "Samples that were taken.", (double)quality->samples,
		     output);
	single_write(OWN "throttles_total", "Times that the kernel throttled sampling.",
		     (double)quality->throttles, output);
	prometheus_write_family(cut, "Samples whose stack lacks its outer callers.", output);
	for (unsigned end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++)
		prometheus_write_sample(cut, LABELS({ "reason", stack_end_name(end) }),
					(double)quality->stack_ends[end], output);
}

/* These have the names that every Prometheus client gives them. */
static void process_write(struct output *output)
{
	char sizes[128];
	const char *resident = file_read_line(sizes, sizeof(sizes), "/proc/self/statm") ?
				       strchr(sizes, ' ') :
				       NULL;

	single_write("process_cpu_seconds_total", "The server's own CPU time.",
		     (double)clock_read(CLOCK_PROCESS_CPUTIME_ID) / SECOND, output);
	if (resident)
		single_write("process_resident_memory_bytes", "The server's own memory.",
			     (double)strtoull(resident, NULL, 10) * (double)sysconf(_SC_PAGESIZE),
			     output);
}

static struct error *metrics_write(struct request *request, struct live_profile *profile)
{
	struct losses losses = profiler_losses(profile->profiler);
	struct output *output = &request->body;

	TRY(counts_write(&profile->counts, output));
	quality_write(&profile->profiler->session->quality, output);
	losses_write(&losses, output);
	if (profile->store.path)
		single_write(OWN "unstored_samples_total",
			     "Samples that came while no file could be written.",
			     (double)profile->store.unstored, output);
	process_write(output);
	return output_flush(output);
}

const struct route metrics_route = { "/metrics", PROMETHEUS_CONTENT_TYPE,
				     .snapshot = metrics_write };
