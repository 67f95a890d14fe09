#include "render/describe.h"

#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "base/escape.h"
#include "perfdata/read/feature_read.h"
#include "wire/attr_text.h"

/* What a feature's lines are made from. */
struct section {
	const struct recording *recording;
	struct cursor cursor;
	struct output *output;
};

static void write_between(struct output *output, const char *before, const char *text,
			  const char *after)
{
	output_text(output, before);
	escape_terminal(output, text);
	output_text(output, after);
}

static void show_cpu_count(struct section *section)
{
	output_format(section->output, "# nrcpus online : %u\n# nrcpus avail : %u\n",
		      section->recording->cpus_online, section->recording->cpus_available);
}

static void show_memory(struct section *section)
{
	output_format(section->output, "# total memory : %" PRIu64 " kB\n",
		      section->recording->memory_kb);
}

static void show_command_line(struct section *section)
{
	output_text(section->output, "# cmdline : ");
	vector_each(word, &section->recording->command_line)
		write_between(section->output, "", *word, " ");
	output_char(section->output, '\n');
}

static void show_events(struct section *section)
{
	struct output *output = section->output;

	vector_each(each, &section->recording->events) {
		const struct recorded_event *event = *each;

		write_between(output, "# event : name = ", event->name, ", ");
		vector_each(id, &event->ids)
			output_format(output, "%s%" PRIu64,
				      id == event->ids.items ? ", id = { " : ", ", *id);
		output_text(output, event->ids.count ? " }, " : ", ");
		attr_write_list(&event->attr, " = ", output);
		output_char(output, '\n');
	}
}

/* Passes over the list; with no label, that is all. Gives its length. */
static uint32_t show_siblings(struct cursor *cursor, const char *label, struct output *output)
{
	uint32_t count = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && !cursor->failed; i++) {
		const char *cpus = feature_text(cursor);

		if (label)
			write_between(output, label, cpus, "\n");
	}
	return count;
}

static void show_cpu_topology(struct section *section)
{
	const struct recording *recording = section->recording;
	struct cursor *cursor = &section->cursor;
	struct output *output = section->output;

	show_siblings(cursor, "# sibling sockets : ", output);
	struct cursor threads = *cursor;
	show_siblings(cursor, NULL, output);
	cursor_take_array(cursor, recording->cpus.count, 2 * sizeof(uint32_t));
	bool has_dies = show_siblings(cursor, "# sibling dies    : ", output);
	show_siblings(&threads, "# sibling threads : ", output);
	vector_each(cpu, &recording->cpus) {
		output_format(output, "# CPU %td: Core ID %d, ", cpu - recording->cpus.items,
			      cpu->core);
		if (has_dies)
			output_format(output, "Die ID %d, ", cpu->die);
		output_format(output, "Socket ID %d\n", cpu->socket);
	}
}

static void show_nodes(struct section *section)
{
	vector_each(node, &section->recording->nodes) {
		output_format(section->output,
			      "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n"
			      "# node%u cpu list : ",
			      node->number, node->memory_kb, node->free_kb, node->number);
		write_between(section->output, "", node->cpus, "\n");
	}
}

static void show_pmus(struct section *section)
{
	const struct recording *recording = section->recording;

	output_text(section->output, "# pmu mappings: ");
	vector_each(pmu, &recording->pmus) {
		write_between(section->output, pmu == recording->pmus.items ? "" : ", ", pmu->name,
			      " = ");
		output_decimal(section->output, pmu->type, 0);
	}
	output_text(section->output, recording->pmus.count ? "\n" : "not available\n");
}

void describe_group(const struct recording *recording, const struct recorded_event *leader,
		    struct output *output)
{
	uint32_t size = recording_group_size(recording, leader);

	escape_terminal(output, leader->group_name ? leader->group_name : "");
	for (uint32_t i = 0; i < size; i++)
		write_between(output, i ? "," : "{",
			      recording->events.items[leader->index + i]->name, "");
	output_char(output, '}');
}

static void show_groups(struct section *section)
{
	vector_each(event, &section->recording->events) {
		if (recording_group_size(section->recording, *event) < 2)
			continue;
		output_text(section->output, "# group: ");
		describe_group(section->recording, *event, section->output);
		output_char(section->output, '\n');
	}
}

static void show_caches(struct section *section)
{
	struct cursor *cursor = &section->cursor;
	struct output *output = section->output;

	output_text(output, "# CPU cache info:\n");
	cursor_u32(cursor); /* the version */
	for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
		output_format(output, "#  L%u ", cursor_u32(cursor));
		cursor_take(cursor, 3 * sizeof(uint32_t)); /* line size, sets and ways */
		escape_padded(output, feature_text(cursor), -15);
		output_char(output, ' ');
		escape_padded(output, feature_text(cursor), 8);
		write_between(output, " [", feature_text(cursor), "]\n");
	}
}

