/* Text to read in place of the outline: help, notes or an annotation. It refers to no session. */
#pragma once

#include "cli/tui/viewport.h"
#include "render/annotate/listing.h"

struct page_line {
	size_t start; /* in `text` */
	uint64_t period; /* of an instruction's samples */
	float percent; /* of the function's */
	uint32_t target; /* the line that it jumps to, or NO_ID */
	bool is_source;
};

/* All zeros is a page that is not open. */
struct page {
	struct output title;
	struct output text; /* a NUL ends each line */
	VECTOR(struct page_line) lines;
	struct viewport viewport;
};

/* A line for each one of the text. */
MUST_CHECK struct error *page_add_text(struct page *page, struct output *text);
MUST_CHECK struct error *page_add_notes(struct page *page, const struct notes *notes);
MUST_CHECK struct error *page_add_annotation(struct page *page, const struct annotation *annotation,
					     const struct listing_column *columns,
					     const struct listing_style *style);

/* Each of these moves the cursor, and says whether it found a line to move it to. */
bool page_go_hottest(struct page *page);
/* To the next instruction in the order of their samples: a step of 1 is colder, and -1 hotter. */
bool page_go_by_heat(struct page *page, int step);
bool page_go_target(struct page *page);
bool page_go_match(struct page *page, const char *text);

void page_close(struct page *page);

static inline bool page_is_open(const struct page *page)
{
	return page->lines.count > 0;
}

static inline const char *page_text(const struct page *page, size_t line)
{
	return page->text.data + page->lines.items[line].start;
}
