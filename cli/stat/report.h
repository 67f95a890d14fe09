/* stat report: shows the counts that the stat record of tacho or perf has stored. */
#pragma once

#include "cli/stat/settings.h"

MUST_CHECK struct error *stat_report(const struct stat_settings *settings);
