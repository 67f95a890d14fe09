#include "symbols/locate/download.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/dynamic.h"
#include "base/text.h"

/* libdebuginfod's own default is 90 seconds, and it then tries twice more. */
enum { USUAL_TIMEOUT_SECONDS = 10 };

struct debuginfod {
	__typeof__(debuginfod_begin) *debuginfod_begin;
	__typeof__(debuginfod_end) *debuginfod_end;
	__typeof__(debuginfod_find_debuginfo) *debuginfod_find_debuginfo;
	__typeof__(debuginfod_find_executable) *debuginfod_find_executable;
	__typeof__(debuginfod_set_progressfn) *debuginfod_set_progressfn;
	__typeof__(debuginfod_get_url) *debuginfod_get_url;
	__typeof__(debuginfod_set_verbose_fd) *debuginfod_set_verbose_fd;
	__typeof__(debuginfod_set_user_data) *debuginfod_set_user_data;
	__typeof__(debuginfod_get_user_data) *debuginfod_get_user_data;
};

static const struct dynamic_function debuginfod_functions[] = {
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_begin),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_end),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_find_debuginfo),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_find_executable),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_set_progressfn),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_get_url),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_set_verbose_fd),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_set_user_data),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_get_user_data),
};

static const struct dynamic_library debuginfod_library = {
	.purpose = "DEBUGINFOD_URLS",
	.sonames = { "libdebuginfod.so.1" },
	.package = "libdebuginfod1",
	.functions = debuginfod_functions,
	.function_count = COUNT_OF(debuginfod_functions),
};

struct transfer {
	struct debuginfod library;
	download_watcher *watch;
	const char *name;
	uint64_t timeout; /* 0 for none */
	uint64_t received, heard_at;
	bool has_timed_out;
	long status; /* the HTTP status of a server that failed, or 0 */
};

bool download_has_servers(void)
{
	const char *servers = secure_getenv("DEBUGINFOD_URLS");

	return servers && servers[strspn(servers, " ")];
}

static uint64_t timeout_chosen(void)
{
	const char *text = secure_getenv("DEBUGINFOD_TIMEOUT");
	int64_t seconds;

	if (!text || !text_to_i64(text, &seconds))
		seconds = USUAL_TIMEOUT_SECONDS;
	return seconds > 0 ? (uint64_t)MIN(seconds, INT32_MAX) * SECOND : 0;
}

/* Until a server begins to send, and so has a URL, `done` only counts the calls. */
static int transfer_watch(debuginfod_client *client, long done, long total)
{
	struct debuginfod library;

	/* The library is loaded, but only its own function can give the transfer that has it. */
	if (error_discard(dynamic_load(&debuginfod_library, &library)))
		return true;

	struct transfer *transfer = library.debuginfod_get_user_data(client);
	bool is_sending = library.debuginfod_get_url(client) != NULL;
	uint64_t now = clock_now();

	if (is_sending && done > 0 && (uint64_t)done != transfer->received) {
		transfer->received = (uint64_t)done;
		transfer->heard_at = now;
	}
	if (transfer->watch)
		transfer->watch(transfer->name, transfer->received,
				is_sending && total > 0 ? (uint64_t)total : 0);
	transfer->has_timed_out =
		transfer->timeout && now - transfer->heard_at >= transfer->timeout;
	return transfer->has_timed_out;
}

/* The library gives ENOENT for every HTTP error. Only its log tells a failure from "not found". */
static long failed_status(int log)
{
	static const char mark[] = "returned error: ";
	enum { NOT_FOUND = 404 };
	char text[16384] = "";

	if (log < 0 || pread(log, text, sizeof(text) - 1, 0) < 0)
		return 0;
	for (const char *at = text; (at = strstr(at, mark));) {
		long status = strtol(at += strlen(mark), NULL, 10);

		if (status != NOT_FOUND)
			return status;
	}
	return 0;
}

