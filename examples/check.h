/* The examples give up at the first error. A real program would free it and go on. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <tacho/tacho.h>

static inline void check(struct tacho_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n%s\n", tacho_error_message(error), tacho_error_hint(error));
	tacho_error_free(error);
	exit(1);
}
