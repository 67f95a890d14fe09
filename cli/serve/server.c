#include "cli/serve/server.h"

#include <errno.h>
#include <poll.h>
#include <strings.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/serve/connections.h"
#include "cli/serve/http_library.h"
#include "cli/serve/listener.h"
#include "cli/serve/token.h"
#include "kernel/permissions.h"

enum {
	/* The rest is for strangers that have been shut down, and are about to be closed. */
	MAX_ACCEPTED = MAX_CONNECTIONS + MAX_STRANGERS + 32,
	CONNECTION_MEMORY = 16 << 10, /* for a request's line and headers, and the answer's */
	IDLE_SECONDS = 10,
	LAST_ANSWERS_SECONDS = 10,
	MAX_PEM_FILE = 1 << 20,
};

/* One request that has passed the checks. */
struct exchange {
	struct request request;
	struct server_state *server;
	struct MHD_Connection *connection;
	int socket;
	bool was_suspended;
	bool is_cancelled;
	struct error *error;
	struct exchange *next; /* that waits */
};

struct server_state {
	struct server server;
	const struct serve_settings *settings;
	const struct route *const *routes;
	struct http_library http;
	struct listener listener;
	char *token;
	struct output certificate, key;
	struct MHD_Daemon *daemon;
	struct connections connections;

	pthread_mutex_t lock; /* guards the rest, and is never held for long */
	pthread_cond_t all_answered;
	struct exchange *waiting;
	unsigned exchanges;
	bool is_closing;
};

static struct server_state *state_of(struct server *server)
{
	return CONTAINER_OF(server, struct server_state, server);
}

/* Takes what the body holds. */
static http_result respond(struct server_state *server, struct MHD_Connection *connection,
			   unsigned status, const char *content_type, struct output *body)
{
	const char *const headers[][2] = {
		{ MHD_HTTP_HEADER_CONTENT_TYPE, content_type },
		{ MHD_HTTP_HEADER_CACHE_CONTROL, "no-store" },
		{ "Referrer-Policy", "no-referrer" }, /* a page's address has the token */
		{ "X-Content-Type-Options", "nosniff" },
		{ MHD_HTTP_HEADER_WWW_AUTHENTICATE,
		  status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL },
		{ MHD_HTTP_HEADER_ALLOW,
		  status == MHD_HTTP_METHOD_NOT_ALLOWED ? "GET, HEAD" : NULL },
		/* With this, pprof shows the text of an error. */
		{ "X-Go-Pprof", status == MHD_HTTP_OK ? NULL : "1" },
	};
	const struct http_library *http = &server->http;
	struct MHD_Response *response = http->MHD_create_response_from_buffer(
		body->size, body->data, MHD_RESPMEM_MUST_FREE);
	bool is_whole = true;

	if (!response)
		return MHD_NO;
	*body = (struct output){ 0 };
	for (size_t i = 0; i < COUNT_OF(headers); i++)
		is_whole &= !headers[i][1] ||
			    http->MHD_add_response_header(response, headers[i][0], headers[i][1]);
	http_result result =
		is_whole ? http->MHD_queue_response(connection, status, response) : MHD_NO;
	http->MHD_destroy_response(response);
	return result;
}

/* Frees the error. With the status 0, its kind decides. */
static http_result refuse(struct server_state *server, struct MHD_Connection *connection,
			  unsigned status, struct error *error)
{
	AUTO_OUTPUT struct output text = { 0 };

	if (!status)
		status = error->kind == ERROR_USAGE	  ? MHD_HTTP_BAD_REQUEST :
			 error->kind == ERROR_UNSUPPORTED ? MHD_HTTP_NOT_FOUND :
							    MHD_HTTP_INTERNAL_SERVER_ERROR;
	output_text(&text, "tacho: ");
	escape_terminal(&text, error->message);
	output_text(&text, error->hint ? "\n  hint: " : "");
	escape_terminal(&text, error->hint ?: "");
	output_char(&text, '\n');
	error_free(error);
	return respond(server, connection, status, "text/plain; charset=utf-8", &text);
}

