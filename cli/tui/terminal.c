#include "cli/tui/terminal.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <term.h>
/* term.h makes a macro of every capability's name. */
#undef columns
#undef lines
#undef tone

#include "base/dynamic.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/common/message.h"
#include "cli/tui/guard.h"

/* How long an Escape waits, in milliseconds, to become the start of another key. */
enum { ESCAPE_DELAY_MS = 50 };

/* clang-format off */
#define CURSES_FUNCTIONS(X)                                                                   \
	X(cbreak) X(clearok) X(curs_set) X(delscreen) X(endwin) X(has_colors) X(init_pair)    \
	X(keypad) X(newterm) X(newwin) X(nodelay) X(noecho) X(nonl) X(resize_term)            \
	X(set_escdelay) X(start_color) X(tigetstr) X(use_default_colors) X(waddnstr)          \
	X(wchgat) X(wclrtoeol) X(wgetch) X(wmove) X(wrefresh) X(wresize)  \
	X(setupterm) X(set_curterm) X(del_curterm)
/* clang-format on */
#define POINTER(name) __typeof__(name) *(name);
#define FUNCTION(name) DYNAMIC_FUNCTION(struct curses, name),

struct curses {
	CURSES_FUNCTIONS(POINTER)
};

struct terminal {
	struct curses curses;
	FILE *keyboard;
	int ready; /* an epoll of the keyboard and the guard */
	struct guard guard;
	SCREEN *screen;
	WINDOW *window;
	struct extent extent;
	bool has_colour, has_utf8;
	struct output escaped, visible;
};

static const struct look {
	attr_t attributes, without_colour;
	short colour; /* 0 for the terminal's own */
} looks[TONE_COUNT] = {
	[TONE_HOT] = { A_NORMAL, A_BOLD, COLOR_RED },
	[TONE_WARM] = { A_NORMAL, A_NORMAL, COLOR_GREEN },
	[TONE_SOURCE] = { A_NORMAL, A_NORMAL, COLOR_CYAN },
	[TONE_BOLD] = { A_BOLD, A_BOLD },
	[TONE_BAR] = { A_REVERSE, A_REVERSE },
};

static struct error *curses_load(struct curses *curses)
{
	static const struct dynamic_function functions[] = { CURSES_FUNCTIONS(FUNCTION) };
	static const struct dynamic_library library = { "the browser",
							{ "libncursesw.so.6" },
							"libncursesw6",
							functions,
							COUNT_OF(functions) };

	return dynamic_load(&library, curses);
}

/* Not every process on a terminal has it as its controlling one. */
static FILE *keyboard_find(void)
{
	if (!isatty(STDIN_FILENO))
		return fopen("/dev/tty", "re");
	int copy = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	FILE *keyboard = copy < 0 ? NULL : fdopen(copy, "r");

	if (!keyboard)
		cleanup_close(&copy);
	return keyboard;
}

static struct error *keyboard_open(struct terminal *terminal)
{
	struct guard *guard = &terminal->guard;
	struct epoll_event interest = { .events = EPOLLIN };

	terminal->keyboard = keyboard_find();
	if (!terminal->keyboard)
		return error_system(errno, "the browser has no terminal to read keys from");
	guard->terminal = fileno(terminal->keyboard);
	guard->wakes = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	terminal->ready = epoll_create1(EPOLL_CLOEXEC);
	if (guard->wakes < 0 || terminal->ready < 0 ||
	    tcgetattr(guard->terminal, &guard->modes) < 0 ||
	    epoll_ctl(terminal->ready, EPOLL_CTL_ADD, guard->terminal, &interest) < 0 ||
	    epoll_ctl(terminal->ready, EPOLL_CTL_ADD, guard->wakes, &interest) < 0)
		return error_system(errno, "the browser cannot wait for keys");
	return NULL;
}

