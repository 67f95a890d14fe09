#include "render/stat/writer.h"

#include "render/stat/format.h"

static const struct format *const formats[] = {
	[STAT_TABLE] = &table_format,
	[STAT_CSV] = &csv_format,
	[STAT_JSON] = &json_format,
};

struct error *stat_write(struct stat_writer *writer, const struct stat_sheet *sheet)
{
	const struct format *format = formats[writer->style.format];
	CLEANUP(matrix_free) struct matrix matrix = { .columns = &writer->columns };
	bool figures_only = writer->style.figures_only;

	if (figures_only)
		TRY(matrix_fill(&matrix, sheet));
	if (sheet->is_interval && writer->style.clear_screen)
		output_text(writer->output, "\033[H\033[2J");
	if (format->begin)
		format->begin(writer, sheet, figures_only ? &matrix : NULL);
	vector_each(line, &matrix.lines)
		format->matrix_line(writer, sheet, &matrix, line);
	for (size_t i = 0; !figures_only && i < sheet->shown.count; i++)
		format->row(writer, sheet, sheet->shown.items[i]);
	if (format->end)
		format->end(writer, sheet);
	writer->intervals += sheet->is_interval;
	writer->columns_headed = matrix_width(&matrix);
	return NULL;
}

void stat_write_remark(struct stat_writer *writer, const char *message, const char *hint)
{
	formats[writer->style.format]->remark(writer, message, hint);
}

void stat_writer_free(struct stat_writer *writer)
{
	interner_free(&writer->columns);
}
