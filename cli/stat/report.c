#include "cli/stat/report.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/stat/display.h"
#include "cli/stat/record.h"
#include "perfdata/read/reader.h"
#include "wire/stat.h"

enum { BATCH_SIZE = 256, MAX_CPUS = 1 << 16 };

#define PERF_VERSION(major, minor) ((major)*1000L + (minor))

struct stat_report {
	const struct stat_view_options *view;
	struct reader *reader;
	const struct recording *recording;
	struct display display;
	struct output subject;

	struct number_set cpu_map;
	VECTOR(struct mapped_thread) thread_map;
	struct stat_config_record config;

	bool started; /* the rest is set */
	VECTOR(struct stat_event) events;
	struct stat_cpus cpus;
	struct stat_scheme scheme;
	struct stat_tally tally;
	uint64_t rounds;
	struct stat_times total; /* at the last round */
	bool has_partial; /* some count is */
	bool round_open; /* there are readings since */
};

static void report_free(struct stat_report *report)
{
	display_close(&report->display);
	reader_close(report->reader);
	output_free(&report->subject);
	number_set_free(&report->cpu_map);
	vector_free(&report->thread_map);
	vector_free(&report->events);
	vector_free(&report->cpus.by_number);
	stat_tally_free(&report->tally);
}

static struct error *malformed(const struct stat_report *report, const struct record *record)
{
	return error_new(ERROR_DAMAGED, "%s: a %s record is malformed", report->reader->name,
			 record_type_name(record->type));
}

/* 0 if the file does not say, or is not perf's. */
static long perf_version(const struct recording *recording)
{
	char *rest;
	long major = strtol(recording->tool_version ? recording->tool_version : "", &rest, 10);

	if (major < 2 || major > 99 || *rest != '.')
		return 0;
	return PERF_VERSION(major, (long)(strtoul(rest + 1, NULL, 10) % 1000));
}

static enum stat_grouping recorded_grouping(const struct stat_report *report)
{
	/* By perf's number. Those that a file has no topology for are shown in all. */
	static const enum stat_grouping
		any[] = { STAT_PER_CPU, STAT_IN_ALL, STAT_PER_SOCKET, STAT_PER_DIE },
		old[] = { [4] = STAT_PER_CORE, [5] = STAT_PER_THREAD, [7] = STAT_PER_NODE },
		new[] = { [6] = STAT_PER_CORE, [7] = STAT_PER_THREAD, [9] = STAT_PER_NODE };
	uint64_t ours = report->config.aggregation >> 32;
	uint32_t number = (uint32_t)report->config.aggregation;
	long version = perf_version(report->recording);

	if (ours)
		return ours < COUNT_OF(stored_groupings) ? stored_groupings[ours] : STAT_IN_ALL;
	if (number < COUNT_OF(any))
		return any[number];
	if (version >= PERF_VERSION(5, 3) && version < PERF_VERSION(6, 5) && number < COUNT_OF(old))
		return old[number];
	return version >= PERF_VERSION(6, 9) && number < COUNT_OF(new) ? new[number] : STAT_IN_ALL;
}

static struct error *grouping_check(const struct stat_report *report, enum stat_grouping grouping)
{
	const char *lack = NULL;

	if (grouping == STAT_PER_THREAD &&
	    (!report->thread_map.count || report->thread_map.items[0].tid < 0))
		lack = "holds the counts of CPUs, not of threads";
	else if (grouping >= STAT_PER_CPU && number_set_has(&report->cpu_map, -1))
		lack = "holds the counts of threads, not of CPUs";
	else if (grouping > STAT_PER_CPU && !report->recording->cpus.count)
		lack = "does not say where its CPUs are";
	if (!lack)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "%s %s", report->reader->name, lack),
			  "leave out the aggregation option");
}

static struct error *cpus_locate(struct stat_report *report)
{
	vector_each(cpu, &report->recording->cpus)
		TRY(vector_push(&report->cpus.by_number, (struct stat_cpu){ .socket = cpu->socket,
									    .die = cpu->die,
									    .core = cpu->core }));
	vector_each(node, &report->recording->nodes) {
		AUTO_NUMBER_SET struct number_set members = { 0 };

		error_free(number_set_parse(&members, node->cpus ? node->cpus : ""));
		vector_each(cpu, &members.numbers) {
			if ((size_t)*cpu < report->cpus.by_number.count)
				report->cpus.by_number.items[*cpu].node = (int)node->number;
		}
	}
	return NULL;
}

