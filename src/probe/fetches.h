/* Turns a probe's fetches into the kernel's, which know only registers and memory. */
#pragma once

#include "base/output.h"
#include "event/probe_syntax.h"
#include "probe/sdt.h"
#include "symbols/dwarf/parameters.h"

/* What is known about the instruction at which the values are fetched. */
struct fetch_site {
	const struct probe_spec *spec;
	bool is_entry; /* the first instruction of a function */
	bool is_go, is_32_bit;
	bool loops_to_entry;
	const struct sdt_note *sdt; /* or NULL */
	const struct parameters *parameters; /* if the spec names any */
};

bool probe_has_fetch(const struct probe_spec *spec, enum fetch_source source);
/* Appends " NAME=VALUE:TYPE" for each field. */
MUST_CHECK struct error *fetches_write(const struct fetch_site *site, struct output *output);