static const char *header_of(struct server_state *server, struct MHD_Connection *connection,
			     const char *name)
{
	return server->http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static int socket_of(struct server_state *server, struct MHD_Connection *connection)
{
	return server->http.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
		->connect_fd;
}

static const char *argument_find(const struct request *request, const char *name)
{
	const struct exchange *exchange = CONTAINER_OF(request, struct exchange, request);

	return exchange->server->http.MHD_lookup_connection_value(exchange->connection,
								  MHD_GET_ARGUMENT_KIND, name);
}

static bool has_token(struct server_state *server, struct MHD_Connection *connection)
{
	static const char scheme[] = "Bearer ";
	const char *header = header_of(server, connection, MHD_HTTP_HEADER_AUTHORIZATION);

	if (header && strncasecmp(header, scheme, strlen(scheme)) == 0 &&
	    token_matches(server->token, header + strlen(scheme)))
		return true;
	return token_matches(server->token, server->http.MHD_lookup_connection_value(
						    connection, MHD_GET_ARGUMENT_KIND, "token"));
}

static struct error *request_check(struct server_state *server, struct MHD_Connection *connection,
				   const char *method, unsigned *status)
{
	const char *length = header_of(server, connection, MHD_HTTP_HEADER_CONTENT_LENGTH);

	*status = MHD_HTTP_UNAUTHORIZED;
	if (!has_token(server, connection))
		return error_hint(error_new(ERROR_PERMISSION, "the token is missing or wrong"),
				  "send 'Authorization: Bearer TOKEN', or add ?token=TOKEN");
	*status = MHD_HTTP_TOO_MANY_REQUESTS;
	if (!connections_admit(
		    &server->connections,
		    server->http
			    .MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			    ->socket_context))
		return error_new(ERROR_FAILED, "the server has its limit of %d connections",
				 MAX_CONNECTIONS);
	*status = MHD_HTTP_METHOD_NOT_ALLOWED;
	if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD))
		return error_new(ERROR_USAGE, "only GET and HEAD are served");
	*status = HTTP_CONTENT_TOO_LARGE;
	if ((length && !text_equal(length, "0")) ||
	    header_of(server, connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return error_new(ERROR_USAGE, "a request cannot have a body");
	*status = 0;
	return NULL;
}

static struct error *route_find(const struct server_state *server, const char *path,
				const struct route **found)
{
	AUTO_OUTPUT struct output paths = { 0 };

	for (const struct route *const *route = server->routes; (*found = *route); route++) {
		if (text_equal((*route)->path, path))
			return NULL;
		output_format(&paths, "%s%s", paths.size ? ", " : "", (*route)->path);
	}
	return error_hint(error_new(ERROR_UNSUPPORTED, "there is nothing at '%s'", path),
			  "the paths are %s", output_string(&paths));
}

static struct error *exchange_open(struct server_state *server, struct MHD_Connection *connection,
				   const char *path, void **result)
{
	const struct route *route;
	struct exchange *exchange;
	uint64_t time = clock_now();

	TRY(route_find(server, path, &route));
	TRY_ALLOCATE(*result = exchange = malloc(sizeof(*exchange)));
	*exchange = (struct exchange){
		{ route, server->settings, time, time, argument_find },
		server,
		connection,
		socket_of(server, connection),
	};
	pthread_mutex_lock(&server->lock);
	server->exchanges++;
	pthread_mutex_unlock(&server->lock);
	return route->prepare ? route->prepare(&exchange->request) : NULL;
}

static void exchange_close(void *context, UNUSED struct MHD_Connection *connection, void **slot,
			   UNUSED enum MHD_RequestTerminationCode code)
{
	struct server_state *server = context;
	struct exchange *exchange = TAKE(*slot);

	if (!exchange)
		return;
	history_snapshot_free(&exchange->request.history);
	output_free(&exchange->request.body);
	error_free(exchange->error);
	free(exchange);
	pthread_mutex_lock(&server->lock);
	if (--server->exchanges == 0)
		pthread_cond_signal(&server->all_answered);
	pthread_mutex_unlock(&server->lock);
}

/* False if the sampling loop will take no more. */
static bool exchange_suspend(struct exchange *exchange)
{
	struct server_state *server = exchange->server;

	pthread_mutex_lock(&server->lock);
	bool suspends = exchange->was_suspended = !server->is_closing;
	if (suspends) {
		server->http.MHD_suspend_connection(exchange->connection);
		exchange->next = server->waiting;
		server->waiting = exchange;
	}
	pthread_mutex_unlock(&server->lock);
	eventfd_write(server->server.fd, 1);
	return suspends;
}

static http_result exchange_answer(struct exchange *exchange)
{
	struct request *request = &exchange->request;

	/* The lock orders this after what the sampling loop has written. */
	pthread_mutex_lock(&exchange->server->lock);
	struct error *error = TAKE(exchange->error);
	pthread_mutex_unlock(&exchange->server->lock);
	if (!exchange->was_suspended || exchange->is_cancelled)
		return refuse(exchange->server, exchange->connection, MHD_HTTP_SERVICE_UNAVAILABLE,
			      error_new(ERROR_FAILED, "the request was cancelled"));
	if (!error && request->route->answer)
		error = request->route->answer(request);
	history_snapshot_free(&request->history);
	error = error_first(error, output_flush(&request->body));
	if (error)
		return refuse(exchange->server, exchange->connection, 0, error);
	return respond(exchange->server, exchange->connection, MHD_HTTP_OK,
		       request->route->content_type, &request->body);
}

/* Called once the headers are in, once the request is whole, and once more after each resume. */
static http_result request_handle(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, UNUSED const char *version,
				  UNUSED const char *upload, UNUSED size_t *upload_size,
				  void **slot)
{
	struct server_state *server = context;
	struct exchange *exchange = *slot;
	unsigned status;

	if (exchange)
		return !exchange->was_suspended && exchange_suspend(exchange) ?
			       MHD_YES :
			       exchange_answer(exchange);
	struct error *error = request_check(server, connection, method, &status) ?:
				      exchange_open(server, connection, path, slot);
	return error ? refuse(server, connection, status, error) : MHD_YES;
}

static void connection_count(void *context, struct MHD_Connection *connection, void **slot,
			     enum MHD_ConnectionNotificationCode code)
{
	struct server_state *server = context;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED)
		connections_remove(&server->connections, TAKE(*slot));
	else
		*slot = connections_add(&server->connections, socket_of(server, connection));
}

