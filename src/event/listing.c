#include "event/listing.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "event/generic.h"
#include "event/table_event.h"
#include "event/trial_open.h"
#include "kernel/tracefs.h"

#define PMU_EVENT "Kernel PMU event"
#define RAW_FORM "Raw hardware event descriptor"

struct lister {
	struct listing *listing;
	struct catalogue *catalogue;
	const struct listing_query *query;
	struct arena *arena;
};

/*
 * Events that either all open or all fail, so that one trial open, made on demand, serves for all.
 */
struct family {
	const char *sample; /* NULL for the first event that is wanted */
	bool only_if_denied; /* only a denial of `sample` applies to the others */
	bool tried, available;
};

bool listing_query_matches(const struct listing_query *query, const char *text)
{
	char glob[512];

	vector_each(pattern, &query->patterns) {
		snprintf(glob, sizeof(glob), strchr(*pattern, ':') ? "%s" : "*%s*", *pattern);
		if (text && fnmatch(glob, text, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

static bool kind_is_possible(const struct listing_query *query, enum listed_kind kind)
{
	return query->kinds[kind] || query->patterns.count;
}

static bool is_wanted(const struct listing_query *query, const struct listed_event *event)
{
	if (event->deprecated && !query->with_deprecated)
		return false;
	if (query->pmu && !(event->pmu && pmu_name_matches(event->pmu, query->pmu)))
		return false;
	return query->kinds[event->kind] || listing_query_matches(query, event->name) ||
	       listing_query_matches(query, event->alias) ||
	       listing_query_matches(query, event->topic);
}

static struct error *offer(struct lister *lister, struct family *family, struct listed_event event)
{
	TRY_ALLOCATE(event.name);
	if (!is_wanted(lister->query, &event))
		return NULL;
	if (!family->tried && !lister->query->with_unavailable) {
		enum trial trial =
			trial_open(lister->catalogue, family->sample ? family->sample : event.name);

		family->tried = true;
		family->available =
			family->only_if_denied ? trial != TRIAL_DENIED : trial == TRIAL_OPENS;
	}
	if (family->available || lister->query->with_unavailable)
		return vector_push(&lister->listing->events, event);
	lister->listing->unavailable++;
	return NULL;
}

static struct error *generic_list(struct lister *lister)
{
	static const struct listed_event hardware = { LISTED_HARDWARE, .type = "Hardware event",
						      .pmu = "cpu" },
					 software = { LISTED_SOFTWARE, .type = "Software event",
						      .pmu = "software" },
					 tool = { LISTED_TOOL, .type = "Tool event",
						  .pmu = "tool" };
	char name[CACHE_NAME_SIZE];

	for (const struct generic_event *generic = generic_events; generic->name; generic++) {
		struct listed_event event = generic->type == PERF_TYPE_HARDWARE ? hardware :
					    generic->type == PERF_TYPE_SOFTWARE ? software :
										  tool;

		event.name = generic->name;
		event.alias = generic->alias;
		event.brief = generic->description;
		TRY(offer(lister, &(struct family){ 0 }, event));
	}
	for (unsigned int next = 0; generic_next_cache(&next, name);)
		TRY(offer(lister, &(struct family){ 0 },
			  (struct listed_event){ LISTED_CACHE, arena_text(lister->arena, name),
						 .type = "Hardware cache event", .pmu = "cpu" }));
	return NULL;
}

static struct error *named_describe(struct arena *arena, const struct event_alias *named,
				    struct listed_event *event)
{
	AUTO_OUTPUT struct output scale = { 0 };

	event->type = PMU_EVENT;
	TRY_ALLOCATE(event->encoding = arena_format(arena, "%s/%s/", event->pmu, named->terms));
	if (named->scale == 1 && !*named->unit)
		return NULL;
	output_format(&scale, "%.17g%s", named->scale, named->unit);
	TRY(output_flush(&scale));
	TRY_ALLOCATE(event->scale_unit = arena_text(arena, output_string(&scale)));
	return NULL;
}

static struct error *sysfs_events_list(struct lister *lister, struct pmu *pmu, const char *shown,
				       struct family *family)
{
	TRY(pmu_list_events(pmu));
	vector_each(name, &pmu->events.names) {
		struct listed_event event = { LISTED_SYSFS, .pmu = shown };
		struct event_alias named;

		TRY(pmu_find_event(pmu, *name, lister->arena, &named));
		TRY(named_describe(lister->arena, &named, &event));
		TRY_ALLOCATE(event.name = arena_format(lister->arena, "%s/%s/", shown, *name));
		if (pmu->kind == PMU_CORE) {
			event.alias = event.name;
			event.name = *name;
		}
		TRY(offer(lister, family, event));
	}
	return NULL;
}

/* A copy in lower case, with spaces for dashes if it is to be read as words. */
static const char *lower_copy(struct arena *arena, const char *text, size_t length, bool as_words)
{
	char *copy = arena_text_span(arena, text, length);

	for (char *next = copy; next && *next; next++)
		*next = (char)(as_words && *next == '-' ? ' ' : tolower((unsigned char)*next));
	return copy;
}

/*
 * Linux's tables have a file for each topic. In perfmon, the topic is the start of the event's
 * name.
 */
static const char *topic_of(struct arena *arena, const struct table_entry *entry)
{
	const char *text = entry->role == TABLE_LINUX ? text_base_name(entry->path) : entry->name;

	return lower_copy(arena, text, strcspn(text, "."), true);
}

static struct error *vendor_event_list(struct lister *lister, const struct table_entry *entry,
				       const char *shown, struct family *family)
{
	const char *deprecated = table_entry_text(entry, "Deprecated");
	struct listed_event event = {
		LISTED_VENDOR,
		lower_copy(lister->arena, entry->name, strlen(entry->name), false),
		.pmu = shown,
		.topic = topic_of(lister->arena, entry),
		.brief = table_entry_text(entry, "BriefDescription"),
		.description = table_entry_text(entry, "PublicDescription"),
		.deprecated = deprecated && text_equal(deprecated, "1"),
	};
	struct event_alias named;

	TRY_ALLOCATE(event.topic);
	TRY(table_event_describe(&lister->catalogue->tables, entry, lister->arena, &named));
	if (!named.name)
		return NULL;
	TRY(named_describe(lister->arena, &named, &event));
	return offer(lister, family, event);
}

/* Only the first of uncore_imc_0, uncore_imc_1... is listed, under the name of them all. */
static struct error *pmu_list(struct lister *lister, struct pmu *pmu)
{
	const struct listing_query *query = lister->query;
	bool folds = pmu->kind == PMU_UNCORE && !query->every_instance &&
		     !(query->pmu && text_equal(query->pmu, pmu->name));
	size_t length = folds ? pmu_family_length(pmu->name) : strlen(pmu->name);
	const char *shown = arena_text_span(lister->arena, pmu->name, length);
	struct family family = { arena_format(lister->arena, "%s//", pmu->name), true };

	TRY_ALLOCATE(shown && family.sample);
	if (folds && pmu > lister->catalogue->pmus.all.items &&
	    pmu_family_length(pmu[-1].name) == length && text_after(pmu[-1].name, shown))
		return NULL;
	TRY(sysfs_events_list(lister, pmu, shown, &family));
	vector_each(entry, &lister->catalogue->tables.events.list) {
		if (pmu->kind != PMU_OTHER && table_entry_is_for(*entry, pmu))
			TRY(vendor_event_list(lister, *entry, shown, &family));
	}
	return NULL;
}

/* The vendor's events whose PMU this machine does not have. */
static struct error *homeless_list(struct lister *lister, const struct tables *tables)
{
	vector_each(entry, &tables->events.list) {
		bool has_home = false;

		vector_each(pmu, &lister->catalogue->pmus.all) {
			if ((has_home = pmu->kind != PMU_OTHER && table_entry_is_for(*entry, pmu)))
				break;
		}
		if (!has_home)
			TRY(vendor_event_list(lister, *entry, (*entry)->pmu ? (*entry)->pmu : "cpu",
					      &(struct family){ .tried = true }));
	}
	return NULL;
}

static struct error *pmus_list(struct lister *lister)
{
	struct catalogue *catalogue = lister->catalogue;
	struct tables *tables;

	TRY(catalogue_tables(catalogue, &tables));
	TRY(tables_load_all(tables));
	if (tables->folder && !tables->files.list.count)
		notes_add_as(catalogue->options.notes, NOTE_INFO, NULL,
			     "%s has no table for this processor (%s)", tables->folder,
			     tables->cpuid);
	TRY(pmu_set_list(&catalogue->pmus));
	vector_each(pmu, &catalogue->pmus.all) {
		TRY(pmu_load(pmu));
		if (catalogue_allows(catalogue, pmu))
			TRY(pmu_list(lister, pmu));
	}
	return homeless_list(lister, tables);
}

struct pfm_lister {
	struct lister *lister;
	struct family family;
};

static struct error *pfm_event_list(void *context, const char *pmu, const char *name,
				    const char *description)
{
	struct pfm_lister *visit = context;
	struct arena *arena = visit->lister->arena;
	struct listed_event event = {
		LISTED_PFM,	     arena_text(arena, name),
		.type = "PFM event", .pmu = arena_text(arena, pmu),
		.topic = "pfm",	     .brief = arena_text(arena, description ? description : ""),
	};

	TRY_ALLOCATE(event.pmu && event.brief);
	return offer(visit->lister, &visit->family, event);
}

static struct error *pfm_list(struct lister *lister)
{
	struct pfm_lister visit = { lister, { "cycles" } };
	struct pfm *pfm;

	TRY(catalogue_pfm(lister->catalogue, &pfm));
	return pfm_each_event(pfm, pfm_event_list, &visit);
}

static struct error *forms_list(struct lister *lister)
{
	static const struct {
		const char *name, *type;
		const char *sample; /* an event that opens if this form does */
		const char *pmu; /* one that must exist, or NULL */
	} forms[] = {
		{ "rNNN", RAW_FORM, "cycles" },
		{ "PMU/TERM=VALUE,.../MODIFIERS", RAW_FORM, "cpu-clock" },
		{ "mem:<addr>[/len][:access]", "Hardware breakpoint", "mem:0x1000:w" },
		{ "uprobe:PATH:FUNCTION", "Probe", "uprobe//", "uprobe" },
		{ "uretprobe:PATH:FUNCTION", "Probe", "uprobe//", "uprobe" },
		{ "kprobe:FUNCTION", "Probe", "kprobe//", "kprobe" },
		{ "kretprobe:FUNCTION", "Probe", "kprobe//", "kprobe" },
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		struct family family = {
			.sample = forms[i].sample,
			.only_if_denied = forms[i].pmu != NULL,
			.tried = forms[i].pmu && !sysfs_exists(SYSFS_PMUS "/%s", forms[i].pmu),
		};

		TRY(offer(lister, &family,
			  (struct listed_event){ LISTED_FORM, forms[i].name,
						 .type = forms[i].type }));
	}
	return NULL;
}

/* Closing a tracepoint waits for every CPU, so only one of the thousands is tried. */
static struct error *tracepoints_list(struct lister *lister)
{
	AUTO_FOLDER_NAMES struct folder_names known = { 0 };
	struct family family = { .only_if_denied = true };
	int root;

	TRY(catalogue_tracefs(lister->catalogue, &root));
	TRY(tracefs_match(root, "*", "*", &known));
	vector_each(name, &known.names) {
		const char *own = text_after(*name, "ftrace:");

		/* ftrace's other entries have ids too, but cannot be opened as events. */
		if (own && !text_equal(own, "function") && !text_equal(own, "print"))
			continue;
		TRY(offer(
			lister, &family,
			(struct listed_event){ LISTED_TRACEPOINT, arena_text(lister->arena, *name),
					       .type = "Tracepoint event", .pmu = "tracepoint" }));
	}
	return NULL;
}

/*
 * An unreadable source gives a note only if its kind was asked for, or if nothing else was listed.
 */
static struct error *optional_list(struct lister *lister, enum listed_kind kind,
				   struct error *(*list)(struct lister *lister))
{
	struct error *error = list(lister);

	if (error && error->kind == ERROR_NO_MEMORY)
		return error;
	notes_add_error(lister->query->kinds[kind] || !lister->listing->events.count ?
				lister->catalogue->options.notes :
				NULL,
			error);
	return NULL;
}

static int optional_compare(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int listed_compare(const void *left, const void *right)
{
	const struct listed_event *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind);

	if (!order)
		order = optional_compare(a->topic, b->topic);
	if (!order && a->kind == LISTED_SYSFS)
		order = strverscmp(a->pmu, b->pmu);
	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : optional_compare(a->pmu, b->pmu);
}

struct error *listing_make(struct listing *listing, struct catalogue *catalogue,
			   const struct listing_query *query)
{
	struct lister lister = { listing, catalogue, query, &listing->arena };

	TRY(generic_list(&lister));
	if (kind_is_possible(query, LISTED_SYSFS) || query->kinds[LISTED_VENDOR])
		TRY(pmus_list(&lister));
	/*
	 * libpfm4's names repeat a vendor table's, so with a table they are listed only on request.
	 */
	if (query->kinds[LISTED_PFM])
		TRY(optional_list(&lister, LISTED_PFM, pfm_list));
	else if (kind_is_possible(query, LISTED_VENDOR) && !catalogue->tables.files.list.count)
		error_discard(pfm_list(&lister));
	TRY(forms_list(&lister));
	if (kind_is_possible(query, LISTED_TRACEPOINT))
		TRY(optional_list(&lister, LISTED_TRACEPOINT, tracepoints_list));
	vector_sort(&listing->events, listed_compare);
	return NULL;
}

void listing_free(struct listing *listing)
{
	vector_free(&listing->events);
	arena_free(&listing->arena);
}