/* The same name on another PMU, just before, is the same uncore event. */
static uint32_t event_shown_as(const struct stat_report *report, const struct recorded_event *event)
{
	const struct stat_event *before = event->index ? vector_last(&report->events) : NULL;

	if (report->view->no_merge || !before || before->attr.type == event->attr.type ||
	    !text_equal(before->name, event->name))
		return event->index;
	return before->shown_as;
}

/* An event is not supported until a reading shows otherwise. */
static struct error *events_describe(struct stat_report *report)
{
	vector_each(recorded, &report->recording->events) {
		const struct recorded_event *event = *recorded;
		struct stat_event shown = {
			.name = event->name,
			.unit = event->unit ? event->unit : "",
			.scale = isnormal(event->scale) ? event->scale : 1,
			.attr = event->attr,
			.shown_as = event_shown_as(report, event),
			.refusal = STAT_NOT_SUPPORTED,
		};

		TRY(vector_push(&report->events, shown));
	}
	return NULL;
}

static void subject_write(struct stat_report *report)
{
	const struct recording *recording = report->recording;

	if (report->reader->form == READER_PIPE || !recording->command_line.count) {
		output_text(&report->subject, "'pipe'");
		return;
	}
	output_char(&report->subject, '\'');
	vector_each(word, &recording->command_line)
		output_format(&report->subject, "%s%s",
			      word == recording->command_line.items ? "" : " ", *word);
	output_char(&report->subject, '\'');
}

/* A pipe describes its events and its machine in records, which all precede the first count. */
static struct error *report_start(struct stat_report *report)
{
	const struct stat_view_options *view = report->view;
	enum stat_grouping grouping =
		view->by.given ? view->by.grouping : recorded_grouping(report);

	if (report->started)
		return NULL;
	if (view->by.given)
		TRY(grouping_check(report, grouping));
	else if (error_discard(grouping_check(report, grouping)))
		grouping = STAT_IN_ALL;
	TRY(stat_view_check(view, report->config.interval_ms > 0));
	TRY(events_describe(report));
	TRY(cpus_locate(report));
	subject_write(report);
	display_set_command(&report->display, report->recording->command_line.items,
			    report->recording->command_line.count);
	report->scheme = (struct stat_scheme){ grouping, report->events.items, report->events.count,
					       &report->cpus,
					       !choice_or(view->scale, report->config.scale) };
	report->tally.scheme = &report->scheme;
	report->display.writer.style.mark_summary &= report->config.interval_ms > 0;
	report->started = true;
	return display_start(&report->display, &report->scheme, output_string(&report->subject));
}

/* perf stored a position in the map until 5.17, and has stored the CPU's number since. */
static int stat_cpu(const struct stat_report *report, const struct stat_record *stat)
{
	long version = perf_version(report->recording);

	if (version && version < PERF_VERSION(5, 17) &&
	    stat->cpu_index < report->cpu_map.numbers.count)
		return report->cpu_map.numbers.items[stat->cpu_index];
	return stat->cpu_index < MAX_CPUS ? (int)stat->cpu_index : -1;
}

static struct error *on_stat(struct stat_report *report, const struct record *record)
{
	struct stat_record stat;
	char name[sizeof(report->thread_map.items->name) + 1];

	TRY(report_start(report));
	if (!stat_record_decode(record, &stat))
		return malformed(report, record);
	const struct recorded_event *event = recording_event_of_id(report->recording, stat.id);
	if (!event || event->index >= report->events.count ||
	    stat.thread_index >= report->thread_map.count)
		return malformed(report, record);
	const struct mapped_thread *thread = &report->thread_map.items[stat.thread_index];
	snprintf(name, sizeof(name), "%.*s", (int)sizeof(thread->name), thread->name);
	struct stat_reading reading = { event->index,
					stat_cpu(report, &stat),
					(int)thread->tid,
					*name ? name : NULL,
					{ stat.value, stat.time_enabled, stat.time_running },
					stat.flags & STAT_IS_PARTIAL,
					stat.flags & STAT_HAS_EXITED };
	report->events.items[report->events.items[event->index].shown_as].refusal = 0;
	report->round_open = true;
	report->has_partial |= reading.partial;
	return stat_tally_update(&report->tally, &reading);
}

