/* What a recording says about itself, in perf's layouts. */
#pragma once

#include "perfdata/read/reader.h"

/*
 * For --header and --header-only: from "# ========" to the "#" after the closing rule. `full` is
 * perf's -I, which adds the topology and the caches.
 */
void describe_header(const struct reader *reader, bool full, struct output *output);
/* For --stats, once reader_skim() has run. */
void describe_statistics(const struct reader *reader, struct output *output);
/* "NAME{LEADER,MEMBER}", for the leader of a group. */
void describe_group(const struct recording *recording, const struct recorded_event *leader,
		    struct output *output);
