#include "render/annotate/language_lines.h"

#include "wire/language.h"

/* Of a longer run of lines with no samples, as in a module's body, only the end is shown. */
enum { MAX_COLD_LINES = 40 };

static struct error *line_add(struct annotation *annotation, struct sources *sources, uint32_t line)
{
	struct annotation_row row = { ANNOTATION_LINE,
				      .file = line ? annotation->function->file : NULL,
				      .line = line, .target_row = NO_ID };
	AUTO_OUTPUT struct output text = { 0 };

	if (row.file)
		TRY(sources_line(sources, row.file, line, &text));
	TRY(output_flush(&text));
	TRY_ALLOCATE(row.text = arena_text(&annotation->arena, output_string(&text)));
	TRY_ALLOCATE(row.weights = arena_allocate(&annotation->arena, annotation->column_count,
						  sizeof(*row.weights)));
	return vector_push(&annotation->rows, row);
}

struct error *language_lines_add(struct annotation *annotation, const struct hot_function *hot,
				 struct sources *sources)
{
	const struct function *function = annotation->function;
	struct source_line start = { 0 };

	object_lines(function->dso->object, function->start, &start, 1);
	uint32_t next = start.start_line ?: UINT32_MAX;

	for (const struct hit *hit = hot->hits; hit < hot->hits + hot->hit_count; hit++) {
		uint32_t line = language_line(hit->location->offset);

		if (hit == hot->hits || line != vector_last(&annotation->rows)->line) {
			for (next = MAX(next, line - MIN(line, MAX_COLD_LINES)); next < line;
			     next++)
				TRY(line_add(annotation, sources, next));
			TRY(line_add(annotation, sources, line));
			next = line ? line + 1 : next;
		}
		weight_add(&vector_last(&annotation->rows)->weights[hit->column], hit->weight);
		weight_add(&annotation->totals[hit->column], hit->weight);
	}
	return NULL;
}
