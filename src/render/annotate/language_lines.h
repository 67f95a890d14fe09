/* The annotation of a Python function or its kin, which has source lines and no instructions. */
#pragma once

#include "render/annotate/annotation_rows.h"
#include "render/annotate/sources.h"

/* The annotation has its function, and totals that are all zeros. */
MUST_CHECK struct error *language_lines_add(struct annotation *annotation,
					    const struct hot_function *hot,
					    struct sources *sources);
