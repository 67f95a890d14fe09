/* Event names from libpfm4. The library keeps global state: one thread in the process at a time. */
#pragma once

#include "base/error.h"
#include "wire/attr.h"

struct pfm;

/* The error names the package, if the library is not installed. Free the result with free(). */
MUST_CHECK struct error *pfm_open(struct pfm **pfm);
/* Fills a zeroed attr. An unknown name gives ERROR_USAGE. */
MUST_CHECK struct error *pfm_encode(const struct pfm *pfm, const char *name,
				    struct event_attr *attr);

/* The strings last only for the call. */
typedef struct error *pfm_visitor(void *context, const char *pmu, const char *name,
				  const char *description);

/* Visits "EVENT" or each "EVENT:UMASK" of the hardware that the library finds here. */
MUST_CHECK struct error *pfm_each_event(const struct pfm *pfm, pfm_visitor *visit, void *context);
