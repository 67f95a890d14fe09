/* The four parts of the screen. */
#pragma once

#include "render/why/screen.h"

void why_write_account(struct screen *screen);
void why_write_hot_code(struct screen *screen);
void why_write_waits(struct screen *screen);
void why_write_locks(struct screen *screen);
