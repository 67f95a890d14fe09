#include "event/pfm.h"

#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdio.h>

#include "base/dynamic.h"

struct pfm {
	__typeof__(pfm_initialize) *pfm_initialize;
	__typeof__(pfm_strerror) *pfm_strerror;
	__typeof__(pfm_get_os_event_encoding) *pfm_get_os_event_encoding;
	__typeof__(pfm_get_pmu_info) *pfm_get_pmu_info;
	__typeof__(pfm_get_event_next) *pfm_get_event_next;
	__typeof__(pfm_get_event_info) *pfm_get_event_info;
	__typeof__(pfm_get_event_attr_info) *pfm_get_event_attr_info;
};

static const struct dynamic_function pfm_functions[] = {
	DYNAMIC_FUNCTION(struct pfm, pfm_initialize),
	DYNAMIC_FUNCTION(struct pfm, pfm_strerror),
	DYNAMIC_FUNCTION(struct pfm, pfm_get_os_event_encoding),
	DYNAMIC_FUNCTION(struct pfm, pfm_get_pmu_info),
	DYNAMIC_FUNCTION(struct pfm, pfm_get_event_next),
	DYNAMIC_FUNCTION(struct pfm, pfm_get_event_info),
	DYNAMIC_FUNCTION(struct pfm, pfm_get_event_attr_info),
};

static const struct dynamic_library pfm_library = {
	.purpose = "naming events as libpfm4 does",
	.sonames = { "libpfm.so.4" },
	.package = "libpfm4",
	.functions = pfm_functions,
	.function_count = COUNT_OF(pfm_functions),
};

/*
 * libpfm4's header for this struct includes a copy of linux/perf_event.h that clashes with the real
 * one.
 */
struct pfm_perf_request {
	struct event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

/* libpfm4 has one state for the process, and no lock of its own for setting that up. */
static int initialize_in_turn(const struct pfm *api)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	int status = api->pfm_initialize();
	pthread_mutex_unlock(&lock);
	return status;
}

struct error *pfm_open(struct pfm **pfm)
{
	AUTO_FREE struct pfm *api = calloc(1, sizeof(*api));

	TRY_ALLOCATE(api);
	TRY(dynamic_load(&pfm_library, api));

	int status = initialize_in_turn(api);

	if (status != PFM_SUCCESS)
		return error_new(ERROR_UNSUPPORTED, "libpfm4 cannot start: %s",
				 api->pfm_strerror(status));
	*pfm = TAKE(api);
	return NULL;
}

struct error *pfm_encode(const struct pfm *pfm, const char *name, struct event_attr *attr)
{
	struct pfm_perf_request request = { .attr = attr, .size = sizeof(request) };
	int status = pfm->pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
						    PFM_OS_PERF_EVENT_EXT, &request);

	if (status != PFM_SUCCESS)
		return error_new(ERROR_USAGE, "libpfm4 rejects '%s': %s", name,
				 pfm->pfm_strerror(status));
	return NULL;
}

static struct error *event_visit(const struct pfm *pfm, const char *pmu, int index,
				 pfm_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (pfm->pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return NULL;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[256];

		if (pfm->pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
		TRY(visit(context, pmu, name, mask.desc));
	}
	return has_masks ? NULL : visit(context, pmu, event.name, event.desc);
}

struct error *pfm_each_event(const struct pfm *pfm, pfm_visitor *visit, void *context)
{
	for (int number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm->pfm_get_pmu_info((pfm_pmu_t)number, &pmu) != PFM_SUCCESS ||
		    !pmu.is_present || pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index >= 0;
		     index = pfm->pfm_get_event_next(index))
			TRY(event_visit(pfm, pmu.name, index, visit, context));
	}
	return NULL;
}
