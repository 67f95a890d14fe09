/* Recording, for `record` itself and for the commands that record and then show the result. */
#pragma once

#include "cli/common/command.h"
#include "cli/record/settings.h"

/* The tables that say what to record, for settings that embed a struct record_settings. */
#define RECORD_OPTION_TABLES(settings, member)                                              \
	CAPTURE_OPTION_TABLES(settings, member.capture),                                    \
		{ "Target", capture_user_options, offsetof(settings, member.capture) },     \
		{ "Sampling", sampling_rate_options, offsetof(settings, member.sampling) }, \
	{                                                                                   \
		"Contents", sampling_content_options, offsetof(settings, member.sampling)   \
	}

/*
 * Records the invocation's operands, or the target of the options, into `settings->output`, and
 * sets the invocation's status to the command's. Call it before any thread is started.
 */
MUST_CHECK struct error *record_run(struct record_settings *settings,
				    struct invocation *invocation);
void record_settings_free(struct record_settings *settings);

/* These two are for the macro below. */
extern const struct option_table record_option_tables[];
void record_command_free(void *settings);

/* The members of a struct command whose settings are a struct record_settings and no more. */
#define RECORD_COMMAND_MEMBERS                                        \
	.tables = record_option_tables, .operands = OPERANDS_COMMAND, \
	.settings_size = sizeof(struct record_settings), .free_settings = record_command_free
