/* stat and stat record: counts for as many runs as were asked for, and shows the result. */
#pragma once

#include "cli/common/command.h"
#include "cli/stat/settings.h"

MUST_CHECK struct error *stat_count(struct stat_settings *settings, struct invocation *invocation);
