/* What a recording says of the machine that made it. */
#pragma once

#include "wire/recording.h"

/* Fills in this machine's names, CPUs, memory and PMUs, and the clock of the first event. */
MUST_CHECK struct error *host_info_describe(struct recording *recording);
/* Only the part that changes when the wall clock is set. */
void host_info_read_clock(struct recording *recording);