static struct error *tls_read(struct server_state *server, struct notes *notes)
{
	const struct serve_settings *settings = server->settings;

	if (!settings->tls_certificate != !settings->tls_key)
		return error_hint(
			error_new(ERROR_USAGE, "--tls-cert and --tls-key need each other"),
			"one file may be given for both, if it holds both");
	if (settings->tls_key) {
		TRY(file_read(settings->tls_certificate, MAX_PEM_FILE, &server->certificate));
		return file_read(settings->tls_key, MAX_PEM_FILE, &server->key);
	}
	if (!server->listener.is_loopback)
		notes_add(notes, "add --tls-cert and --tls-key",
			  "the token and the profiles cross the network in clear");
	return NULL;
}

struct error *server_open(const struct serve_settings *settings, const struct route *const *routes,
			  struct notes *notes, struct server **result)
{
	struct server_state *state = malloc(sizeof(*state));

	TRY_ALLOCATE(state);
	*state = (struct server_state){ { eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) },
					settings,
					routes,
					.listener.fd = -1,
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.all_answered = PTHREAD_COND_INITIALIZER };
	AUTO(server_close) struct server *server = &state->server;
	if (server->fd < 0)
		return error_system(errno, "cannot make an eventfd");
	TRY(token_get(settings->token_file, notes, &state->token));
	TRY(listener_open(settings->address, &state->listener));
	TRY(tls_read(state, notes));
	TRY(http_library_load(&state->http));
	TRY_ALLOCATE(server->link = text_format("http%s://%s/%s%s", settings->tls_key ? "s" : "",
						state->listener.authority,
						settings->token_file ? "" : "?token=",
						settings->token_file ? "" : state->token));
	*result = TAKE(server);
	return NULL;
}

