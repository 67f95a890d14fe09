#include "cli/list_metrics.h"

#include <strings.h>

#include "base/text.h"

static int metric_compare(const void *left, const void *right)
{
	const struct metric_definition *a = *(const struct metric_definition *const *)left;
	const struct metric_definition *b = *(const struct metric_definition *const *)right;

	return strcasecmp(a->name, b->name) ?: COMPARE(a, b);
}

static int group_compare(const void *left, const void *right)
{
	return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

struct error *metric_listing_make(struct metric_listing *listing, const struct listing_query *query,
				  bool all_metrics, bool all_groups)
{
	size_t kept = 0;

	vector_each(metric, &listing->library.definitions) {
		if (query->pmu && !(metric->pmu && text_equal(metric->pmu, query->pmu)))
			continue;
		if (all_metrics || listing_query_matches(query, metric->name) ||
		    listing_query_matches(query, metric->groups))
			TRY(vector_push(&listing->metrics, metric));
	}
	if (!query->pmu)
		TRY(metric_library_groups(&listing->library, &listing->groups));
	vector_each(group, &listing->groups.names) {
		if (all_groups || listing_query_matches(query, *group))
			listing->groups.names.items[kept++] = *group;
	}
	listing->groups.names.count = kept;
	vector_sort(&listing->metrics, metric_compare);
	vector_sort(&listing->groups.names, group_compare);
	return NULL;
}

void metric_listing_write(const struct metric_listing *listing, struct list_writer *writer)
{
	vector_each(metric, &listing->metrics)
		list_write_metric(writer, *metric);
	vector_each(group, &listing->groups.names)
		list_write_group(writer, *group,
				 metric_library_describe_group(&listing->library, *group));
}

void metric_listing_free(struct metric_listing *listing)
{
	vector_free(&listing->metrics);
	folder_names_free(&listing->groups);
	metric_library_free(&listing->library);
}
