/* A comparison of two recordings, as a table or as the JSON of docs/reference/formats.md. */
#pragma once

#include "analysis/comparison.h"

struct changes_style {
	const char *files[SIDE_COUNT];
	const char *separator; /* between columns, which are then not aligned; or NULL */
	bool colour, quiet;
	bool raw_periods; /* nanoseconds are not turned into milliseconds */
	bool full_names, full_paths;
	bool only_in_baseline;
};

MUST_CHECK struct error *changes_write_text(const struct comparison *comparison,
					    const struct notes *notes,
					    const struct changes_style *style,
					    struct output *output);
void changes_write_json(const struct comparison *comparison, const struct notes *notes,
			const struct changes_style *style, struct output *output);

static inline bool change_is_shown(const struct change *change, const struct changes_style *style)
{
	return !style->only_in_baseline || change->weights[SIDE_BEFORE].samples > 0;
}

static inline const char *change_object(const struct change *change, enum side side,
					const struct changes_style *style)
{
	const struct dso *dso = change->dsos[side];

	if (!dso)
		return NULL;
	return style->full_paths && !dso->is_jit ? dso->path : dso_lasting_name(dso);
}
