/* Which fields `script` prints for each event: perf's defaults, as -F changes them. */
#pragma once

#include "wire/recording.h"

/* In the order that they are printed. */
enum field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_MISC,
	FIELD_TOD,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_WAIT,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	FIELD_WEIGHT,
	FIELD_INS_LAT,
	FIELD_RETIRE_LAT,
	FIELD_CGROUP,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_DSOFF,
	FIELD_SRCLINE,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_INSNLEN,
	FIELD_INSN,
	FIELD_SRCCODE,
	FIELD_COUNT,
};

/* A set of fields is a uint64_t of these. */
#define FIELD(name) (UINT64_C(1) << FIELD_##name)

enum event_class { CLASS_HW, CLASS_SW, CLASS_TRACE, CLASS_RAW, CLASS_BREAK, CLASS_COUNT };

struct field_changes {
	bool replaced; /* the defaults do not count */
	uint64_t added, removed;
};

/* All zeros gives the defaults. */
struct field_choice {
	struct field_changes by_class[CLASS_COUNT];
};

/* One -F: "[CLASS:]FIELD,...", or the same with + and - before each field. */
MUST_CHECK struct error *field_choice_parse(struct field_choice *choice, const char *text);
bool field_choice_is_given(const struct field_choice *choice);
/* Refuses a field that was asked for by name and that no event has recorded. */
MUST_CHECK struct error *field_choice_check(const struct field_choice *choice,
					    const struct recording *recording);
/* Only fields that the event has recorded. */
uint64_t fields_of_event(const struct field_choice *choice, const struct event_attr *attr,
			 bool with_stacks);
/* Whether the choice hides the event's samples altogether, as "sw:" does. */
bool field_choice_hides(const struct field_choice *choice, const struct event_attr *attr);
