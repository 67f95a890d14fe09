#include "cli/stat/display.h"

#include <fcntl.h>
#include <langinfo.h>
#include <sys/stat.h>
#include <time.h>

#include "analysis/stat/ratios.h"
#include "base/text.h"
#include "cli/common/message.h"
#include "kernel/cmdline.h"

static bool has_own_file(const struct stat_view_options *options)
{
	return options->path && !text_equal(options->path, "-");
}

static struct error *destination_open(struct display *display)
{
	const struct stat_view_options *options = display->options;
	struct output *output = &display->counts.output;
	int fd = (int)options->fd;

	if (has_own_file(options))
		return result_file_open_for(&display->counts, options->path,
					    options->append ? OUTPUT_APPEND :
					    display->grows  ? OUTPUT_OVERWRITE :
							      OUTPUT_REPLACE);
	if (fd < 0) {
		*output = output_to(STDERR_FILENO, "stderr");
		return NULL;
	}
	int flags = fcntl(fd, F_GETFL);
	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return error_hint(
			error_new(ERROR_USAGE, "--log-fd: %d is not open for writing", fd),
			"open it in the shell, as in '%d>counts.txt'", fd);
	*output = output_to(fd, "the descriptor of --log-fd");
	return NULL;
}

/* A locale that is not installed leaves the numbers plain. */
static void number_format_choose(struct display *display)
{
	struct number_format *number_format = &display->writer.style.number_format;

	display->locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
	if (!display->locale)
		return;
	number_format->point = nl_langinfo_l(RADIXCHAR, display->locale);
	if (!choice_or(display->options->big_numbers, true))
		return;
	number_format->separator = nl_langinfo_l(THOUSEP, display->locale);
	number_format->grouping = nl_langinfo_l(GROUPING, display->locale);
}

struct error *display_open(struct display *display, const struct stat_view_options *options)
{
	display->options = options;
	TRY(result_file_check_apart(options->path, false, options->plot));
	TRY(destination_open(display));
	if (options->plot)
		TRY(result_file_open(&display->plot_file, options->plot));
	display->writer.output = &display->counts.output;
	display->writer.style = (struct stat_style){
		.format = options->json	     ? STAT_JSON :
			  options->separator ? STAT_CSV :
					       STAT_TABLE,
		.separator = options->separator,
		.figures_only = choice_or(options->figures_only, false),
		.with_run_table = options->run_table,
		.mark_summary = options->summary && !options->no_csv_summary,
		.clear_screen = options->clear_screen,
		.on_terminal = isatty(display->counts.output.fd),
		.colour = colour_wanted(display->counts.output.fd),
	};
	if (display->writer.style.format == STAT_TABLE)
		number_format_choose(display);
	return NULL;
}

struct error *display_start(struct display *display, const struct stat_scheme *scheme,
			    const char *subject)
{
	const struct stat_view_options *options = display->options;
	time_t now = time(NULL);
	char date[32];

	display->writer.style.subject = subject;
	for (size_t i = 0; i < scheme->event_count; i++)
		display->writer.style.with_cgroups |= scheme->events[i].cgroup != NULL;
	if (!has_own_file(options))
		return NULL;
	if (!options->json && !options->quiet && ctime_r(&now, date))
		output_format(&display->counts.output, "# started on %s\n", date);
	return display->grows ? result_file_publish(&display->counts) : NULL;
}

struct error *display_show(struct display *display, struct stat_sheet *sheet)
{
	TRY(stat_add_ratios(sheet));
	TRY(stat_sheet_arrange(sheet, display->hide_zeros));
	if (display->options->plot && sheet->is_interval)
		TRY(stat_plot_add(&display->plot, sheet));
	if (!display->options->quiet)
		TRY(stat_write(&display->writer, sheet));
	return output_flush(&display->counts.output);
}

static bool is_stderr(int fd)
{
	struct stat ours, standard;

	return fstat(fd, &ours) == 0 && fstat(STDERR_FILENO, &standard) == 0 &&
	       same_inode(&ours, &standard);
}

bool display_feeds_parser(const struct display *display)
{
	return display->writer.style.format != STAT_TABLE && !isatty(STDERR_FILENO) &&
	       is_stderr(display->counts.output.fd);
}

void display_notes(struct display *display, struct notes *notes)
{
	if (display->options->quiet)
		notes_filter(notes, LEVEL_SILENT);
	if (notes->reported == notes->list.count)
		return;
	notes_sort(notes);
	if (!display_feeds_parser(display))
		message_notes(notes);
	for (; notes->reported < notes->list.count; notes->reported++)
		stat_write_remark(&display->writer, notes->list.items[notes->reported].message,
				  notes->list.items[notes->reported].hint);
	/* A failure stays in the output, and the next sheet reports it. */
	error_free(output_flush(&display->counts.output));
}

void display_set_command(struct display *display, const char *const *words, size_t count)
{
	if (!display->options->plot || !count)
		return;
	output_char(&display->plot_title, '\'');
	cmdline_write(CMDLINES_FILES, words, count, &display->plot_title);
	output_char(&display->plot_title, '\'');
}

struct error *display_finish(struct display *display)
{
	struct error *error = result_file_publish(&display->counts);

	if (!display->options->plot)
		return error;
	stat_plot_draw(&display->plot,
		       display->plot_title.size ? output_string(&display->plot_title) :
						  display->writer.style.subject,
		       &display->plot_file.output);
	return error_first(error, result_file_publish(&display->plot_file));
}

void display_close(struct display *display)
{
	result_file_close(&display->counts);
	result_file_close(&display->plot_file);
	if (display->locale)
		freelocale(display->locale);
	output_free(&display->plot_title);
	stat_writer_free(&display->writer);
	stat_plot_free(&display->plot);
}
