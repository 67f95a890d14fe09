#include "render/script/fields.h"

#include <ctype.h>

#include "base/text.h"
#include "render/trace.h"

#define WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

static const struct {
	const char *name;
	uint64_t needs; /* any of these sample_type bits; 0 if it is always there */
	const char *recorded_by;
} fields[FIELD_COUNT] = {
	[FIELD_COMM] = { "comm" },
	[FIELD_PID] = { "pid", PERF_SAMPLE_TID },
	[FIELD_TID] = { "tid", PERF_SAMPLE_TID },
	[FIELD_CPU] = { "cpu", PERF_SAMPLE_CPU, "--sample-cpu" },
	[FIELD_MISC] = { "misc" },
	[FIELD_TOD] = { "tod", PERF_SAMPLE_TIME, "-k monotonic" },
	[FIELD_TIME] = { "time", PERF_SAMPLE_TIME, "-T" },
	[FIELD_PERIOD] = { "period" },
	[FIELD_EVENT] = { "event" },
	[FIELD_TRACE] = { "trace" },
	[FIELD_WAIT] = { "wait", PERF_SAMPLE_RAW, "--off-cpu" },
	[FIELD_ADDR] = { "addr", PERF_SAMPLE_ADDR, "-d" },
	[FIELD_DATA_SRC] = { "data_src", PERF_SAMPLE_DATA_SRC, "-d" },
	[FIELD_WEIGHT] = { "weight", WEIGHTS, "-W" },
	[FIELD_INS_LAT] = { "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[FIELD_RETIRE_LAT] = { "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[FIELD_CGROUP] = { "cgroup", PERF_SAMPLE_CGROUP, "--all-cgroups" },
	[FIELD_IP] = { "ip", PERF_SAMPLE_IP },
	[FIELD_SYM] = { "sym" },
	[FIELD_SYMOFF] = { "symoff" },
	[FIELD_DSO] = { "dso" },
	[FIELD_DSOFF] = { "dsoff" },
	[FIELD_SRCLINE] = { "srcline" },
	[FIELD_IREGS] = { "iregs", PERF_SAMPLE_REGS_INTR, "-I" },
	[FIELD_UREGS] = { "uregs", PERF_SAMPLE_REGS_USER, "--user-regs" },
	[FIELD_BRSTACK] = { "brstack", PERF_SAMPLE_BRANCH_STACK, "-b" },
	[FIELD_BRSTACKSYM] = { "brstacksym", PERF_SAMPLE_BRANCH_STACK, "-b" },
	[FIELD_BRSTACKOFF] = { "brstackoff", PERF_SAMPLE_BRANCH_STACK, "-b" },
	[FIELD_PHYS_ADDR] = { "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	[FIELD_DATA_PAGE_SIZE] = { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE,
				   "--data-page-size" },
	[FIELD_CODE_PAGE_SIZE] = { "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE,
				   "--code-page-size" },
	[FIELD_INSNLEN] = { "insnlen", PERF_SAMPLE_IP },
	[FIELD_INSN] = { "insn", PERF_SAMPLE_IP },
	[FIELD_SRCCODE] = { "srccode", PERF_SAMPLE_IP },
};

/*
 * perf's fields for instruction traces, BPF and guests. They may be taken away, but not asked for.
 */
static const char *const absent_fields[] = {
	"bpf-output", "brcntr", "brstackdisasm", "brstackinsn", "brstackinsnlen",
	"callindent", "disasm", "flags",	 "ipc",		"machine_pid",
	"metric",     "synth",	"vcpu",
};

static const char *const class_names[CLASS_COUNT] = { "hw", "sw", "trace", "raw", "break" };

#define WHO_AND_WHEN (FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT))
#define WHERE (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))
#define MEMORY                                                                               \
	(FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(INS_LAT) | FIELD(PHYS_ADDR) | \
	 FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE))

static struct error *field_find(const char *name, bool removing, uint64_t *field)
{
	struct nearest nearest = { .typed = name };

	for (unsigned i = 0; i < FIELD_COUNT; i++) {
		*field = UINT64_C(1) << i;
		if (text_equal(fields[i].name, name))
			return NULL;
		nearest_offer(&nearest, fields[i].name);
	}
	*field = 0;
	for (size_t i = 0; i < COUNT_OF(absent_fields); i++) {
		if (text_equal(absent_fields[i], name))
			return removing ? NULL :
					  error_hint(error_new(ERROR_USAGE,
							       "the field '%s' is not supported",
							       name),
						     "'perf script' prints it");
	}
	struct error *error = error_new(ERROR_USAGE, "there is no field '%s'", name);
	return nearest.best ? error_hint(error, "did you mean '%s'?", nearest.best) : error;
}

static struct error *changes_parse(struct field_changes *changes, char *list)
{
	bool relative = *list == '+' || *list == '-';

