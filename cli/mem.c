/* tacho mem: `record` and `report` with the options for memory accesses. */
#include <glob.h>

#include "base/text.h"
#include "cli/record/record.h"
#include "cli/report/settings.h"

struct mem_choice {
	const char *type;
	int64_t latency;
};

struct mem_settings {
	struct record_settings record;
	struct mem_choice choice;
};

static const struct cli_option choice_options[] = {
	{ 't', "type", "TYPE", "sample loads, stores or both (the default)",
	  OPTION_AT(TEXT, struct mem_choice, type), .choices = "load|store|load,store|store,load" },
	{ 0, "ldlat", "CYCLES", "on Intel, only loads that take this long (default: 30)",
	  OPTION_AT(INTEGER, struct mem_choice, latency), .minimum = 1, .maximum = 65535 },
	{ 0 },
};

/* AMD samples every kind of operation with one event, and Intel has one for each kind. */
static struct error *events_write(const struct mem_choice *choice, struct output *events)
{
	bool loads = !choice->type || strstr(choice->type, "load");
	bool stores = !choice->type || strstr(choice->type, "store");
	CLEANUP(globfree) glob_t found = { 0 };

	if (access("/sys/bus/event_source/devices/ibs_op", F_OK) == 0) {
		if (!loads || !stores || choice->latency)
			return error_hint(
				error_new(ERROR_USAGE,
					  "this processor cannot choose by -t or --ldlat"),
				"record all, and sort by 'mem' in the report");
		output_text(events, "ibs_op//");
		return NULL;
	}
	if (glob("/sys/bus/event_source/devices/*/events/mem-[ls]*", 0, NULL, &found) != 0)
		return error_hint(error_new(ERROR_FAILED,
					    "this machine cannot sample loads and stores, as "
					    "is usual in a virtual machine"),
				  "-e page-faults samples the addresses that are touched first");
	if (loads)
		output_format(events, "mem-loads/ldlat=%d/P%s", (int)(choice->latency ?: 30),
			      stores ? "," : "");
	output_text(events, stores ? "mem-stores:P" : "");
	return NULL;
}

static struct error *mem_record_run(void *data, struct invocation *invocation)
{
	struct mem_settings *settings = data;
	struct sampling_options *sampling = &settings->record.sampling.options;
	struct event_options *events = &settings->record.capture.events;
	AUTO_OUTPUT struct output names = { 0 };

	sampling->address = sampling->data_source = sampling->weight = sampling->data_mappings =
		true;
	if (events->list.count == 0) {
		TRY(events_write(&settings->choice, &names));
		TRY(vector_push(&events->list, (struct event_option){ EVENT_OPTION_NAMES,
								      output_string(&names) }));
	}
	return record_run(&settings->record, invocation);
}

static const struct command mem_record_command = {
	.name = "mem record",
	.summary = "record memory accesses",
	.usage = "[OPTION]... [--] COMMAND",
	.description = "This is 'tacho record -d -W' with the processor's events for loads and "
		       "stores, unless -e names others.",
	.tables = (const struct option_table[]){ { "Accesses", choice_options,
						   offsetof(struct mem_settings, choice) },
						 RECORD_OPTION_TABLES(struct mem_settings, record),
						 { "Output", record_output_options },
						 { "Other", record_other_options },
						 { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct mem_settings),
	.run = mem_record_run,
	.free_settings = record_command_free,
};

static const struct command mem_report_command = {
	.name = "mem report",
	.summary = "show where memory accesses went",
	.usage = "[OPTION]...",
	.description = "This is 'tacho report --mem-mode'.",
	.tables = report_option_tables,
	.default_settings =
		&(const struct report_settings){ .report.graph.threshold = 0.5, .memory = true },
	.settings_size = sizeof(struct report_settings),
	.run = report_run,
};

const struct command mem_command = {
	.name = "mem",
	.summary = "record and show memory accesses",
	.usage = "record|report [OPTION]...",
	.description = "It needs a processor that samples loads and stores, which few virtual "
		       "machines have.",
	.tables = (const struct option_table[]){ { "Accesses", choice_options }, { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct mem_choice),
	.subcommands =
		(const struct command *const[]){ &mem_record_command, &mem_report_command, NULL },
};