struct error *server_start(struct server *server)
{
	struct server_state *state = state_of(server);
	const struct serve_settings *settings = state->settings;
	struct MHD_OptionItem tls[] = {
		{ MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)output_string(&state->certificate) },
		{ MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)output_string(&state->key) },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
		{ MHD_OPTION_END },
	};

	fds_make_room(MAX_ACCEPTED);
	state->daemon = state->http.MHD_start_daemon(
		MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
			(settings->tls_key ? MHD_USE_TLS : 0),
		0, NULL, NULL, request_handle, state, MHD_OPTION_LISTEN_SOCKET, state->listener.fd,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_ACCEPTED,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED,
		exchange_close, state, MHD_OPTION_NOTIFY_CONNECTION, connection_count, state,
		MHD_OPTION_ARRAY, settings->tls_key ? tls : &tls[COUNT_OF(tls) - 1],
		MHD_OPTION_END);
	/* The socket is the library's now, which may have closed it if it failed. */
	state->listener.fd = -1;
	if (state->daemon)
		return NULL;
	if (!settings->tls_key)
		return error_system(errno, "cannot start the server");
	return error_hint(
		error_new(ERROR_FAILED, "cannot serve with the certificate %s and the key %s",
			  settings->tls_certificate, settings->tls_key),
		"both must be PEM, and the key must be the certificate's, with no password");
}

struct request *server_take(struct server *server, uint64_t time, uint64_t *next_due)
{
	struct server_state *state = state_of(server);
	struct exchange **link = &state->waiting;

	eventfd_read(server->fd, &(eventfd_t){ 0 });
	*next_due = 0;
	pthread_mutex_lock(&state->lock);
	for (; *link && (*link)->request.due > time; link = &(*link)->next)
		*next_due = MIN(*next_due ?: UINT64_MAX, (*link)->request.due);
	struct exchange *due = *link;
	if (due)
		*link = due->next;
	pthread_mutex_unlock(&state->lock);
	return due ? &due->request : NULL;
}

void server_give_back(struct server *server, struct request *request, struct error *error)
{
	struct exchange *exchange = CONTAINER_OF(request, struct exchange, request);
	struct server_state *state = state_of(server);

	pthread_mutex_lock(&state->lock);
	exchange->error = error;
	state->http.MHD_resume_connection(exchange->connection);
	pthread_mutex_unlock(&state->lock);
}

/* The library does not watch a suspended connection. */
void server_drop_abandoned(struct server *server)
{
	struct server_state *state = state_of(server);

	pthread_mutex_lock(&state->lock);
	for (struct exchange **link = &state->waiting, *exchange; (exchange = *link);) {
		exchange->is_cancelled =
			state->is_closing ||
			poll(&(struct pollfd){ exchange->socket, POLLRDHUP }, 1, 0) > 0;
		if (exchange->is_cancelled) {
			*link = exchange->next;
			state->http.MHD_resume_connection(exchange->connection);
		} else {
			link = &exchange->next;
		}
	}
	pthread_mutex_unlock(&state->lock);
}

static void daemon_stop(struct server_state *state)
{
	struct timespec deadline =
		time_to_timespec(clock_read(CLOCK_REALTIME) + LAST_ANSWERS_SECONDS * SECOND);

	pthread_mutex_lock(&state->lock);
	state->is_closing = true;
	pthread_mutex_unlock(&state->lock);
	server_drop_abandoned(&state->server);
	pthread_mutex_lock(&state->lock);
	for (int late = 0; state->exchanges && !late;)
		late = pthread_cond_timedwait(&state->all_answered, &state->lock, &deadline);
	pthread_mutex_unlock(&state->lock);
	state->http.MHD_stop_daemon(state->daemon);
}

void server_close(struct server *server)
{
	if (!server)
		return;
	struct server_state *state = state_of(server);

	if (state->daemon)
		daemon_stop(state);
	cleanup_close(&state->listener.fd);
	cleanup_close(&server->fd);
	output_free(&state->certificate);
	output_free(&state->key);
	free(state->token);
	free(server->link);
	free(state);
}
