#include "cli/tui/browser.h"

#include <errno.h>
#include <poll.h>

#include "cli/tui/draw.h"
#include "cli/tui/keys.h"

/* A key that cannot do its work says why, and the browser goes on. */
static struct error *press_try(struct browser *browser, int press)
{
	browser->message.size = 0;
	struct error *error = browser_press(browser, press);

	if (!error || error->kind == ERROR_NO_MEMORY)
		return error;
	output_text(&browser->message, error->message);
	if (error->hint)
		output_format(&browser->message, "; %s", error->hint);
	error_free(error);
	return NULL;
}

struct error *browser_work(struct browser *browser)
{
	for (int press; !browser->is_done && (press = terminal_read(browser->terminal));)
		TRY(press_try(browser, press));
	return browser->is_done ? NULL : browser_draw(browser);
}

struct error *browser_run(struct browser *browser)
{
	struct pollfd keys = { .fd = terminal_fd(browser->terminal), .events = POLLIN };

	TRY(browser_draw(browser));
	for (;;) {
		TRY(browser_work(browser));
		if (browser->is_done)
			return NULL;
		if (poll(&keys, 1, -1) < 0 && errno != EINTR)
			return error_system(errno, "cannot wait for keys");
	}
}

void browser_free(struct browser *browser)
{
	outline_free(&browser->outline);
	page_close(&browser->page);
	page_close(&browser->help);
	output_free(&browser->typed);
	output_free(&browser->message);
}
