#pragma once

#include "cli/common/command.h"
#include "cli/serve/settings.h"

/* Samples and serves until the target or a signal ends it. */
MUST_CHECK struct error *serve_run(struct serve_settings *settings, struct invocation *invocation);
