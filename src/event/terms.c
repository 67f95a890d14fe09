#include <inttypes.h>

#include "event/resolver.h"

enum term_kind {
	TERM_NUMBER, /* uint64_t, not 0 */
	TERM_TEXT, /* const char * */
	TERM_SWITCH, /* enum event_switch */
	TERM_NEGATED_SWITCH,
	TERM_FLAG, /* bool */
	TERM_CPUS, /* struct number_set */
	TERM_REFUSED,
};

struct common_term {
	const char *name;
	enum term_kind kind;
	size_t offset; /* in struct event */
	const char *text; /* the values that a text may have, or why the term is refused */
	bool for_sampling;
};

#define AT(member) offsetof(struct event, member)
#define NO_AUX "tacho records a hardware trace whole, or in snapshots with -S"

static const struct common_term common_terms[] = {
	{ "name", TERM_TEXT, AT(name) },
	{ "metric-id", TERM_TEXT, AT(terms.metric_id) },
	{ "period", TERM_NUMBER, AT(terms.period), .for_sampling = true },
	{ "freq", TERM_NUMBER, AT(terms.frequency), .for_sampling = true },
	{ "call-graph", TERM_TEXT, AT(terms.call_graph), "fp|dwarf|lbr|no", .for_sampling = true },
	{ "stack-size", TERM_NUMBER, AT(terms.stack_size), .for_sampling = true },
	{ "max-stack", TERM_NUMBER, AT(terms.max_stack), .for_sampling = true },
	{ "nr", TERM_NUMBER, AT(terms.max_events), .for_sampling = true },
	{ "branch_type", TERM_TEXT, AT(terms.branch_type), .for_sampling = true },
	{ "time", TERM_SWITCH, AT(terms.time), .for_sampling = true },
	{ "inherit", TERM_SWITCH, AT(terms.inherit) },
	{ "no-inherit", TERM_NEGATED_SWITCH, AT(terms.inherit) },
	{ "overwrite", TERM_SWITCH, AT(terms.overwrite), .for_sampling = true },
	{ "no-overwrite", TERM_NEGATED_SWITCH, AT(terms.overwrite), .for_sampling = true },
	{ "percore", TERM_FLAG, AT(terms.percore) },
	{ "cpu", TERM_CPUS, AT(cpus) },
	{ "aux-output", TERM_REFUSED, 0, NO_AUX },
	{ "aux-action", TERM_REFUSED, 0, NO_AUX },
	{ "aux-sample-size", TERM_REFUSED, 0, NO_AUX },
	{ "ratio-to-prev", TERM_REFUSED, 0, "set the PMU's acr_mask term and the periods instead" },
};

static const struct common_term *common_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(common_terms); i++) {
		if (text_equal(common_terms[i].name, name))
			return &common_terms[i];
	}
	return NULL;
}

bool term_is_common(const char *name)
{
	return common_find(name) != NULL;
}

/* A term without a value is 1. */
static struct error *number_read(const struct term *term, uint64_t minimum, uint64_t maximum,
				 uint64_t *value)
{
	*value = 1;
	if (term->value.text && !text_to_u64(term->value.text, value))
		return error_new(ERROR_USAGE, "'%s' takes a number, not '%s'", term->name.text,
				 term->value.text);
	if (*value < minimum)
		return error_new(ERROR_USAGE, "'%s' cannot be 0", term->name.text);
	if (*value > maximum)
		return error_new(ERROR_USAGE, "%s is too big for '%s', whose maximum is %" PRIu64,
				 term->value.text, term->name.text, maximum);
	return NULL;
}

static struct error *text_read(struct arena *arena, const struct term *term, const char *choices,
			       const char **text)
{
	if (choices && !text_is_listed(choices, '|', term->value.text))
		return error_new(ERROR_USAGE, "'%s' takes %s, not '%s'", term->name.text, choices,
				 term->value.text);
	TRY_ALLOCATE(*text = arena_text(arena, term->value.text));
	return NULL;
}

/* The value is a CPU, a range of them, or a PMU that stands for its CPUs. */
static struct error *cpus_read(struct pmu_set *pmus, const char *value, struct number_set *cpus)
{
	struct pmu *pmu;

	if (value[0] >= '0' && value[0] <= '9')
		return number_set_parse(cpus, value);
	TRY(pmu_set_find(pmus, value, &pmu));
	if (!pmu)
		return error_new(ERROR_USAGE, "'cpu' takes a CPU, a range or a PMU, not '%s'",
				 value);
	vector_each(cpu, &pmu->cpus.numbers)
		TRY(number_set_add(cpus, *cpu));
	return NULL;
}

