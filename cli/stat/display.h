/* Where sheets and notes go, and in what form. Live counting and stat report share it. */
#pragma once

#include <locale.h>

#include "analysis/stat/tally.h"
#include "base/notes.h"
#include "cli/common/result_file.h"
#include "cli/stat/settings.h"
#include "render/stat/plot.h"
#include "render/stat/writer.h"

/* All zeros can be closed. It must not move once it is open. */
struct display {
	const struct stat_view_options *options;
	bool grows; /* its file is followed while counting goes on; set before display_open() */
	struct result_file counts, plot_file;
	struct output plot_title;
	struct stat_writer writer;
	struct stat_plot plot; /* the caller marks its gaps */
	bool hide_zeros;
	locale_t locale;
};

/* Makes sure that the files can be written, and leaves their contents alone. */
MUST_CHECK struct error *display_open(struct display *display,
				      const struct stat_view_options *options);
/* The subject is this command. A plot's title shows only the arguments that name a file. */
void display_set_command(struct display *display, const char *const *words, size_t count);
/* Counting has begun: a file that grows is replaced now. `subject` stays the caller's. */
MUST_CHECK struct error *display_start(struct display *display, const struct stat_scheme *scheme,
				       const char *subject);
/* Adds the automatic ratios to the sheet, and writes it out. */
MUST_CHECK struct error *display_show(struct display *display, struct stat_sheet *sheet);
/* Whether stderr carries CSV or JSON for a program to read, which plain notes would spoil. */
bool display_feeds_parser(const struct display *display);
/* Prints the notes that are new: plainly, or as remarks if stderr feeds a parser. */
void display_notes(struct display *display, struct notes *notes);
/* Draws the plot, and puts the files in place. */
MUST_CHECK struct error *display_finish(struct display *display);
void display_close(struct display *display);
