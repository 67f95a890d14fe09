/* The PMUs that write a trace to an AUX area, and what they need beyond their format files. */
#pragma once

#include "event/pmu.h"
#include "event/syntax.h"

/* Sets the terms that a useful trace needs, but not those in `given`. For any PMU. */
MUST_CHECK struct error *trace_pmu_set_defaults(const struct pmu *pmu, const struct term *given,
						struct event *event);
/* An error that names a term which this processor lacks, where the kernel would say EINVAL. */
MUST_CHECK struct error *trace_pmu_check(const struct pmu *pmu, const struct event_attr *attr);
/* The bits of attr.config that a term has; 0 if the PMU lacks it. */
uint64_t trace_pmu_mask(const char *pmu, const char *term);
