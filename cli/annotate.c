#include "analysis/events.h"
#include "base/text.h"
#include "cli/common/annotation_options.h"
#include "cli/common/command.h"
#include "cli/common/message.h"
#include "cli/common/pager.h"
#include "cli/tui/browser.h"
#include "render/annotate/listing.h"
#include "symbols/demangle.h"

struct annotate_settings {
	struct input_options input;
	struct listing_style style;
	struct annotation_settings annotation;
	const char *symbol, *event, *percent_type, *colour;
	double min_percent;
	bool samples, period, group, skip_missing, quiet, tui, stdio;
};

struct annotator {
	const struct annotate_settings *settings;
	struct annotation_options options;
	struct listing_style style;
	struct profile profile;
	struct event_indexes events;
	struct output *output; /* NULL if the listings go to the page */
	struct page *page;
	struct notes notes;
	bool is_last_resort; /* inlined calls count too, which reads the lines of every object */
	size_t shown;
	bool met_limit; /* a function that was wanted has less than --percent-limit */
	struct error *refusal; /* why the first function that was left out could not be shown */
};

#define AT(kind, member) OPTION_AT(kind, struct annotate_settings, member)
#define NO_TYPES "tacho does not follow data types; 'tacho report --mem-mode' shows addresses"

static const struct cli_option annotate_options[] = {
	{ 's', "symbol", "NAME", "the function to show, as SYMBOL does", AT(TEXT, symbol) },
	{ 'e', "event", "NAME", "only this event", AT(TEXT, event) },
	{ 0, "group", NULL, "show the events side by side, and not one after the other",
	  AT(FLAG, group) },
	{ 0, "percent-limit", "PERCENT", "leave out functions with less than this share",
	  AT(REAL, min_percent), .maximum = 100 },
	{ 0, "percent-type", "TYPE",
	  "shares of the function (local) or of the event (global), by period or by samples (hits)",
	  AT(TEXT, percent_type), .choices = "local-period|local-hits|global-period|global-hits" },
	{ 'n', "show-nr-samples", NULL, "show samples instead of shares", AT(FLAG, samples) },
	{ 0, "show-total-period", NULL, "show periods instead of shares", AT(FLAG, period) },
	{ 'l', "print-line", NULL, "end each sampled instruction with its file and line",
	  AT(FLAG, style.lines) },
	{ 'P', "full-paths", NULL, "show files with their directories",
	  AT(FLAG, style.full_paths) },
	{ 'v', "verbose", NULL, "the same as --full-paths", AT(FLAG, style.full_paths) },
	{ 0, "asm-raw", NULL, "show the bytes of each instruction", AT(FLAG, style.raw_bytes) },
	{ 0, "skip-missing", NULL, "say nothing of functions whose code is not at hand",
	  AT(FLAG, skip_missing) },
	{ 0, "tui", NULL, "open the listing in the browser, at its hottest instruction",
	  AT(FLAG, tui) },
	{ 0, "stdio", NULL, "print the listing, which is the default", AT(FLAG, stdio) },
	{ 0, "stdio2", NULL, "the same as --stdio", AT(FLAG, stdio) },
	{ 0, "stdio-color", "WHEN", "always, never or auto (the default)", AT(TEXT, colour),
	  .implied = "always", .choices = "always|never|auto" },
	{ 'q', "quiet", NULL, "print no notes on stderr", AT(FLAG, quiet) },
	{ 0 },
};

static const struct cli_option other_options[] = {
	{ 'm', "modules", NULL, "kernel modules are always named", IGNORED },
	{ 0, "skip-empty", NULL, "events without samples are never shown", IGNORED },
	{ 0, "demangle-kernel", NULL, "--demangle covers the kernel", IGNORED },
	{ 0, "objdump", "PATH", "tacho reads instructions itself", IGNORED },
	{ 0, "addr2line", "PATH", "tacho reads line tables itself", IGNORED },
	{ 0, "ignore-vmlinux", NULL, "an image is used only if it is the build that ran", REFUSED },
	{ 'D', "dump-raw-trace", NULL, "'tacho script' prints samples and other records", REFUSED },
	{ 0, "itrace", "OPTIONS", "tacho does not decode hardware traces; perf does", REFUSED,
	  .implied = "" },
	{ 0, "data-type", "NAME", NO_TYPES, REFUSED, .implied = "" },
	{ 0, "code-with-type", NULL, NO_TYPES, REFUSED },
	{ 0, "insn-stat", NULL, NO_TYPES, REFUSED },
	{ 0, "type-stat", NULL, NO_TYPES, REFUSED },
	{ 0 },
};

