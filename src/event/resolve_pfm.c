#include "event/resolver.h"

struct error *resolve_pfm(struct resolver *resolver, const char *name, const char *shown)
{
	struct event_attr attr = { 0 };
	struct draft *draft;
	struct pmu *pmu;
	struct pfm *pfm;

	TRY(catalogue_pfm(resolver->catalogue, &pfm));
	TRY(pfm_encode(pfm, name, &attr));
	TRY(draft_add(resolver, shown, attr.type, attr.config, &draft));

	struct event *event = &draft->event;

	*(attr.freq ? &event->terms.frequency : &event->terms.period) = attr.sample_period;
	event->attr.config1 = attr.config1;
	event->attr.config2 = attr.config2;
	event->attr.precise_ip = attr.precise_ip;
	event->attr.pinned = attr.pinned;
	event->attr.exclusive = attr.exclusive;
	/* libpfm4 also excludes guests and the hypervisor by default, which some PMUs refuse. */
	event->modifiers.privilege = attr.exclude_user || attr.exclude_kernel;
	event->attr.exclude_user = attr.exclude_user;
	event->attr.exclude_kernel = attr.exclude_kernel;
	event->attr.exclude_hv = event->modifiers.privilege && attr.exclude_hv;
	event->modifiers.guest_or_host = attr.exclude_host;
	event->attr.exclude_host = attr.exclude_host;
	if (event->pmu_kind != PMU_CORE)
		return NULL;
	TRY(pmu_set_find_type(&resolver->catalogue->pmus, attr.type, &pmu));
	return pmu ? draft_set_pmu(resolver, draft, pmu) : NULL;
}
