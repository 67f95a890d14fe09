#include "cli/tui/keys.h"

#include "cli/tui/annotate.h"

enum { SIDE_STEP = 16, FURTHEST_SHIFT = 1 << 16 };

struct binding {
	int presses[3];
	const char *label, *help;
	struct error *(*act)(struct browser *browser, int press);
	bool needs_line; /* of the outline */
};

static struct error *refusal(const char *why)
{
	return error_new(ERROR_FAILED, "%s", why);
}

static struct viewport *viewport_in_front(struct browser *browser)
{
	struct page *page = browser_front(browser);

	return page ? &page->viewport : &browser->outline.viewport;
}

static struct error *cursor_move(struct browser *browser, int press)
{
	struct page *page = browser_front(browser);
	size_t count = page ? page->lines.count : browser->outline.lines.list.count;
	struct viewport *viewport = viewport_in_front(browser);
	ptrdiff_t sign =
		press == PRESS_UP || press == PRESS_PAGE_UP || press == PRESS_HOME ? -1 : 1;

	if (press == PRESS_UP || press == PRESS_DOWN) {
		viewport_move(viewport, sign, count);
	} else if (press == PRESS_HOME || press == PRESS_END) {
		viewport_move(viewport, sign * (ptrdiff_t)count, count);
	} else {
		size_t place = viewport->cursor - MIN(viewport->cursor, viewport->top);

		viewport_move(viewport, sign * (ptrdiff_t)browser->height, count);
		viewport->top = viewport->cursor - MIN(viewport->cursor, place);
	}
	if (!page)
		outline_select(&browser->outline);
	return NULL;
}

static struct error *view_shift(struct browser *browser, int press)
{
	int *shift = &viewport_in_front(browser)->shift;

	*shift = press == PRESS_LEFT ? MAX(*shift - SIDE_STEP, 0) :
				       MIN(*shift + SIDE_STEP, FURTHEST_SHIFT);
	return NULL;
}

static struct error *search_ask(struct browser *browser, UNUSED int press)
{
	browser->is_asking = true;
	browser->typed.size = 0;
	return NULL;
}

static struct error *search_again(struct browser *browser, UNUSED int press)
{
	const char *text = output_string(&browser->typed);

	if (page_go_match(browser_front(browser), text))
		return NULL;
	return error_new(ERROR_FAILED, "no line holds '%s'", text);
}

static struct error *search_type(struct browser *browser, int press)
{
	struct output *typed = &browser->typed;

	browser->is_asking = press != PRESS_ENTER && press != PRESS_ESCAPE;
	if (press == PRESS_BACKSPACE) {
		while (typed->size > 0 && (typed->data[--typed->size] & 0xc0) == 0x80)
			continue;
	} else if (press >= ' ' && press <= UINT8_MAX) {
		output_char(typed, (char)press);
	}
	if (press != PRESS_ENTER)
		return output_flush(typed);
	if (browser_front(browser))
		return search_again(browser, press);
	TRY(zooms_search(&browser->outline.zooms, output_string(typed)));
	return outline_arrange(&browser->outline);
}

static struct error *notes_open(struct browser *browser, UNUSED int press)
{
	if (browser->notes->list.count == 0)
		return refusal("there are no warnings about the samples");
	output_text(&browser->page.title, "Notes");
	return page_add_notes(&browser->page, browser->notes);
}

static struct error *leave(struct browser *browser, UNUSED int press)
{
	struct page *page = browser_front(browser);

	if (page)
		page_close(page);
	browser->is_done = !page || (!browser_front(browser) && !browser->outline.report);
	return NULL;
}

static struct error *annotate(struct browser *browser, UNUSED int press)
{
	return browser_annotate(browser);
}

static struct error *line_toggle(struct browser *browser, int press)
{
	if (browser->outline.table->graphs)
		return outline_toggle(&browser->outline, press == 'e');
	return press == PRESS_ENTER ? browser_annotate(browser) :
				      refusal("there are no call graphs; -g records them");
}

static struct error *lines_fold(struct browser *browser, int press)
{
	return outline_fold_all(&browser->outline, press == 'E');
}

static struct error *trees_reverse(struct browser *browser, UNUSED int press)
{
	struct outline *outline = &browser->outline;

	while (outline_current(outline)->depth > 0)
		outline->viewport.cursor--;
	outline_select(outline);
	outline->reversed = !outline->reversed;
	return outline_arrange(outline);
}

static struct error *zoom_toggle(struct browser *browser, int press)
{
	struct outline *outline = &browser->outline;
	enum zoom_kind kind = press == 't' ? ZOOM_TASK : press == 'd' ? ZOOM_OBJECT : ZOOM_KERNEL;
	const struct outline_line *line = outline_current(outline);

	if (!zooms_leave(&outline->zooms, kind) && line)
		TRY(zooms_enter(&outline->zooms, kind, outline->report,
				&outline->table->histogram.entries.items[line->entry]));
	return outline_arrange(outline);
}

static struct error *zoom_out(struct browser *browser, UNUSED int press)
{
	struct zooms *zooms = &browser->outline.zooms;

	if (zooms->count == 0)
		return refusal("there is no zoom to leave; q quits");
	zooms_leave(zooms, zooms->list[zooms->count - 1].kind);
	return outline_arrange(&browser->outline);
}