static void write_seconds(struct output *output, const char *before, uint64_t time)
{
	output_format(output, "%s%" PRIu64 ".%06" PRIu64, before, time / SECOND,
		      time % SECOND / MICROSECOND);
}

static void show_sample_time(struct section *section)
{
	uint64_t first = section->recording->first_sample_time;
	uint64_t last = section->recording->last_sample_time;

	write_seconds(section->output, "# time of first sample : ", first);
	write_seconds(section->output, "\n# time of last sample : ", last);
	output_format(section->output, "\n# sample duration : %10.3f ms\n",
		      (double)(last - first) / MILLISECOND);
}

/* Gives the number of bits that are set, and writes them as "0-23,32". */
static uint64_t write_bitmap(struct cursor *cursor, struct output *output)
{
	uint64_t size = cursor_u64(cursor), count = 0, word = 0, run = 0;

	for (uint64_t bit = 0; bit <= size && !cursor->failed; bit++) {
		if (bit % 64 == 0 && bit < size)
			word = cursor_u64(cursor);
		if (bit < size && (word >> bit % 64 & 1)) {
			run++;
			continue;
		}
		if (run)
			output_format(output, "%s%" PRIu64, count ? "," : "", bit - run);
		if (run > 1)
			output_format(output, "-%" PRIu64, bit - 1);
		count += run;
		run = 0;
	}
	return count;
}

static void show_memory_topology(struct section *section)
{
	struct cursor *cursor = &section->cursor;

	cursor_u64(cursor); /* the version */
	uint64_t block_size = cursor_u64(cursor), count = cursor_u64(cursor);
	output_format(section->output,
		      "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n", count,
		      block_size);
	for (; count && !cursor->failed; count--) {
		AUTO_OUTPUT struct output blocks = { 0 };
		uint64_t node = cursor_u64(cursor);
		const char *unit = "BKMG";

		cursor_u64(cursor); /* the bitmap's size, which it repeats */
		uint64_t size = write_bitmap(cursor, &blocks) * block_size;
		for (; size >= 1024 && unit[1]; unit++)
			size /= 1024;
		output_format(section->output, "#  %3" PRIu64 " [%" PRIu64 "%c]: %s\n", node, size,
			      *unit, output_string(&blocks));
	}
}

static void show_clock_id(struct section *section)
{
	uint64_t resolution = section->recording->clock.resolution;

	output_format(section->output, "# clockid frequency: %" PRIu64 " MHz\n",
		      resolution ? 1000 / resolution : 0);
}

static void show_directory(struct section *section)
{
	output_format(section->output, "# directory data version : %" PRIu64 "\n",
		      cursor_u64(&section->cursor));
}

static void show_compression(struct section *section)
{
	cursor_u32(&section->cursor); /* the version */
	bool is_zstd = cursor_u32(&section->cursor) == 1;
	int32_t level = (int32_t)cursor_u32(&section->cursor);

	output_format(section->output, "# compressed : %s, level = %d, ratio = %u\n",
		      is_zstd ? "Zstd" : "Unknown", level, cursor_u32(&section->cursor));
}

/* The PMU's name follows its capabilities, unless the caller knows it. */
static void show_capabilities(struct section *section, const char *pmu)
{
	AUTO_OUTPUT struct output list = { 0 };
	struct cursor *cursor = &section->cursor;

	for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
		write_between(&list, list.size ? ", " : "", feature_text(cursor), "=");
		escape_terminal(&list, feature_text(cursor));
	}
	write_between(section->output, "# ", pmu ? pmu : feature_text(cursor),
		      " pmu capabilities: ");
	output_format(section->output, "%s\n", list.size ? output_string(&list) : "not available");
}

static void show_cpu_capabilities(struct section *section)
{
	show_capabilities(section, "cpu");
}

static void show_pmu_capabilities(struct section *section)
{
	for (uint32_t left = cursor_u32(&section->cursor); left && !section->cursor.failed; left--)
		show_capabilities(section, NULL);
}

static const char *clock_name(int32_t id)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};

	return (uint32_t)id < COUNT_OF(names) && names[id] ? names[id] : "unknown";
}

static void write_date(struct output *output, const char *format, int64_t seconds)
{
	char text[64] = "";
	struct tm local;

	if (localtime_r(&(time_t){ seconds }, &local))
		strftime(text, sizeof(text), format, &local);
	output_text(output, text);
}

static void show_clock_data(struct section *section)
{
	const struct recorded_clock *clock = &section->recording->clock;
	struct output *output = section->output;

	output_format(output, "# clockid: %s (%d)\n# reference time: ", clock_name(clock->id),
		      clock->id);
	write_date(output, "%F %T", (int64_t)(clock->wall_time / SECOND));
	output_format(output, ".%06" PRIu64, clock->wall_time % SECOND / MICROSECOND);
	write_seconds(output, " = ", clock->wall_time);
	output_format(output, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", clock->time / SECOND,
		      clock->time % SECOND, clock_name(clock->id));
}

