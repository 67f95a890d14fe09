/* The process's heap, for a command that reads a recording and then exits. */
#pragma once

/*
 * Has the heap begin with huge pages, where the system allows it. Faults on ordinary pages are
 * a sixth of a report's work. It takes more memory, so a command that stays does without.
 */
void heap_use_huge_pages(void);
