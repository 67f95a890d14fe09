/* The sampling loop: it waits for records, and for requests that are due. */
#include "cli/serve/run.h"

#include "base/clock.h"
#include "cli/common/message.h"
#include "cli/common/sampling_run.h"
#include "cli/serve/live_profile.h"
#include "cli/serve/routes.h"
#include "cli/serve/server.h"

enum { TAG_RECORDS, TAG_REQUESTS, TAG_DUE };

static const struct route *const routes[] = { &page_route, &flame_route,   &cpu_route,
					      &wall_route, &metrics_route, NULL };

struct service {
	struct capture_run run;
	struct live_profile profile;
	struct server *server;
	uint64_t swept_at; /* for abandoned requests */
};

/* Answers refer to the profile's events, so the server goes first. */
static void service_free(struct service *service)
{
	server_close(service->server);
	live_profile_close(&service->profile);
	capture_run_close(&service->run);
}

static struct error *service_start(struct service *service, struct serve_settings *settings,
				   char *const *words)
{
	struct capture_run *run = &service->run;

	TRY(capture_run_open(run, &settings->capture, words));
	TRY(server_open(settings, routes, &run->notes, &service->server));
	TRY(live_profile_open(&service->profile, settings, run));
	TRY(loop_watch_fd(run->loop, TAG_RECORDS, service->profile.profiler->fd));
	TRY(loop_watch_fd(run->loop, TAG_REQUESTS, service->server->fd));
	TRY(server_start(service->server));
	message_line("tacho: serving at %s", service->server->link);
	return NULL;
}

static struct error *requests_serve(struct service *service, uint64_t time)
{
	uint64_t next_due;

	for (struct request *request; (request = server_take(service->server, time, &next_due));) {
		struct error *error = live_profile_catch_up(&service->profile, request->due);

		server_give_back(service->server, request,
				 error ? error_new(ERROR_FAILED, "sampling has failed") :
					 request->route->snapshot(request, &service->profile));
		TRY(error);
	}
	return loop_set_timer(service->run.loop, TAG_DUE, next_due, 0);
}

static struct error *records_take(struct service *service)
{
	if (clock_now() - service->swept_at >= SECOND) {
		service->swept_at = clock_now();
		server_drop_abandoned(service->server);
	}
	return live_profile_work(&service->profile);
}

static struct error *wake_handle(struct service *service, const struct wake *wake)
{
	if (wake->kind == WAKE_READABLE || wake->kind == WAKE_TIMER)
		return wake->tag == TAG_RECORDS ? records_take(service) :
						  requests_serve(service, clock_now());
	if (wake->kind == WAKE_CPU)
		TRY(live_counts_follow_cpu(&service->profile.counts, wake->cpu, wake->online));
	return sampling_run_follow(service->profile.profiler, wake);
}

/* The requests that still wait get what there is of their time. */
static struct error *service_follow(struct service *service)
{
	AUTO_NOTES struct notes notes = { 0 };
	struct wake wake;

	TRY(capture_run_release(&service->run));
	do {
		TRY(capture_run_next(&service->run, &wake));
		TRY(wake_handle(service, &wake));
	} while (wake.kind != WAKE_EXIT);
	TRY(live_profile_stop(&service->profile, capture_run_command_time(&service->run)));
	TRY(requests_serve(service, UINT64_MAX));
	TRY(quality_describe(service->profile.profiler->session, &notes));
	message_notes(&notes);
	return NULL;
}

struct error *serve_run(struct serve_settings *settings, struct invocation *invocation)
{
	CLEANUP(service_free) struct service service = { 0 };

	TRY(service_start(&service, settings, invocation->operands.words));
	struct error *error = service_follow(&service);
	capture_run_finish(&service.run);
	invocation->status = capture_run_status(&service.run, error);
	return error;
}