static void annotator_free(struct annotator *annotator)
{
	profile_free(&annotator->profile);
	vector_free(&annotator->events.list);
	notes_free(&annotator->notes);
	error_free(annotator->refusal);
}

static struct error *settings_check(struct annotate_settings *settings,
				    const struct operands *operands)
{
	if (operands->count + (settings->symbol != NULL) > 1)
		return error_hint(error_new(ERROR_USAGE, "only one SYMBOL can be given"),
				  "list several with -S NAME,NAME");
	if (settings->tui && (settings->stdio || settings->colour))
		return error_new(ERROR_USAGE,
				 "--tui cannot be combined with --stdio or --stdio-color");
	TRY(annotation_settings_check(&settings->annotation));
	if (settings->samples && settings->period)
		return error_new(ERROR_USAGE, "choose one of -n and --show-total-period");
	if (operands->count > 0 && !settings->input.path &&
	    text_ends_with(operands->words[0], ".data") && access(operands->words[0], F_OK) == 0)
		return error_hint(error_new(ERROR_USAGE, "'%s' is a file, not a function",
					    operands->words[0]),
				  "name a recording with -i, or a function with -s");
	if (operands->count > 0)
		settings->symbol = operands->words[0];
	return NULL;
}

static void annotator_configure(struct annotator *annotator, bool colour_by_default)
{
	const struct annotate_settings *settings = annotator->settings;
	struct listing_style *style = &annotator->style;

	annotator->options = annotation_options_of(&settings->annotation, &settings->input);
	*style = settings->style;
	style->figure = settings->samples ? FIGURE_SAMPLES :
			settings->period  ? FIGURE_PERIOD :
					    FIGURE_PERCENT;
	style->global = settings->percent_type && text_after(settings->percent_type, "global");
	style->of_samples =
		settings->percent_type && text_ends_with(settings->percent_type, "hits");
	style->colour = colour_chosen(settings->colour, colour_by_default);
}

/* "work" stands for the compiler's copies of it too: "work.constprop.0", "work.cold". */
static bool name_stands_for(const char *symbol, const char *name)
{
	const char *rest = text_after(name, symbol);

	return rest && (*rest == '\0' || *rest == '.' || text_after(rest, " [clone ") ||
			(*rest == '@' && !text_equal(rest, "@plt")));
}

/* By its whole name or that of the tables; as a last resort, also without its scopes. */
static bool name_is_wanted(const struct annotator *annotator, const char *name)
{
	const char *symbol = annotator->settings->symbol;
	AUTO_OUTPUT struct output shown = { 0 };

	demangle_shorten(name, USUAL_NAME_WIDTH, &shown);
	if (name_stands_for(symbol, name) || name_stands_for(symbol, output_string(&shown)))
		return true;
	if (!annotator->is_last_resort)
		return false;
	shown.size = 0;
	demangle_shorten(name, 0, &shown);
	for (const char *at = output_string(&shown); (at = strstr(at, "::"));)
		if (name_stands_for(symbol, at += 2))
			return true;
	return false;
}

static bool function_is_called(const struct annotator *annotator, const struct function *function)
{
	function_other_names_each(name, function)
		if (name_is_wanted(annotator, name))
			return true;
	return name_is_wanted(annotator, function->name);
}

/* A function that was inlined is shown within those that it was inlined into. */
static struct error *function_is_wanted(struct annotator *annotator, const struct hot_function *hot,
					bool *wanted)
{
	*wanted = !annotator->settings->symbol || function_is_called(annotator, hot->function);
	for (size_t i = 0; annotator->is_last_resort && i < hot->hit_count && !*wanted; i++) {
		struct source_frames source;

		TRY(names_source(annotator->profile.session, hot->hits[i].location, &source));
		while (source.count > 0)
			*wanted |= function_is_called(annotator,
						      source.frames[--source.count].function);
	}
	return NULL;
}

