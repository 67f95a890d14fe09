/* The text of `tacho help` and `tacho COMMAND --help`. */
#pragma once

#include "cli/common/command.h"

void help_write_overview(struct output *output);
void help_write_command(const struct command *command, struct output *output);
