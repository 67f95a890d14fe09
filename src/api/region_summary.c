#include "api/regions.h"
#include "base/clock.h"
#include "base/escape.h"

enum { INDENT = 2, NUMBER_WIDTH = 14 };

static struct error *row_publish(struct tacho_regions *regions, int32_t tid,
				 const struct region_rows *rows, size_t index)
{
	struct region_summary *summary = &regions->summary;
	size_t events = regions->event_count;
	struct tacho_reading *readings = arena_allocate(&summary->arena, events, sizeof(*readings));
	const struct tacho_reading **pointers =
		arena_allocate(&summary->arena, events, sizeof(void *));
	const struct region_row *row = &rows->list.items[index];

	TRY_ALLOCATE(readings && pointers);
	for (size_t event = 0; event < events; event++) {
		struct count count = rows->counts.items[index * events + event];
		struct tacho_reading *reading = &readings[event];

		*reading = *tacho_counters_get(regions->model, event);
		reading_set(reading, count, count.enabled ? NULL : reading->reason);
		pointers[event] = reading;
	}
	return vector_push(&summary->rows,
			   (struct tacho_region){ row->name, tid, row->depth, row->calls,
						  row->elapsed, events, pointers });
}

static struct error *owner_summarize(struct tacho_regions *regions,
				     const struct region_owner *owner)
{
	CLEANUP(region_rows_free) struct region_rows rows = { 0 };

	if (owner->thread)
		TRY(region_rows_add(&rows, regions, owner->thread));
	for (size_t i = 0; i < rows.list.count; i++)
		TRY(row_publish(regions, owner->tid, &rows, i));
	for (size_t i = 0; i < owner->row_count; i++)
		TRY(row_publish(regions, owner->tid, &regions->exited, owner->first_row + i));
	return NULL;
}

static int column_width(const struct tacho_reading *reading)
{
	int width = escape_width(reading->event) +
		    (reading->unit[0] ? escape_width(reading->unit) + 3 : 0);

	return MAX(width, NUMBER_WIDTH);
}

static struct error *heading_write(const struct tacho_regions *regions, int name_width,
				   struct output *table)
{
	output_format(table, "%8s  %-*s %10s %*s", "thread", name_width, "region", "calls",
		      NUMBER_WIDTH, "elapsed (msec)");
	for (size_t event = 0; event < regions->event_count; event++) {
		const struct tacho_reading *reading = tacho_counters_get(regions->model, event);
		AUTO_OUTPUT struct output title = { 0 };

		output_format(&title, reading->unit[0] ? "%s (%s)" : "%s", reading->event,
			      reading->unit);
		TRY(output_flush(&title));
		escape_padded(table, output_string(&title), column_width(reading) + 2);
	}
	output_char(table, '\n');
	return NULL;
}

static void row_write(const struct tacho_region *row, int name_width, struct output *table)
{
	int indent = INDENT * (int)row->depth;

	output_format(table, "%8d  %*s", row->tid, indent, "");
	escape_padded(table, row->name, indent - name_width);
	output_char(table, ' ');
	output_decimal(table, row->calls, 10);
	output_format(table, " %*.3f", NUMBER_WIDTH, (double)row->elapsed / (double)MILLISECOND);
	for (size_t event = 0; event < row->reading_count; event++) {
		const struct tacho_reading *reading = row->readings[event];
		int width = column_width(reading) + 2;

		if (!reading->counted)
			escape_padded(table, "<not counted>", width);
		else if (reading->scale != 1)
			output_format(table, "%*.3f", width,
				      (double)reading->value * reading->scale);
		else
			output_decimal(table, reading->value, width);
	}
	output_char(table, '\n');
}

static struct error *table_write(struct tacho_regions *regions)
{
	struct region_summary *summary = &regions->summary;
	int name_width = (int)strlen("region");

	vector_each(row, &summary->rows) {
		int width = INDENT * (int)row->depth + escape_width(row->name);

		name_width = MAX(name_width, width);
	}
	TRY(heading_write(regions, name_width, &summary->table));
	vector_each(row, &summary->rows)
		row_write(row, name_width, &summary->table);
	return output_flush(&summary->table);
}

struct tacho_error *tacho_regions_summarize(struct tacho_regions *regions, const char **table)
{
	struct error *error = NULL;

	region_summary_free(&regions->summary);
	pthread_mutex_lock(&regions->lock);
	vector_each(owner, &regions->owners)
		error = error ? error : owner_summarize(regions, owner);
	pthread_mutex_unlock(&regions->lock);
	if (table) {
		error = error ? error : table_write(regions);
		*table = output_string(&regions->summary.table);
	}
	return error_publish(error);
}

const struct tacho_region *tacho_regions_get(const struct tacho_regions *regions, size_t index)
{
	return index < regions->summary.rows.count ? &regions->summary.rows.items[index] : NULL;
}

void region_summary_free(struct region_summary *summary)
{
	vector_free(&summary->rows);
	output_free(&summary->table);
	arena_free(&summary->arena);
	*summary = (struct region_summary){ 0 };
}
