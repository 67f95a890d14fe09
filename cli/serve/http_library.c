#include "cli/serve/http_library.h"

#include "base/dynamic.h"

#define HTTP_ROW(function) DYNAMIC_FUNCTION(struct http_library, function),

struct error *http_library_load(struct http_library *library)
{
	static const struct dynamic_function functions[] = { HTTP_FUNCTIONS(HTTP_ROW) };
	static const struct dynamic_library wanted = {
		"serving", { "libmicrohttpd.so.12" }, "libmicrohttpd12",
		functions, COUNT_OF(functions),
	};

	return dynamic_load(&wanted, library);
}
