/*
 * Writes text that someone else chose (a thread's name, a symbol, a path) so that it stays text.
 * Input is any bytes; output is always valid UTF-8.
 */
#pragma once

#include "base/output.h"

/* Control characters become \n, \t, \r or \xNN, as do bytes that are not UTF-8. */
void escape_terminal(struct output *output, const char *text);
/* The columns that escape_terminal() takes. */
int escape_width(const char *text);
/* Padded with spaces to |width| columns: on the right if it is negative, as in printf. */
void escape_padded(struct output *output, const char *text, int width);
/*
 * Writes at most `width` columns, never half a character, and gives their number. `output` may be
 * NULL.
 */
int escape_clipped(struct output *output, const char *text, int width);
/*
 * Fills lines of `width` columns with the text's words. Each begins at `margin`, where the output
 * must already stand. The last is not ended.
 */
void escape_filled(struct output *output, const char *text, int margin, int width);

/* A JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD. Safe inside <script>. */
void escape_json(struct output *output, const char *text);
/* For HTML and SVG, in content or in a quoted attribute; otherwise as escape_terminal(). */
void escape_markup(struct output *output, const char *text);
/*
 * Any bytes, quoted so that a shell reads them as one word and a terminal can show them. Gives
 * whether they were printable. If not, they are in $'...', which not every shell reads.
 */
bool escape_shell(struct output *output, const char *text);

/* A spreadsheet takes a field that begins with this for text, whatever follows. */
#define CSV_TEXT_MARK '\''
/* Whether a spreadsheet would take the field for a formula or a quotation. Numbers need no mark. */
bool escape_csv_needs_mark(const char *text);
/*
 * One CSV field: marked as text if need be, and quoted if it holds the separator, " or a line end.
 */
void escape_csv(struct output *output, const char *text, const char *separator);