	if (!relative)
		*changes = (struct field_changes){ .replaced = true };
	for (char *name; (name = strsep(&list, ", "));) {
		bool removing = *name == '-', has_sign = removing || *name == '+';
		uint64_t field;

		if (!*name)
			continue;
		if (has_sign != relative)
			return error_hint(
				error_new(ERROR_USAGE,
					  "'%s' mixes a list of fields with changes to it", name),
				"give every field a + or -, or none");
		TRY(field_find(name + has_sign, removing, &field));
		changes->added = removing ? changes->added & ~field : changes->added | field;
		changes->removed = removing ? changes->removed | field : changes->removed & ~field;
	}
	return NULL;
}

struct error *field_choice_parse(struct field_choice *choice, const char *text)
{
	const char *colon = strchr(text, ':');
	bool found = false;

	if (!*text)
		return error_new(ERROR_USAGE, "-F needs at least one field");
	for (unsigned kind = 0; kind < CLASS_COUNT; kind++) {
		if (colon && text_after(text, class_names[kind]) != colon)
			continue;
		AUTO_FREE char *list = strdup(colon ? colon + 1 : text);
		TRY_ALLOCATE(list);
		TRY(changes_parse(&choice->by_class[kind], list));
		found = true;
	}
	if (found)
		return NULL;
	return error_hint(
		error_new(ERROR_USAGE, "'%.*s' is not a kind of event", (int)(colon - text), text),
		"the kinds are hw, sw, trace, raw and break");
}

bool field_choice_is_given(const struct field_choice *choice)
{
	for (const struct field_changes *changes = choice->by_class;
	     changes < choice->by_class + CLASS_COUNT; changes++) {
		if (changes->replaced || changes->added || changes->removed)
			return true;
	}
	return false;
}

static enum event_class class_of(const struct event_attr *attr)
{
	static const enum event_class by_type[] = {
		[PERF_TYPE_SOFTWARE] = CLASS_SW,
		[PERF_TYPE_TRACEPOINT] = CLASS_TRACE,
		[PERF_TYPE_RAW] = CLASS_RAW,
		[PERF_TYPE_BREAKPOINT] = CLASS_BREAK,
	};

	return attr->type < COUNT_OF(by_type) ? by_type[attr->type] : CLASS_HW;
}

static uint64_t fields_recorded(const struct event_attr *attr)
{
	uint64_t recorded = 0;

	for (unsigned i = 0; i < FIELD_COUNT; i++)
		recorded |= (uint64_t)(!fields[i].needs || (attr->sample_type & fields[i].needs))
			    << i;
	return event_has_trace(attr) ? recorded : recorded & ~FIELD(TRACE);
}

static uint64_t fields_by_default(const struct event_attr *attr, bool with_stacks)
{
	if (class_of(attr) == CLASS_TRACE)
		return WHO_AND_WHEN | FIELD(TRACE) | (with_stacks ? WHERE : 0);
	return WHO_AND_WHEN | FIELD(PERIOD) | WHERE | (class_of(attr) == CLASS_RAW ? MEMORY : 0);
}

uint64_t fields_of_event(const struct field_choice *choice, const struct event_attr *attr,
			 bool with_stacks)
{
	const struct field_changes *changes = &choice->by_class[class_of(attr)];
	uint64_t usual = changes->replaced ? 0 : fields_by_default(attr, with_stacks);
	uint64_t wanted = (usual | changes->added) & ~changes->removed;

	return (wanted | (wanted & FIELD(DSOFF) ? FIELD(DSO) : 0)) & fields_recorded(attr);
}

bool field_choice_hides(const struct field_choice *choice, const struct event_attr *attr)
{
	const struct field_changes *changes = &choice->by_class[class_of(attr)];

	return changes->replaced && !changes->added;
}

struct error *field_choice_check(const struct field_choice *choice,
				 const struct recording *recording)
{
	uint64_t asked = 0, recorded = FIELD(TRACE);

	vector_each(event, &recording->events) {
		asked |= choice->by_class[class_of(&(*event)->attr)].added;
		recorded |= fields_recorded(&(*event)->attr);
	}
	if (recording->clock.wall_time == 0)
		recorded &= ~FIELD(TOD);
	if (!(asked & ~recorded))
		return NULL;
	int field = __builtin_ctzll(asked & ~recorded);
	AUTO_FREE char *upper = strdup(fields[field].name);
	TRY_ALLOCATE(upper);
	for (char *letter = upper; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	/* The words are perf's, since BOLT goes on only after that very line. */
	struct error *error = error_new(
		ERROR_FAILED,
		"Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
		recording->events.items[0]->name, upper, fields[field].name);
	return fields[field].recorded_by ?
		       error_hint(error, "record with %s", fields[field].recorded_by) :
		       error;
}
