/* The forms of `report` that list records or threads, and sum no samples. */
#pragma once

#include "cli/common/input.h"

/* Each takes an input that has been opened and not started. */
MUST_CHECK struct error *listing_dump(struct input *input);
MUST_CHECK struct error *listing_tasks(struct input *input, bool with_mappings);
