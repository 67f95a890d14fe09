/* The sections about the machine that only other readers of perf.data use. */
#pragma once

#include "wire/recording.h"

/*
 * Adds the PMUs' capabilities, the kinds of core, the caches and the memory blocks to the
 * recording's features. Its events, PMUs, CPUs and nodes are described already.
 */
MUST_CHECK struct error *machine_add_sections(struct recording *recording);
