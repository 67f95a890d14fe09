/* libmicrohttpd, loaded when it is needed: with GnuTLS, it would slow every other command. */
#pragma once

#include <microhttpd.h>

#include "base/error.h"

#if MHD_VERSION >= 0x00097002
typedef enum MHD_Result http_result;
#else
typedef int http_result;
#endif

/* Each release has had another name for it. */
enum { HTTP_CONTENT_TOO_LARGE = 413 };

#define HTTP_FUNCTIONS(EACH)                  \
	EACH(MHD_start_daemon)                \
	EACH(MHD_stop_daemon)                 \
	EACH(MHD_get_connection_info)         \
	EACH(MHD_lookup_connection_value)     \
	EACH(MHD_suspend_connection)          \
	EACH(MHD_resume_connection)           \
	EACH(MHD_create_response_from_buffer) \
	EACH(MHD_add_response_header)         \
	EACH(MHD_queue_response)              \
	EACH(MHD_destroy_response)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name of a member. */
#define HTTP_POINTER(function) __typeof__(function) *function;

struct http_library {
	HTTP_FUNCTIONS(HTTP_POINTER)
};

MUST_CHECK struct error *http_library_load(struct http_library *library);
