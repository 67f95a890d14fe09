/* The text of `tacho help` and `tacho COMMAND --help`. */
#pragma once

#include "cli/common/command.h"

/* On stdout. With no command, it lists the commands. */
MUST_CHECK struct error *help_print(const struct command *command);
