#include "cli/record/record.h"

struct settings {
	struct record_settings record;
};

static struct error *run(void *settings, struct invocation *invocation)
{
	return record_run(settings, invocation);
}

void record_command_free(void *settings)
{
	record_settings_free(settings);
}

const struct option_table record_option_tables[] = {
	RECORD_OPTION_TABLES(struct settings, record),
	{ "Output", record_output_options },
	{ "Other", record_other_options },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.summary = "sample a command, tasks or CPUs into perf.data",
	.usage = "[OPTION...] [--] COMMAND [ARGUMENT...]\n"
		 "[OPTION...] -p PID|-t TID|-u USER|-a|-C CPUS [-- COMMAND [ARGUMENT...]]",
	.description =
		"Samples until the command ends, the tasks exit, or a signal or the stop command "
		"ends the recording. The default event is cycles, or the CPU clock where there is "
		"no hardware to count them. With no command and no target, every CPU is "
		"sampled.\n\n"
		"With -g, each stack is unwound while the program runs, so it needs no frame "
		"pointers, and only the call chain is stored. The recording also keeps the names "
		"of the sampled code and the command line of each process, and can be read on "
		"another "
		"machine, by tacho and by perf.\n\n"
		"The file is readable at all times: if the recorder is killed or the disk fills, "
		"only the last moments are missing. The previous file moves to FILE.old once the "
		"new run has started. Whatever was lost, cut or left without a name is reported at "
		"the "
		"end, with its fix, and again by 'tacho report'.\n\n"
		"The events intel_pt// and arm_spe// give a hardware trace, which perf decodes. "
		"Recording one has been tested only against a stand-in, and has not met real "
		"hardware.",
	RECORD_COMMAND_MEMBERS,
	.run = run,
};