static struct error *event_switch(struct browser *browser, int press)
{
	struct outline *outline = &browser->outline;
	size_t count = outline->report->tables.count;

	if (count < 2)
		return refusal("there is no other event");
	outline->table_index =
		(outline->table_index + (press == PRESS_TAB ? 1 : count - 1)) % count;
	return outline_show(outline, outline->report);
}

static struct error *live_toggle(struct browser *browser, int press)
{
	bool *value = press == 'f' ? &browser->switches->frozen : &browser->switches->zeroes;

	*value = !*value;
	return NULL;
}

static struct error *heat_follow(struct browser *browser, int press)
{
	struct page *page = browser_front(browser);
	bool moved = press == 'H' ? page_go_hottest(page) :
				    page_go_by_heat(page, press == PRESS_TAB ? 1 : -1);

	return moved ? NULL : refusal("no line has samples");
}

static struct error *jump_follow(struct browser *browser, UNUSED int press)
{
	return page_go_target(browser_front(browser)) ?
		       NULL :
		       refusal("this line is no jump within the function");
}

static struct error *help_open(struct browser *browser, int press);

static const struct binding common_bindings[] = {
	{ { PRESS_UP, PRESS_DOWN }, "Up Down", "move by a line", cursor_move },
	{ { PRESS_PAGE_UP, PRESS_PAGE_DOWN, ' ' }, "PgUp PgDn Space", "by a screen", cursor_move },
	{ { PRESS_HOME, PRESS_END }, "Home End", "to the first or last line", cursor_move },
	{ { PRESS_LEFT, PRESS_RIGHT }, "Left Right", "scroll sideways", view_shift },
	{ { '/' }, "/", "search", search_ask },
	{ { '?', 'h', PRESS_F1 }, "? h F1", "show this help", help_open },
	{ { 'q' }, "q", "go back, or quit", leave },
	{ { 0 } },
};

static const struct binding outline_bindings[] = {
	{ { PRESS_ENTER, '+' }, "Enter +", "open or close a call graph", line_toggle, true },
	{ { 'e' }, "e", "the same, with all that is below the line", line_toggle, true },
	{ { 'E', 'C' }, "E C", "open or close every call graph", lines_fold },
	{ { 'v' }, "v", "switch between callees and callers", trees_reverse, true },
	{ { 'a' }, "a", "annotate the function", annotate, true },
	{ { 't', 'd', 'k' },
	  "t d k",
	  "zoom into the thread, object or kernel, or out",
	  zoom_toggle },
	{ { PRESS_ESCAPE }, "Esc", "leave the last zoom or search", zoom_out },
	{ { PRESS_TAB, PRESS_BACK_TAB }, "Tab Shift-Tab", "switch event", event_switch },
	{ { 'n' }, "n", "read the warnings and notes", notes_open },
	{ { 0 } },
};

static const struct binding live_bindings[] = {
	{ { 'f' }, "f", "freeze the table, or let it go on", live_toggle },
	{ { 'z' }, "z", "start from zero at each refresh, or let samples fade", live_toggle },
	{ { 0 } },
};

static const struct binding page_bindings[] = {
	{ { 'H' }, "H", "go to the hottest instruction", heat_follow },
	{ { PRESS_TAB, PRESS_BACK_TAB },
	  "Tab Shift-Tab",
	  "to the next colder or hotter",
	  heat_follow },
	{ { PRESS_ENTER }, "Enter", "follow a jump", jump_follow },
	{ { 'n' }, "n", "search again", search_again },
	{ { PRESS_ESCAPE }, "Esc", "go back", leave },
	{ { 0 } },
};

/* The tables that are in force; NULL ends them. */
struct keymap {
	const struct binding *tables[4];
};

static struct keymap keymap_of(struct browser *browser)
{
	if (browser_front(browser))
		return (struct keymap){ { page_bindings, common_bindings } };
	return (struct keymap){ { outline_bindings, common_bindings,
				  browser->switches ? live_bindings : NULL } };
}

static struct error *help_open(struct browser *browser, int press)
{
	AUTO_OUTPUT struct output text = { 0 };
	struct keymap keymap = keymap_of(browser);

	if (page_is_open(&browser->help))
		return leave(browser, press);
	for (const struct binding **table = keymap.tables; *table; table++) {
		for (const struct binding *binding = *table; binding->act; binding++)
			output_format(&text, "  %-17s %s\n", binding->label, binding->help);
		output_char(&text, '\n');
	}
	output_text(&browser->help.title, "Keys");
	return page_add_text(&browser->help, &text);
}

static const struct binding *binding_find(struct keymap keymap, int press)
{
	for (const struct binding **table = keymap.tables; *table; table++) {
		for (const struct binding *binding = *table; binding->act; binding++) {
			for (size_t i = 0; i < COUNT_OF(binding->presses); i++) {
				if (binding->presses[i] == press)
					return binding;
			}
		}
	}
	return NULL;
}

struct error *browser_press(struct browser *browser, int press)
{
	if (press == PRESS_HANG_UP) {
		browser->is_done = true;
		return NULL;
	}
	if (browser->is_asking)
		return search_type(browser, press);
	const struct binding *binding = binding_find(keymap_of(browser), press);
	if (!binding)
		return refusal("that key does nothing here; ? lists the keys");
	if (binding->needs_line && !outline_current(&browser->outline))
		return refusal("there are no rows");
	return binding->act(browser, press);
}
