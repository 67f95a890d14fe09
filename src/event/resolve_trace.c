/* Events that fire at a place: tracepoints, breakpoints and probes. */
#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "event/resolver.h"
#include "kernel/tracefs.h"

/* `pair` is "system:name". */
static struct error *tracepoint_add(struct resolver *resolver, const struct spec *spec, int root,
				    const char *pair)
{
	const char *name = strchr(pair, ':') + 1;
	const char *system = arena_text_span(resolver->arena, pair, (size_t)(name - 1 - pair));
	struct draft *draft;
	uint64_t id;

	TRY_ALLOCATE(system);

	struct error *error = tracefs_tracepoint_id(root, system, name, &id);

	if (error && (error->number == ENOENT || error->number == ENAMETOOLONG))
		return error_free(error), NULL;
	TRY(error);
	TRY(draft_add(resolver, pair, PERF_TYPE_TRACEPOINT, id, &draft));
	draft->event.tracepoint_system = system;
	draft->event.tracepoint_name = draft->event.name + (name - pair);
	return terms_apply(resolver, draft, spec->terms, NULL, false);
}

struct error *resolve_tracepoints(struct resolver *resolver, const struct spec *spec)
{
	AUTO_FOLDER_NAMES struct folder_names matches = { 0 };
	const char *pair =
		arena_format(&resolver->scratch, "%s:%s", spec->name.text, spec->second.text);
	int root;

	TRY_ALLOCATE(pair);
	TRY(catalogue_tracefs(resolver->catalogue, &root));
	if (!strpbrk(pair, "*?["))
		return tracepoint_add(resolver, spec, root, pair);
	TRY(tracefs_match(root, spec->name.text, spec->second.text, &matches));
	vector_each(match, &matches.names)
		TRY(tracepoint_add(resolver, spec, root, *match));
	return NULL;
}

static struct error *access_parse(const char *letters, uint32_t *access)
{
	*access = letters ? 0 : HW_BREAKPOINT_RW;
	for (const char *letter = letters; letter && *letter; letter++) {
		uint32_t bit = *letter == 'r' ? HW_BREAKPOINT_R :
			       *letter == 'w' ? HW_BREAKPOINT_W :
			       *letter == 'x' ? HW_BREAKPOINT_X :
						0;

		if (!bit || *access & bit)
			return error_new(ERROR_USAGE, "the access is r, w, rw or x, not '%s'",
					 letters);
		*access |= bit;
	}
	return NULL;
}

/*
 * x86 wants the size of a pointer for an instruction's breakpoint, and Arm that of the instruction.
 */
static uint64_t default_length(uint32_t access)
{
#ifdef __x86_64__
	if (access == HW_BREAKPOINT_X)
		return sizeof(long);
#else
	(void)access;
#endif
	return HW_BREAKPOINT_LEN_4;
}

struct error *resolve_breakpoint(struct resolver *resolver, const struct spec *spec)
{
	/* As in perf, what follows a length is left out of the name. */
	const char *name = spec->length.text ?
				   arena_format(&resolver->scratch, "mem:%s", spec->name.text) :
				   spec->whole.text;
	struct draft *draft;

	TRY_ALLOCATE(name);
	TRY(draft_add(resolver, name, PERF_TYPE_BREAKPOINT, 0, &draft));

	struct event_attr *attr = &draft->event.attr;

	if (!text_to_u64(spec->name.text, &attr->bp_addr))
		return blame(resolver, spec->name,
			     error_hint(error_new(ERROR_USAGE, "'%s' is not an address",
						  spec->name.text),
					"the form is mem:0xADDRESS[/LENGTH][:rwx]"));
	resolver->blame = spec->second.at;
	TRY(access_parse(spec->second.text, &attr->bp_type));
	attr->bp_len = default_length(attr->bp_type);
	if (spec->length.text && (!text_to_u64(spec->length.text, &attr->bp_len) || !attr->bp_len))
		return blame(resolver, spec->length,
			     error_new(ERROR_USAGE, "'%s' is not a length", spec->length.text));
	draft->event.terms.default_period = 1;
	return terms_apply(resolver, draft, spec->terms, NULL, false);
}

/* Splits "function+0x10". A place that is only a number gives no function. */
static struct error *place_parse(struct arena *arena, const char *place, const char **function,
				 uint64_t *offset)
{
	const char *plus = strrchr(place, '+');

	*function = NULL;
	if (text_to_u64(place, offset))
		return NULL;
	if (!plus || !text_to_u64(plus + 1, offset)) {
		plus = place + strlen(place);
		*offset = 0;
	}
	TRY_ALLOCATE(*function = arena_text_span(arena, place, (size_t)(plus - place)));
	return NULL;
}

/* The kernel is given the real path, so that it probes the file in which the function was found. */
static struct error *uprobe_locate(struct resolver *resolver, const struct spec *spec,
				   const char *function, struct event *event)
{
	const struct catalogue_options *options = &resolver->catalogue->options;
	AUTO_FREE char *path = realpath(spec->name.text, NULL);
	uint64_t start = 0;

	if (!path)
		return blame(resolver, spec->name,
			     error_system(errno, "cannot probe '%s'", spec->name.text));
	TRY_ALLOCATE(event->probe_target = arena_text(resolver->arena, path));
	if (function && !options->find_function)
		return error_new(ERROR_UNSUPPORTED, "a uprobe takes only a file offset here");
	if (function)
		TRY(options->find_function(path, function, &start));
	event->attr.config2 += start;
	return NULL;
}

static struct error *probe_pmu_find(struct pmu_set *pmus, bool user, struct pmu **pmu)
{
	TRY(pmu_set_find(pmus, user ? "uprobe" : "kprobe", pmu));
	if (*pmu)
		return NULL;
	return error_hint(
		error_new(ERROR_UNSUPPORTED, "this kernel has no %s", user ? "uprobes" : "kprobes"),
		"they need a kernel built with CONFIG_%s_EVENTS", user ? "UPROBE" : "KPROBE");
}

struct error *resolve_probe(struct resolver *resolver, const struct spec *spec)
{
	const char *function;
	struct pmu_field field;
	struct draft *draft;
	struct pmu *pmu;

	TRY(probe_pmu_find(&resolver->catalogue->pmus, spec->kind == SPEC_UPROBE, &pmu));
	TRY(draft_add(resolver, spec->whole.text, pmu->type, 0, &draft));
	TRY(draft_set_pmu(resolver, draft, pmu));

	struct event *event = &draft->event;

	resolver->blame = spec->second.at;
	TRY(place_parse(resolver->arena, spec->second.text, &function, &event->attr.config2));
	if (spec->on_return && function && event->attr.config2)
		return error_new(ERROR_USAGE,
				 "a return probe must be at the start of its function");
	if (spec->kind == SPEC_UPROBE)
		TRY(uprobe_locate(resolver, spec, function, event));
	else
		event->probe_target = function;
	event->attr.config1 = (uintptr_t)event->probe_target;
	event->terms.default_period = 1;
	if (spec->on_return) {
		TRY(pmu_find_field(pmu, "retprobe", &field));
		if (!field.mask)
			return error_new(ERROR_UNSUPPORTED, "this kernel has no return probes");
		pmu_field_store(field, 1, &event->attr);
	}
	return terms_apply(resolver, draft, spec->terms, NULL, true);
}
