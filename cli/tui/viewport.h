/* Where the user is in a list of lines. */
#pragma once

#include "base/common.h"

struct viewport {
	size_t cursor;
	size_t top; /* the first line on the screen */
	int shift; /* columns scrolled sideways */
};

static inline void viewport_move(struct viewport *viewport, ptrdiff_t lines, size_t count)
{
	ptrdiff_t wanted = MIN((ptrdiff_t)viewport->cursor + lines, (ptrdiff_t)count - 1);

	viewport->cursor = (size_t)MAX(wanted, 0);
}

/* Scrolls no further than is needed to show the cursor, or centres it if it has leapt. */
static inline void viewport_fit(struct viewport *viewport, size_t height, size_t count)
{
	size_t cursor = viewport->cursor, top = viewport->top;

	if (cursor + 1 < top || cursor > top + height)
		top = cursor - MIN(cursor, height / 2);
	else if (cursor >= top + height)
		top = cursor + 1 - height;
	top = MIN(top, cursor);
	viewport->top = MIN(top, count - MIN(count, height));
}
