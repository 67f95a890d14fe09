/* The options of every command that can show an annotation. */
#pragma once

#include "cli/common/input.h"
#include "render/annotate/annotation.h"

/* All zeros gives the defaults. */
struct annotation_settings {
	enum choice source;
	const char *syntax, *prefix;
	int64_t prefix_strip;
};

/* --source -M --prefix --prefix-strip */
extern const struct cli_option annotation_option_rows[];

bool annotation_settings_given(const struct annotation_settings *settings);
MUST_CHECK struct error *annotation_settings_check(const struct annotation_settings *settings);
struct annotation_options annotation_options_of(const struct annotation_settings *settings,
						const struct input_options *input);
