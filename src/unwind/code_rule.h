/* Unwind rules for code that no table describes, made by reading the code. */
#pragma once

#include "unwind/code.h"
#include "unwind/rule.h"

struct unwind_rule rule_from_code(const struct code_site *site);

/* The bytes that rule_from_lazy_plt() needs on each side of the instruction. */
#define PLT_CODE_AROUND 16

/* For the part of an x86 PLT that binds a symbol, to which lld gives no unwind entry. */
bool rule_from_lazy_plt(const struct code_site *site, struct unwind_rule *rule);

/*
 * For a function whose rule `may_land`, and which is `size` bytes at `entry` in the site's code:
 * whether an exception's handler has by now replaced the caller in its frame.
 */
bool code_is_landing(const struct code_site *site, size_t entry, size_t size);