static void show_hybrid_topology(struct section *section)
{
	struct cursor *cursor = &section->cursor;

	output_text(section->output, "# hybrid cpu system:\n");
	for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
		write_between(section->output, "# ", feature_text(cursor), " cpu list : ");
		write_between(section->output, "", feature_text(cursor), "\n");
	}
}

static void show_elf_machine(struct section *section)
{
	output_format(section->output, "# e_machine : %u\n", cursor_u32(&section->cursor));
	output_format(section->output, "#   e_flags : %u\n", cursor_u32(&section->cursor));
}

static void show_cache_line(struct section *section)
{
	output_format(section->output, "# cacheline size: %u\n", cursor_u32(&section->cursor));
}

static const struct view {
	const char *name; /* perf's */
	void (*show)(struct section *section);
	bool is_long; /* it is shown only in full */
	const char *label; /* with no `show`: the line, or what precedes the section's string */
} views[] = {
	[FEATURE_TRACING_DATA] = { "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { "BUILD_ID" },
	[FEATURE_HOSTNAME] = { "HOSTNAME", .label = "# hostname : " },
	[FEATURE_OS_RELEASE] = { "OSRELEASE", .label = "# os release : " },
	[FEATURE_VERSION] = { "VERSION", .label = "# perf version : " },
	[FEATURE_ARCH] = { "ARCH", .label = "# arch : " },
	[FEATURE_CPU_COUNT] = { "NRCPUS", show_cpu_count },
	[FEATURE_CPU_DESCRIPTION] = { "CPUDESC", .label = "# cpudesc : " },
	[FEATURE_CPU_ID] = { "CPUID", .label = "# cpuid : " },
	[FEATURE_TOTAL_MEMORY] = { "TOTAL_MEM", show_memory },
	[FEATURE_COMMAND_LINE] = { "CMDLINE", show_command_line },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", show_events },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", show_cpu_topology, .is_long = true },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", show_nodes, .is_long = true },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK",
				   .label = "# contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", show_pmus },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", show_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE",
			       .label = "# contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { "STAT", .label = "# contains stat data" },
	[FEATURE_CACHE] = { "CACHE", show_caches, .is_long = true },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", show_sample_time },
	[FEATURE_MEMORY_TOPOLOGY] = { "MEM_TOPOLOGY", show_memory_topology, .is_long = true },
	[FEATURE_CLOCK_ID] = { "CLOCKID", show_clock_id },
	[FEATURE_DIRECTORY] = { "DIR_FORMAT", show_directory },
	[FEATURE_BPF_PROGRAMS] = { "BPF_PROG_INFO" },
	[FEATURE_BPF_TYPES] = { "BPF_BTF" },
	[FEATURE_COMPRESSED] = { "COMPRESSED", show_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", show_cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", show_clock_data },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY", show_hybrid_topology, .is_long = true },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", show_pmu_capabilities },
	[FEATURE_CPU_DOMAINS] = { "CPU_DOMAIN_INFO" },
	[FEATURE_ELF_MACHINE] = { "E_MACHINE", show_elf_machine },
	[FEATURE_CACHE_LINE] = { "CLN_SIZE", show_cache_line },
};

static void show_feature(const struct recording *recording, const struct recorded_feature *feature,
			 bool full, struct output *output)
{
	const struct view *view = &views[feature->number];
	const char *const *text = feature_text_field(recording, feature->number);

	if (view->is_long && !full)
		output_format(output, "# %s info available, use -I to display\n", view->name);
	else if (view->show)
		view->show(&(struct section){ recording, feature_cursor(feature), output });
	else if (view->label)
		write_between(output, view->label, text ? *text : "", "\n");
}

void describe_header(const struct reader *reader, bool full, struct output *output)
{
	const struct recording *recording = reader->source.recording;

	output_text(output, "# ========\n# captured on    : ");
	write_date(output, "%a %b %e %T %Y", reader->modified);
	output_format(output,
		      "\n# header version : 1\n# data offset    : %" PRIu64
		      "\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		      reader->data_offset, reader->data_size,
		      reader->data_offset + reader->data_size);
	if (reader->file_count)
		output_format(output,
			      "# files in series : %u; the times are those of all, and the rest is "
			      "the first's\n",
			      reader->file_count);
	for (uint32_t number = 1; number < COUNT_OF(views); number++) {
		const struct recorded_feature *feature = recording_feature(recording, number);

		if (feature)
			show_feature(recording, feature, full, output);
	}
	output_text(output, "# missing features: ");
	for (uint32_t number = 1; number <= FEATURE_PMU_CAPS; number++)
		if (!recording_feature(recording, number))
			output_format(output, "%s ", views[number].name);
	output_text(output, "\n# ========\n#\n");
}