static struct error *summary_show(struct stat_report *report)
{
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };

	TRY(stat_tally_end_run(&report->tally, &report->total));
	TRY(stat_tally_summary(&report->tally, &sheet));
	return display_show(&report->display, &sheet);
}

static struct error *on_round(struct stat_report *report, const struct record *record)
{
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };
	struct stat_round_record round;

	TRY(report_start(report));
	if (!stat_round_record_decode(record, &round) || round.time < report->total.elapsed ||
	    round.counted < report->total.counted)
		return malformed(report, record);
	struct stat_times lap = { round.time - report->total.elapsed,
				  round.counted - report->total.counted };
	report->total = (struct stat_times){ round.time, round.counted };
	report->rounds++;
	report->round_open = false;
	if (round.is_final || !report->config.interval_ms)
		return NULL;
	TRY(stat_tally_interval(&report->tally, round.time, &lap, &sheet));
	return display_show(&report->display, &sheet);
}

static struct error *on_thread_map(struct stat_report *report, const struct record *record)
{
	struct thread_map_record map;

	if (!thread_map_record_decode(record, &map))
		return malformed(report, record);
	report->thread_map.count = 0;
	for (size_t i = 0; i < map.count; i++)
		TRY(vector_push(&report->thread_map, map.threads[i]));
	return NULL;
}

static struct error *on_record(struct stat_report *report, const struct record *record)
{
	switch (record->type) {
	case RECORD_THREAD_MAP:
		return on_thread_map(report, record);
	case RECORD_CPU_MAP:
		return cpu_map_decode(record_body(record), &report->cpu_map);
	case RECORD_STAT_CONFIG:
		return stat_config_record_decode(record, &report->config) ?
			       NULL :
			       malformed(report, record);
	case RECORD_STAT:
		return on_stat(report, record);
	case RECORD_STAT_ROUND:
		return on_round(report, record);
	default:
		return NULL;
	}
}

static struct error *records_read(struct stat_report *report)
{
	struct source *source = &report->reader->source;

	while (!source->ended) {
		struct source_record records[BATCH_SIZE];
		size_t count;

		TRY(source->read(source, records, BATCH_SIZE, &count));
		for (size_t i = 0; i < count; i++)
			TRY(on_record(report, records[i].record));
		source->release(source, count);
	}
	if (report->rounds)
		return NULL;
	if (report->started || report->recording->is_stat)
		return error_new(ERROR_DAMAGED, "%s ends before its first counts do",
				 report->reader->name);
	return error_hint(error_new(ERROR_FAILED, "%s holds no counts", report->reader->name),
			  "'tacho stat record' stores counts; 'tacho report' shows samples");
}

static struct error *outputs_open(struct stat_report *report)
{
	const struct stat_view_options *view = report->view;

	if (view->path)
		TRY(result_file_check(view->path, report->reader->name));
	if (view->plot)
		TRY(result_file_check(view->plot, report->reader->name));
	/* Only a pipe has no size, and its counts may come as they are taken. */
	report->display.grows = !report->reader->source.size;
	return display_open(&report->display, view);
}

struct error *stat_report(const struct stat_settings *settings)
{
	CLEANUP(report_free)
	struct stat_report report = { .view = &settings->view, .config = { STAT_GLOBAL, 0, true } };
	AUTO_NOTES struct notes notes = { 0 };

	if (settings->view.run_table)
		return error_new(ERROR_USAGE,
				 "--table needs several runs, and a recording has one");
	TRY(stat_view_check(report.view, true));
	TRY(reader_open(settings->recording, &(struct reader_options){ settings->force },
			&report.reader));
	report.recording = report.reader->source.recording;
	TRY(outputs_open(&report));
	struct error *error = records_read(&report);
	if (!report.rounds)
		return error;
	/* A round that was cut would give sums that lack some of their CPUs. */
	if (!report.round_open && (!report.config.interval_ms || report.view->summary))
		error = error_first(error, summary_show(&report));
	if (report.has_partial &&
	    (report.display.writer.style.figures_only || !display_feeds_parser(&report.display)))
		notes_add_as(&notes, NOTE_LOSS, NULL,
			     "some counts are partial: " COUNT_PARTIAL_CAUSE);
	reader_add_notes(report.reader, &notes);
	display_notes(&report.display, &notes);
	return error_first(error, display_finish(&report.display));
}
