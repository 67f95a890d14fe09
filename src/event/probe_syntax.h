/*
 * The grammar of probes, for -e and 'tacho probe' alike. Results live in the given arena.
 *
 *	probe  = [[GROUP:]EVENT=]place fetch...
 *	place  = (FUNCTION[+OFFSET] | ADDRESS)[%return] | FILE:LINE | sdt_PROVIDER:NAME
 *	fetch  = [NAME=]value[:TYPE] | $params | $call
 *	value  = $argN | $retval | %REGISTER | $stackN | $comm | PARAMETER | (+|-)OFFSET(value)
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { PROBE_MAX_FETCHES = 32, FETCH_MAX_LOADS = 8, FETCH_MAX_NAME = 32 };

enum fetch_source {
	FETCH_ARGUMENT, /* `number`, from 1 */
	FETCH_RETURN_VALUE,
	FETCH_REGISTER, /* `word` */
	FETCH_STACK, /* the word that is `number` words above the stack pointer */
	FETCH_COMM,
	FETCH_PARAMETER, /* `word` */
	FETCH_PARAMETERS, /* each of them */
	FETCH_CALL, /* the fields by which a return is paired with its entry: wire/call_fields.h */
};

struct fetch {
	const char *name; /* of the field */
	const char *type; /* or NULL */
	enum fetch_source source;
	const char *word;
	uint64_t number;
	int64_t loads[FETCH_MAX_LOADS]; /* the offsets of the loads from memory, outermost first */
	uint32_t load_count;
};

enum place_kind { PLACE_FUNCTION, PLACE_ADDRESS, PLACE_LINE, PLACE_SDT };

/* Start with `in_kernel`, `binary` and `on_return`, which may come from outside the text. */
struct probe_spec {
	bool in_kernel, on_return;
	const char *binary; /* a path or a short name; NULL for any of the target's binaries */
	const char *group, *event; /* or NULL */
	enum place_kind kind;
	const char *name; /* of the function, the source file or the USDT probe */
	const char *provider;
	uint64_t number; /* the offset, address or line. A binary's address is a file offset. */
	struct fetch fetches[PROBE_MAX_FETCHES];
	uint32_t fetch_count;
};

MUST_CHECK struct error *probe_parse(const char *text, struct arena *arena,
				     struct probe_spec *spec);
/* Its two parts, in this order. */
MUST_CHECK struct error *probe_parse_place(const char *text, struct arena *arena,
					   struct probe_spec *spec);
MUST_CHECK struct error *probe_parse_fetches(const char *text, struct arena *arena,
					     struct probe_spec *spec);

/* Whether it is a name as C has them, which the kernel wants for events and fields. */
bool probe_is_identifier(const char *text);
