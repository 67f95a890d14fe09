/* OpenJDK's JVM. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime_kind runtime_hotspot;
