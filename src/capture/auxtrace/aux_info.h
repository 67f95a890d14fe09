/* What a decoder must know about a hardware trace, as the records that begin its file. */
#pragma once

#include "capture/open/plan.h"
#include "wire/auxtrace.h"

/* Appends TIME_CONV and AUXTRACE_INFO. The plan has a trace, and has been opened. */
MUST_CHECK struct error *aux_info_encode(const struct plan *plan,
					 const struct time_conversion *conversion,
					 struct output *output);
