/* Whether two recordings can be parts of one series. */
#pragma once

#include "perfdata/read/reader_status.h"

/* The error names both files, and what differs. With itself, a file is checked for its kind. */
MUST_CHECK struct error *series_check_match(const struct reader *first, const struct reader *other);
