#include "metric/definition.h"

#include <math.h>
#include <strings.h>

#include "base/text.h"

bool metric_scale_parse(const char *scale_unit, double *scale, const char **unit)
{
	char *end;

	*scale = 1;
	*unit = "";
	if (!scale_unit || !*scale_unit)
		return true;
	*scale = strtod_l(scale_unit, &end, text_plain_locale());
	*unit = end + strspn(end, " ");
	/* "0,5ms" is not a scale of 0. */
	return end > scale_unit && isfinite(*scale) && *end != ',' && *end != '.';
}

bool metric_constraint_parse(const char *text, enum metric_constraint *constraint)
{
	static const struct {
		const char *name;
		enum metric_constraint constraint;
	} known[] = {
		{ "NO_GROUP_EVENTS", CONSTRAINT_NO_GROUP },
		{ "NO_GROUP_EVENTS_SMT", CONSTRAINT_NO_GROUP_WITH_SMT },
		{ "NO_THRESHOLD_AND_NMI", CONSTRAINT_NO_THRESHOLD_WITH_WATCHDOG },
		/*
		 * These need no rule, since the trial open of a group leaves a counter for the NMI
		 * watchdog.
		 */
		{ "NO_GROUP_EVENTS_NMI", CONSTRAINT_NONE },
		{ "NO_NMI_WATCHDOG", CONSTRAINT_NONE },
	};

	*constraint = CONSTRAINT_NONE;
	for (size_t i = 0; text && i < COUNT_OF(known); i++) {
		if (strcasecmp(text, known[i].name) == 0) {
			*constraint = known[i].constraint;
			return true;
		}
	}
	return !text;
}
