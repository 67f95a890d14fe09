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

static struct error *probe_spec_parse(struct resolver *resolver, const struct spec *spec,
				      struct probe_spec *probe)
{
	const char *place = spec->second.text;

	if (spec->kind == SPEC_SDT)
		TRY_ALLOCATE(
			place = arena_format(&resolver->scratch, "%s:%s", spec->name.text, place));
	resolver->blame = spec->second.at;
	TRY(probe_parse_place(place, &resolver->scratch, probe));
	resolver->blame = spec->fetches.at;
	TRY(probe_parse_fetches(spec->fetches.text ?: "", &resolver->scratch, probe));
	resolver->blame = spec->second.at;
	return NULL;
}

struct error *resolve_probe(struct resolver *resolver, const struct spec *spec)
{
	const struct catalogue_options *options = &resolver->catalogue->options;
	struct probe_spec probe = { .in_kernel = spec->kind == SPEC_KPROBE,
				    .on_return = spec->on_return,
				    .binary = spec->kind == SPEC_UPROBE ? spec->name.text : NULL };
	struct transient_event *defined = arena_new(resolver->arena, struct transient_event);
	struct draft *draft;

	TRY_ALLOCATE(defined);
	TRY(probe_spec_parse(resolver, spec, &probe));
	if (!options->add_probe)
		return error_new(ERROR_UNSUPPORTED, "a probe cannot be used here");
	TRY(draft_add(resolver, spec->whole.text, PERF_TYPE_TRACEPOINT, 0, &draft));
	TRY(options->add_probe(&probe, &options->scope, defined));
	draft->event.probe = defined;
	draft->event.attr.config = defined->id;
	draft->event.tracepoint_system = defined->system;
	draft->event.tracepoint_name = defined->name;
	return terms_apply(resolver, draft, spec->terms, NULL, false);
}