/* The library also caches a failure as "no server has it": an empty file, good for ten minutes. */
static void cached_miss_remove(enum download_kind kind, const struct build_id *id)
{
	static const char *const caches[][2] = { { "DEBUGINFOD_CACHE_PATH", "" },
						 { "XDG_CACHE_HOME", "/debuginfod_client" },
						 { "HOME", "/.cache/debuginfod_client" },
						 { "HOME", "/.debuginfod_client_cache" } };
	struct build_id_text hex = build_id_format(id);
	struct stat status;

	for (size_t i = 0; i < COUNT_OF(caches); i++) {
		const char *folder = secure_getenv(caches[i][0]);
		AUTO_FREE char *path =
			folder ? text_format("%s%s/%s/%s", folder, caches[i][1], hex.text,
					     kind == DOWNLOAD_BINARY ? "executable" : "debuginfo") :
				 NULL;

		if (path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		    status.st_size == 0)
			unlink(path);
	}
}

/* Gives 0 or an errno. */
static int transfer_run(struct transfer *transfer, enum download_kind kind,
			const struct build_id *id, char **path)
{
	const struct debuginfod *library = &transfer->library;
	debuginfod_client *client = library->debuginfod_begin();

	if (!client)
		return ENOMEM;

	AUTO_CLOSE int log =
		secure_getenv("DEBUGINFOD_VERBOSE") ? -1 : memfd_create("debuginfod", MFD_CLOEXEC);

	if (log >= 0)
		library->debuginfod_set_verbose_fd(client, log);
	library->debuginfod_set_user_data(client, transfer);
	transfer->heard_at = clock_now();
	library->debuginfod_set_progressfn(client, transfer_watch);

	AUTO_CLOSE int fd = (kind == DOWNLOAD_BINARY ? library->debuginfod_find_executable :
						       library->debuginfod_find_debuginfo)(
		client, id->bytes, id->size, path);

	library->debuginfod_end(client);
	if (transfer->watch)
		transfer->watch(NULL, 0, 0);
	if (fd >= 0)
		return 0;
	transfer->status = failed_status(log);
	if (!transfer->has_timed_out && !transfer->status)
		return -fd;
	cached_miss_remove(kind, id);
	return transfer->has_timed_out ? ETIME : EREMOTEIO;
}

static struct error *failure_of(const struct transfer *transfer, int number)
{
	if (number == ETIME)
		return error_hint(error_new(ERROR_FAILED,
					    "debuginfod timed out: nothing came for %s in %" PRIu64
					    " s, so no more was asked",
					    transfer->name, transfer->timeout / SECOND),
				  "check DEBUGINFOD_URLS, wait longer with "
				  "DEBUGINFOD_TIMEOUT=SECONDS, or give --no-debuginfod");
	return error_hint(transfer->status ?
				  error_new(ERROR_FAILED,
					    "debuginfod failed for %s: HTTP status %ld",
					    transfer->name, transfer->status) :
				  error_system(number, "debuginfod failed for %s", transfer->name),
			  "check DEBUGINFOD_URLS, or give --no-debuginfod");
}

static struct error *download_locked(struct downloads *downloads, enum download_kind kind,
				     const struct build_id *id, const char *name, char **path)
{
	struct transfer transfer = { .watch = downloads->watch,
				     .name = name,
				     .timeout = timeout_chosen() };

	if (downloads->has_given_up)
		return NULL;
	downloads->has_given_up = true;
	TRY(dynamic_load(&debuginfod_library, &transfer.library));

	int number = transfer_run(&transfer, kind, id, path);

	downloads->has_given_up =
		number == ETIME || number == ECONNREFUSED || number == EHOSTUNREACH;
	return number == 0 || number == ENOENT ? NULL : failure_of(&transfer, number);
}

struct error *download_file(struct downloads *downloads, enum download_kind kind,
			    const struct build_id *id, const char *name, char **path)
{
	*path = NULL;
	if (id->size == 0 || !download_has_servers())
		return NULL;
	pthread_mutex_lock(&downloads->lock);

	struct error *error = download_locked(downloads, kind, id, name, path);

	pthread_mutex_unlock(&downloads->lock);
	return error;
}