static struct error *function_show(struct annotator *annotator,
				   const struct hot_addresses *hot_addresses,
				   const struct hot_function *hot,
				   const struct listing_column *columns)
{
	CLEANUP(annotation_free) struct annotation annotation = { 0 };
	struct error *error = annotation_build(&annotation, annotator->profile.session,
					       hot_addresses, hot, &annotator->options);

	if (!error) {
		annotator->shown++;
		if (annotator->settings->symbol)
			notes_add_all(&annotator->notes, &annotation.notes);
		if (annotator->page)
			return page_add_annotation(annotator->page, &annotation, columns,
						   &annotator->style);
		return listing_write(&annotation, columns, &annotator->style, annotator->output);
	}
	if (error->kind != ERROR_UNSUPPORTED)
		return error;
	if (!annotator->settings->skip_missing)
		notes_add(&annotator->notes, error->hint, "%s", error->message);
	annotator->refusal = error_first(annotator->refusal, error);
	return NULL;
}

static struct error *events_show(struct annotator *annotator, const uint32_t *events, size_t count)
{
	const struct annotate_settings *settings = annotator->settings;
	const struct profile *profile = &annotator->profile;
	CLEANUP(hot_addresses_free)
	struct hot_addresses hot_addresses = { events, (uint32_t)count };
	AUTO_FREE struct listing_column *columns = calloc(count, sizeof(*columns));

	TRY_ALLOCATE(columns);
	for (size_t i = 0; i < count; i++)
		columns[i] = (struct listing_column){
			profile->session->recording->events.items[events[i]]->name,
			profile->totals.items[events[i]]
		};
	TRY(hot_addresses_build(&hot_addresses, profile));
	double min = settings->min_percent / 100 * (double)columns[0].total.period;
	vector_each(hot, &hot_addresses.functions) {
		bool wanted;

		if (annotator->output && annotator->output->failure)
			break;
		TRY(function_is_wanted(annotator, hot, &wanted));
		if (wanted && (double)hot->weight.period < min)
			annotator->met_limit = true;
		else if (wanted)
			TRY(function_show(annotator, &hot_addresses, hot, columns));
	}
	return NULL;
}

static struct error *annotator_show(struct annotator *annotator)
{
	const struct event_indexes *events = &annotator->events;
	size_t step = annotator->settings->group ? events->list.count : 1;

	for (size_t i = 0; i < events->list.count; i += step)
		TRY(events_show(annotator, &events->list.items[i], step));
	if (annotator->shown || annotator->refusal || annotator->met_limit ||
	    annotator->is_last_resort || !annotator->settings->symbol)
		return NULL;
	annotator->is_last_resort = true;
	return annotator_show(annotator);
}

static struct error *annotator_print(struct annotator *annotator)
{
	struct pager pager = pager_open();

	annotator->output = &pager.output;
	annotator_configure(annotator, pager.colour);
	struct error *error = annotator_show(annotator);
	annotator->output = NULL;
	return pager_close(&pager, error);
}

static struct error *annotator_browse(struct annotator *annotator, const char *title)
{
	AUTO(terminal_close) struct terminal *terminal = NULL;
	AUTO_BROWSER struct browser browser = { 0 };

	annotator->page = &browser.page;
	annotator_configure(annotator, false);
	struct error *error = annotator_show(annotator);
	annotator->page = NULL;
	if (error || annotator->shown == 0)
		return error;
	output_text(&browser.page.title,
		    annotator->shown == 1 ? page_text(&browser.page, 0) : title);
	page_go_hottest(&browser.page);
	TRY(terminal_open(&terminal));
	browser.terminal = terminal;
	return browser_run(&browser);
}

static struct error *error_nothing_shown(struct annotator *annotator)
{
	const char *symbol = annotator->settings->symbol;
	const char *listed = "'tacho report --no-children' lists the functions that have any";
	struct nearest nearest = { .typed = symbol };

