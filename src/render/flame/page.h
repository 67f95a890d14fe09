/* The files of page/, which the build turns into strings. */
#pragma once

extern const char flame_page_body[], flame_page_style[], flame_page_script[];