static struct error *common_apply(struct resolver *resolver, struct event *event,
				  const struct common_term *common, const struct term *term)
{
	void *field = (char *)event + common->offset;
	uint64_t on;

	if (!term->value.text && (common->kind == TERM_TEXT || common->kind == TERM_CPUS))
		return error_new(ERROR_USAGE, "'%s' needs a value", common->name);
	switch (common->kind) {
	case TERM_NUMBER:
		return number_read(term, 1, INT64_MAX, field);
	case TERM_TEXT:
		return text_read(resolver->arena, term, common->text, field);
	case TERM_CPUS:
		return cpus_read(&resolver->catalogue->pmus, term->value.text, field);
	case TERM_FLAG:
		TRY(number_read(term, 0, 1, &on));
		*(bool *)field = on;
		return NULL;
	case TERM_SWITCH:
	case TERM_NEGATED_SWITCH:
		TRY(number_read(term, 0, 1, &on));
		*(enum event_switch *)field =
			on == (common->kind == TERM_SWITCH) ? SWITCH_ON : SWITCH_OFF;
		return NULL;
	default:
		return error_new(ERROR_USAGE, "the term '%s' is not supported: %s", common->name,
				 common->text);
	}
}

struct error *term_unknown(struct resolver *resolver, struct pmu *pmu, const struct term *term)
{
	AUTO_FOLDER_NAMES struct folder_names fields = { 0 };
	AUTO_OUTPUT struct output advice = { 0 };
	struct nearest nearest = { .typed = term->name.text };

	if (pmu) {
		TRY(pmu_list_fields(pmu, &fields));
		TRY(pmu_list_events(pmu));
		vector_each(name, &pmu->events.names)
			nearest_offer(&nearest, *name);
		vector_each(entry, &resolver->catalogue->tables.events.list) {
			if (table_entry_is_for(*entry, pmu))
				nearest_offer(&nearest, (*entry)->name);
		}
	}
	output_text(&advice, "the terms are");
	vector_each(name, &fields.names) {
		nearest_offer(&nearest, *name);
		output_format(&advice, " %s,", *name);
	}
	for (size_t i = 0; common_terms[i].kind != TERM_REFUSED; i++) {
		nearest_offer(&nearest, common_terms[i].name);
		output_format(&advice, "%s %s", i ? "," : "", common_terms[i].name);
	}

	struct error *error =
		pmu ? error_new(ERROR_USAGE, "%s has no term or event '%s'", pmu->name,
				nearest.typed) :
		      error_new(ERROR_USAGE, "this event takes no term '%s'", nearest.typed);

	return blame(resolver, term->name, suggest_hint(error, &nearest, output_string(&advice)));
}

static struct error *term_apply(struct resolver *resolver, struct draft *draft,
				const struct term *term, bool with_fields)
{
	const struct common_term *common = common_find(term->name.text);
	struct pmu_field field = { 0 };
	uint64_t value;

	resolver->blame = term->value.text ? term->value.at : term->name.at;
	if (common && common->for_sampling)
		draft->event.terms.for_sampling = common->name;
	if (common)
		return common_apply(resolver, &draft->event, common, term);
	if (with_fields)
		TRY(pmu_find_field(draft->pmu, term->name.text, &field));
	else if (!text_equal(term->name.text, "config"))
		pmu_field_whole(term->name.text, &field);
	if (!field.mask)
		return term_unknown(resolver, with_fields ? draft->pmu : NULL, term);
	TRY(number_read(term, 0, pmu_field_maximum(field), &value));
	pmu_field_store(field, value, &draft->event.attr);
	return NULL;
}

static bool terms_have(const struct term *terms, const char *name)
{
	for (; terms; terms = terms->next) {
		if (text_equal(terms->name.text, name))
			return true;
	}
	return false;
}

struct error *terms_apply(struct resolver *resolver, struct draft *draft, const struct term *terms,
			  const struct term *skipped, bool with_fields)
{
	struct event *event = &draft->event;

	if (terms_have(terms, "cpu"))
		number_set_free(&event->cpus);
	draft->renamed = terms_have(terms, "name");
	for (const struct term *term = terms; term; term = term->next) {
		if (term != skipped)
			TRY(term_apply(resolver, draft, term, with_fields));
		if (event->terms.period && event->terms.frequency)
			return error_new(ERROR_USAGE,
					 "an event takes 'period' or 'freq', not both");
	}
	return NULL;
}

struct error *terms_apply_named(struct resolver *resolver, struct draft *draft,
				const struct term *terms, const struct term *overrides)
{
	for (const struct term *term = terms; term; term = term->next) {
		const char *name = term->name.text, *value = term->value.text;
		bool is_period = text_equal(name, "period");

		if (terms_have(overrides, name) && !is_period)
			continue;
		if (value && text_equal(value, "?"))
			return error_hint(error_new(ERROR_USAGE, "it needs a value for '%s'", name),
					  "add the term %s=NUMBER", name);
		if (is_period)
			TRY(number_read(term, 0, INT64_MAX, &draft->event.terms.default_period));
		else
			TRY(term_apply(resolver, draft, term, true));
	}
	return NULL;
}
