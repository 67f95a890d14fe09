#include "cli/serve/live_profile.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/common/sampling_run.h"
#include "kernel/cgroup.h"
#include "version.h"

/* Waking costs more than the samples do, and a request flushes for itself. */
#define FLUSH_PERIOD (500 * MILLISECOND)

static struct error *events_parse(struct live_profile *profile,
				  const struct serve_settings *settings, struct notes *notes)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;

	TRY(capture_options_catalogue(&settings->capture, notes, &catalogue));
	/* Profile stores want time, which cycles are not. */
	TRY(event_list_parse(&profile->events, catalogue, "cpu-clock"));
	return sampling_add_events(&settings->sampling, catalogue, &profile->events);
}

struct error *live_profile_open(struct live_profile *profile, const struct serve_settings *settings,
				struct capture_run *run)
{
	struct profiler_options options = { &profile->events,
					    { .ring_size = settings->ring_size,
					      .flush_period = FLUSH_PERIOD,
					      .cmdlines = CMDLINES_NONE } };
	struct plan *plan = &profile->plan;

	TRY(events_parse(profile, settings, &run->notes));
	if (settings->folder)
		TRY(store_open(&profile->store,
			       &(struct store_options){ settings->folder, settings->max_age,
							settings->max_size, &settings->sampling,
							"tacho " TACHO_VERSION, &run->notes }));
	TRY(sampling_run_plan(run, &profile->events, &settings->sampling, plan));
	plan->events.items[plan_find(plan, ROLE_CHOSEN)].attr.exclude_idle = true;
	TRY(live_counts_open(&profile->counts, settings, run));
	TRY(profiler_open(plan, &options, &profile->profiler));
	TRY(profiler_start(profile->profiler, &(struct session_options){ .threads = 1 }));
	profile->history = (struct history){ profile->profiler->recording, settings->history_age,
					     settings->history_size, clock_now() };
	return store_start(&profile->store, profile->profiler, plan);
}

/* Waits have no cgroup, and neither do the samples of a kernel before 5.7. */
static struct error *cgroup_find(struct live_profile *profile, const struct item *item,
				 const char **path)
{
	AUTO_OUTPUT struct output current = { 0 };
	const struct task *task = item->task;
	uint32_t id = id_map_get(&profile->cgroup_by_tid, (uint32_t)task->tid);

	*path = cgroups_find(&profile->profiler->session->cgroups, item->sample->cgroup);
	if (*path || id == NO_ID) {
		if (!*path)
			cgroup_of_thread(task->pid, task->tid, &current);
		TRY(interner_add_text(&profile->cgroups, *path ?: output_string(&current), &id));
		TRY(id_map_set(&profile->cgroup_by_tid, (uint32_t)task->tid, id));
	}
	*path = interner_get(&profile->cgroups, id);
	*path = **path ? *path : NULL;
	return NULL;
}

static struct error *item_take(struct live_profile *profile, const struct item *item)
{
	const char *cgroup = NULL;

	if (item->kind == ITEM_RECORD && item->record->type == PERF_RECORD_FORK)
		id_map_remove(&profile->cgroup_by_tid, (uint32_t)item->task->tid);
	if (item->kind == ITEM_SAMPLE)
		TRY(cgroup_find(profile, item, &cgroup));
	store_add(&profile->store, item);
	return history_add(&profile->history, profile->profiler->session, item, cgroup);
}

static void cgroups_forget(struct live_profile *profile)
{
	id_map_free(&profile->cgroup_by_tid);
	interner_free(&profile->cgroups);
}

static bool cgroup_exists(const void *root, const char *path)
{
	AUTO_FREE char *folder = text_format("%s/%s", (const char *)root, path);

	return !folder || access(folder, F_OK) == 0 || errno != ENOENT;
}

/* The kernel reports each new cgroup but no removal, and containers come and go for months. */
static struct error *removed_cgroups_drop(struct cgroups *cgroups)
{
	enum { FEW_CGROUPS = 1024 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	const char *root;

	if (cgroups->path_by_id.count < FEW_CGROUPS || error_discard(cgroup_root(&arena, &root)))
		return NULL;
	return cgroups_retain(cgroups, cgroup_exists, root);
}

static struct error *generation_renew(struct live_profile *profile, bool ends_file)
{
	if (!ends_file && !profiler_is_over_budget(profile->profiler, 0))
		return NULL;
	cgroups_forget(profile);
	TRY(removed_cgroups_drop(&profile->profiler->session->cgroups));
	TRY(history_end_session(&profile->history));
	store_end_generation(&profile->store, ends_file);
	TRY(profiler_rotate(profile->profiler, NULL));
	store_begin_generation(&profile->store);
	return NULL;
}

struct error *live_profile_work(struct live_profile *profile)
{
	bool ends_file = !profile->is_stopped && store_wants_switch(&profile->store);
	const struct item *item;

	/* So each file has its own part of the waits that go on. */
	TRY(ends_file ? profiler_flush(profile->profiler) : NULL);
	profiler_collect(profile->profiler);
	do {
		TRY(profiler_next(profile->profiler, &item));
		if (item->kind == ITEM_SAMPLE || item->kind == ITEM_RECORD)
			TRY(item_take(profile, item));
		else if (item->kind != ITEM_END)
			TRY(generation_renew(profile, ends_file && item->kind == ITEM_WAIT));
	} while (item->kind != ITEM_WAIT && item->kind != ITEM_END);
	/* Counting the losses reads every event, which interrupts the other CPUs. */
	uint64_t time = clock_now();
	if (profile->advanced_at > profile->complete_until &&
	    time - profile->advanced_at < FLUSH_PERIOD)
		return NULL;
	profile->advanced_at = time;
	store_checkpoint(&profile->store);
	return history_advance(&profile->history, time, profiler_losses(profile->profiler));
}

struct error *live_profile_catch_up(struct live_profile *profile, uint64_t time)
{
	if (profile->is_stopped || time <= profile->complete_until)
		return NULL;
	profile->complete_until = clock_now();
	TRY(profiler_flush(profile->profiler));
	return live_profile_work(profile);
}

struct error *live_profile_stop(struct live_profile *profile, uint64_t command_time)
{
	TRY(profiler_stop(profile->profiler, command_time));
	profile->is_stopped = true;
	profile->complete_until = clock_now();
	TRY(live_profile_work(profile));
	store_finish(&profile->store);
	return NULL;
}

struct error *live_profile_snapshot(struct request *request, struct live_profile *profile)
{
	return history_snapshot_take(&profile->history, profile->complete_until, &request->history);
}

void live_profile_close(struct live_profile *profile)
{
	cgroups_forget(profile);
	history_free(&profile->history);
	store_close(&profile->store);
	live_counts_close(&profile->counts);
	profiler_close(profile->profiler);
	plan_free(&profile->plan);
	event_list_free(&profile->events);
}