/* "" if the terminal lacks it. */
static const char *capability(const struct terminal *terminal, const char *name)
{
	const char *sequence = terminal->curses.tigetstr(name);

	return sequence && (intptr_t)sequence != -1 ? sequence : "";
}

/* Delays, which are written "$<5>", are left out. */
static void reset_sequence_compose(struct terminal *terminal)
{
	static const char *const names[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	char *to = terminal->guard.reset_sequence,
	     *end = to + sizeof(terminal->guard.reset_sequence) - 1;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		for (const char *from = capability(terminal, names[i]); *from && to < end; from++) {
			if (text_after(from, "$<") && strchr(from, '>'))
				from = strchr(from, '>');
			else
				*to++ = *from;
		}
	}
}

static void colours_start(struct terminal *terminal)
{
	const struct curses *curses = &terminal->curses;

	terminal->has_colour = colour_wanted(STDOUT_FILENO) && curses->has_colors() &&
			       curses->start_color() == OK && curses->use_default_colors() == OK;
	for (short tone = 0; terminal->has_colour && tone < TONE_COUNT; tone++) {
		if (looks[tone].colour)
			curses->init_pair(tone, looks[tone].colour, -1);
	}
}

static void extent_follow(struct terminal *terminal)
{
	const struct curses *curses = &terminal->curses;
	struct extent *extent = &terminal->extent;
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		*extent = (struct extent){ size.ws_row, size.ws_col };
	curses->resize_term(extent->rows, extent->columns);
	curses->wresize(terminal->window, extent->rows, extent->columns);
	curses->clearok(terminal->window, true);
}

/* Asked beforehand, because a newterm() that fails leaks. */
static bool type_is_usable(const struct terminal *terminal)
{
	const struct curses *curses = &terminal->curses;
	int status;
	bool usable = curses->setupterm(NULL, STDOUT_FILENO, &status) == OK &&
		      *capability(terminal, "cup");

	curses->del_curterm(curses->set_curterm(NULL));
	return usable;
}

static struct error *screen_start(struct terminal *terminal)
{
	const struct curses *curses = &terminal->curses;

	terminal->has_utf8 = setlocale(LC_CTYPE, "") && text_equal(nl_langinfo(CODESET), "UTF-8");
	if (type_is_usable(terminal))
		terminal->screen = curses->newterm(NULL, stdout, terminal->keyboard);
	if (!terminal->screen)
		return error_hint(error_new(ERROR_UNSUPPORTED,
					    "the browser cannot draw on a terminal of type '%s'",
					    getenv("TERM") ?: ""),
				  "set TERM to one such as xterm, or install the package "
				  "ncurses-term");
	reset_sequence_compose(terminal);
	TRY_ALLOCATE(terminal->window = curses->newwin(0, 0, 0, 0));
	curses->cbreak();
	curses->noecho();
	curses->nonl();
	curses->curs_set(0);
	curses->set_escdelay(ESCAPE_DELAY_MS);
	curses->keypad(terminal->window, true);
	curses->nodelay(terminal->window, true);
	colours_start(terminal);
	extent_follow(terminal);
	return NULL;
}

struct error *terminal_open(struct terminal **result)
{
	if (!isatty(STDOUT_FILENO))
		return error_hint(error_new(ERROR_FAILED, "the browser needs a terminal on stdout"),
				  "leave out --tui to get text");
	AUTO(terminal_close) struct terminal *terminal = malloc(sizeof(*terminal));

	TRY_ALLOCATE(terminal);
	/* A serial line has no size. */
	*terminal = (struct terminal){ .ready = -1, .guard.wakes = -1, .extent = { 24, 80 } };
	TRY(curses_load(&terminal->curses));
	TRY(keyboard_open(terminal));
	/* Before ncurses starts, which takes the signals that nobody has. */
	guard_post(&terminal->guard);
	TRY(screen_start(terminal));
	*result = TAKE(terminal);
	return NULL;
}