	if (annotator->refusal)
		return TAKE(annotator->refusal);
	if (annotator->met_limit)
		return error_hint(error_new(ERROR_FAILED, "%s has less than %g%% of the samples",
					    symbol ? symbol : "every function",
					    annotator->settings->min_percent),
				  "lower --percent-limit");
	if (!symbol)
		return error_hint(error_new(ERROR_FAILED, "there are no samples to annotate"),
				  "'tacho report' shows what the recording holds");
	vector_each(function, &annotator->profile.session->functions) {
		if (!text_equal((*function)->name, symbol))
			nearest_offer(&nearest, (*function)->name);
	}
	struct error *error =
		error_new(ERROR_FAILED, "no samples were taken in a function named '%s'", symbol);
	return nearest.best ? error_hint(error, "did you mean '%s'? %s", nearest.best, listed) :
			      error_hint(error, "%s", listed);
}

/* Samples that a filter hides stay part of the whole that global shares are of. */
static struct error *profile_read(struct profile *profile, struct input *input)
{
	profile_begin(profile, input->session, false);
	for (const struct item *item;;) {
		TRY(input_next(input, &item));
		if (!item)
			return profile_flush(profile);
		if (input->verdict == FILTER_KEPT) {
			TRY(profile_add(profile, item, 0));
			continue;
		}
		TRY(vector_extend(&profile->totals, (size_t)item->event->index + 1));
		weight_add(&profile->totals.items[item->event->index],
			   (struct weight){ 1, item->period });
	}
}

static struct error *annotate_run(void *data, struct invocation *invocation)
{
	struct annotate_settings *settings = data;
	AUTO(input_close) struct input *input = NULL;
	CLEANUP(annotator_free) struct annotator annotator = { settings };

	TRY(settings_check(settings, &invocation->operands));
	TRY(input_open(&settings->input,
		       (struct input_needs){ .skip_stacks = true,
					     .language_stacks = true,
					     .skip_lines = true,
					     .hidden = true },
		       &input));
	TRY(profile_read(&annotator.profile, input));
	TRY(events_choose(&annotator.profile, settings->event, &annotator.events));
	TRY(settings->tui ? annotator_browse(&annotator, input->name) :
			    annotator_print(&annotator));
	bool fails = annotator.shown == 0 && !(annotator.refusal && settings->skip_missing);
	if (fails)
		annotator.notes.reported = annotator.notes.list.count; /* the error has the cause */
	TRY(input_describe(input, &annotator.notes));
	if (!settings->quiet)
		message_notes(&annotator.notes);
	return error_first(input_damage(input), fails ? error_nothing_shown(&annotator) : NULL);
}

#define INPUT_AT offsetof(struct annotate_settings, input)

static const struct option_table annotate_tables[] = {
	{ "Listing", annotate_options },
	{ "Listing", annotation_option_rows, offsetof(struct annotate_settings, annotation) },
	{ "Input", input_file_options, INPUT_AT },
	{ "Filters", input_filter_options, INPUT_AT },
	{ "Names", input_name_options, INPUT_AT },
	{ "From perf", other_options },
	{ 0 },
};

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show a function's source lines and instructions with their samples",
	.usage = "[-i FILE] [OPTIONS] [SYMBOL]",
	.description =
		"Lists the function named SYMBOL, or else every function that has samples, hottest "
		"first. Each listing begins with its hottest source lines. The instructions follow "
		"in the order of their addresses, under the lines that they were compiled from. "
		"'>' marks the target of a jump, and '^' and 'v' a jump up or down.\n\n"
		"It needs the binary that ran, for x86-64 or arm64, and capstone. Source lines "
		"need debug information (-g) and the source files; one that is newer than the "
		"binary is said to be so. The kernel's code needs its vmlinux, or root on the "
		"kernel that ran.\n\n"
		"A function of Python, Java or JavaScript is shown as source lines only, each with "
		"the samples of the native code that it called.\n\n"
		"Unless an event is precise (:p), a sample tends to land just after the "
		"instruction that was slow.",
	.tables = annotate_tables,
	.operands = OPERANDS_WORDS,
	.settings_size = sizeof(struct annotate_settings),
	.run = annotate_run,
};
