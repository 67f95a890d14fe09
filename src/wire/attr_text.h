/* An attr in words. Fields that are zero are left out, as perf does. */
#pragma once

#include "base/output.h"
#include "wire/attr.h"

/* As for -vv: a line for each field, "  NAME   VALUE", with no heading or rule around them. */
void attr_write_lines(const struct event_attr *attr, struct output *output);
/* "NAME: VALUE, NAME: VALUE" for `evlist -v` with ": " as `equals`; no line end. */
void attr_write_list(const struct event_attr *attr, const char *equals, struct output *output);
/* The name that perf gives an event when it has only the attr, such as "cycles:u". */
void attr_write_name(const struct event_attr *attr, struct output *output);
