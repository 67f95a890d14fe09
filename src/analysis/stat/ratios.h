/*
 * The figures that stat shows beside events without being asked: IPC, miss rates, events a second.
 */
#pragma once

#include "analysis/stat/sheet.h"

MUST_CHECK struct error *stat_add_ratios(struct stat_sheet *sheet);
