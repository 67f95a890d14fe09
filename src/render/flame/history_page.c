#include "render/flame/history_page.h"

#include <ctype.h>

#include "base/escape.h"

/* It has no script. The flame graph is a page of its own, in a frame. */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
	"style-src 'unsafe-inline'; frame-src 'self'; form-action 'self'\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<style>\n"
	":root { color-scheme: light dark; font: 14px system-ui, sans-serif }\n"
	"body { margin: 0 }\n"
	"form { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: baseline; "
	"padding: 8px 12px }\n"
	"h1 { font-size: 16px; margin: 0 }\n"
	"input, button { font: inherit }\n"
	"#kept { opacity: .7; margin-left: auto }\n"
	"iframe { display: block; width: 100%; height: 75vh; border: solid #8884; "
	"border-width: 1px 0 }\n"
	"#summaries { display: flex; flex-wrap: wrap; gap: 0 32px; padding: 0 12px }\n"
	"pre { overflow-x: auto; font-size: 13px }\n"
	"</style>\n";

/* Leaves out an empty value. Each argument is followed by an ampersand. */
static void argument_write(struct output *output, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	output_format(output, "%s=", name);
	for (const unsigned char *at = (const unsigned char *)value; *at; at++)
		output_format(output, *at < 0x80 && isalnum(*at) ? "%c" : "%%%02X", *at);
	output_text(output, "&amp;");
}

static void address_write(struct output *output, const struct history_page *page, const char *path,
			  const char *time, const char *base)
{
	output_format(output, "\"%s?", path);
	argument_write(output, "token", page->token);
	argument_write(output, "time", time);
	argument_write(output, "base", base);
	output_char(output, '"');
}

static void link_write(struct output *output, const struct history_page *page, const char *time,
		       const char *base, const char *label)
{
	output_text(output, "<a href=");
	address_write(output, page, "", time, base);
	output_format(output, ">%s</a>\n", label);
}

static void marked_write(struct output *output, const char *before, const char *text,
			 const char *after)
{
	output_text(output, before);
	escape_markup(output, text);
	output_text(output, after);
}

static void form_write(const struct history_page *page, struct output *output)
{
	marked_write(output, "<form>\n<h1>", page->host, "</h1>\n");
	if (page->token)
		marked_write(output, "<input type=\"hidden\" name=\"token\" value=\"", page->token,
			     "\">\n");
	marked_write(output,
		     "<label>Stretch <input id=\"time\" name=\"time\" "
		     "placeholder=\"5m, or 23:05,23:06\" value=\"",
		     page->time, "\"></label>\n");
	marked_write(output,
		     "<label>compared with <input id=\"base\" name=\"base\" "
		     "placeholder=\"before, or 10m,5m\" value=\"",
		     page->base, "\"></label>\n<button id=\"show\">Show</button>\n");
	link_write(output, page, "1m", NULL, "Last minute");
	link_write(output, page, "1m", "before", "Against the minute before");
	link_write(output, page, NULL, NULL, "All");
	marked_write(output, "<span id=\"kept\">History: ", page->kept, "</span>\n</form>\n");
}

/* escape_markup() would show the ends of the lines as text. */
static void summary_write(const char *id, const char *summary, struct output *output)
{
	AUTO_OUTPUT struct output line = { 0 };

	if (!*summary)
		return;
	output_format(output, "<pre id=\"%s\">", id);
	for (size_t length; *summary; summary += length + (summary[length] == '\n')) {
		length = strcspn(summary, "\n");
		line.size = 0;
		output_bytes(&line, summary, length);
		marked_write(output, "", output_string(&line), "\n");
	}
	output_text(output, "</pre>\n");
	output->failure = output->failure ?: line.failure;
}

void history_page_write(const struct history_page *page, struct output *output)
{
	output_text(output, head);
	marked_write(output, "<title>tacho on ", page->host, "</title>\n");
	form_write(page, output);
	output_text(output, "<iframe title=\"Flame graph\" src=");
	address_write(output, page, "flame", page->exact_time, page->exact_base);
	output_text(output, "></iframe>\n<div id=\"summaries\">\n");
	summary_write("why", page->summary, output);
	summary_write("why-base", page->base_summary, output);
	output_text(output, "</div>\n</html>\n");
}