struct error *terminal_offer(bool insists, struct terminal **terminal)
{
	if (insists)
		return terminal_open(terminal);
	struct error *error = isatty(STDOUT_FILENO) ? terminal_open(terminal) : NULL;

	if (error)
		message_error(error_prefix(error, "printing text, as --stdio does"));
	return NULL;
}

int terminal_fd(const struct terminal *terminal)
{
	return terminal->ready;
}

static int press_of(int code)
{
	static const struct {
		int code, press;
	} named[] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_F(1), PRESS_F1 },
		{ KEY_ENTER, PRESS_ENTER },
		{ '\n', PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
	};

	for (size_t i = 0; i < COUNT_OF(named); i++) {
		if (named[i].code == code)
			return named[i].press;
	}
	return code <= UINT8_MAX ? code : PRESS_NONE;
}

int terminal_read(struct terminal *terminal)
{
	struct pollfd keyboard = { .fd = terminal->guard.terminal };

	for (enum guard_news news; (news = guard_take()) != GUARD_NOTHING;) {
		if (news == GUARD_ASKED_TO_STOP) {
			terminal->curses.endwin();
			guard_stop();
		}
		extent_follow(terminal);
	}
	if (poll(&keyboard, 1, 0) > 0)
		return PRESS_HANG_UP;
	for (int code; (code = terminal->curses.wgetch(terminal->window)) != ERR;) {
		if (press_of(code) != PRESS_NONE)
			return press_of(code);
	}
	return PRESS_NONE;
}

struct extent terminal_extent(const struct terminal *terminal)
{
	return terminal->extent;
}

/* Each character that the locale lacks becomes a question mark. */
static void ascii_reduce(struct output *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < text->size; i++) {
		uint8_t byte = (uint8_t)text->data[i];

		if (byte < 0x80 || byte >= 0xc0)
			text->data[kept++] = (char)(byte < 0x80 ? byte : '?');
	}
	text->size = kept;
}

static const char *visible_part(struct terminal *terminal, const struct stroke *stroke)
{
	struct output *escaped = &terminal->escaped, *visible = &terminal->visible;

	escaped->size = visible->size = 0;
	escape_terminal(escaped, stroke->text);
	if (!terminal->has_utf8)
		ascii_reduce(escaped);
	const char *text = output_string(escaped);
	escape_clipped(visible, text, stroke->shift);
	text += visible->size;
	visible->size = 0;
	escape_clipped(visible, text, terminal->extent.columns);
	return output_string(visible);
}

void terminal_paint(struct terminal *terminal, int row, struct stroke stroke)
{
	const struct curses *curses = &terminal->curses;
	const struct look *look = &looks[stroke.tone];
	WINDOW *window = terminal->window;
	int toned = stroke.toned ? stroke.toned - stroke.shift : terminal->extent.columns;
	bool coloured = terminal->has_colour && look->colour;

	if (curses->wmove(window, row, 0) == ERR)
		return;
	curses->wclrtoeol(window);
	curses->waddnstr(window, visible_part(terminal, &stroke), -1);
	curses->wmove(window, row, 0);
	if (toned > 0)
		curses->wchgat(window, toned, coloured ? look->attributes : look->without_colour,
			       (short)(coloured ? stroke.tone : 0), NULL);
}

struct error *terminal_show(struct terminal *terminal)
{
	terminal->curses.wmove(terminal->window, terminal->extent.rows - 1, 0);
	terminal->curses.wrefresh(terminal->window);
	TRY(output_flush(&terminal->escaped));
	return output_flush(&terminal->visible);
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		terminal->curses.endwin();
		terminal->curses.delscreen(terminal->screen);
	}
	guard_lift();
	if (terminal->keyboard)
		fclose(terminal->keyboard);
	cleanup_close(&terminal->ready);
	cleanup_close(&terminal->guard.wakes);
	output_free(&terminal->escaped);
	output_free(&terminal->visible);
	free(terminal);
}
