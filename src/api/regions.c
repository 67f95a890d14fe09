#include "api/regions.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"

static void thread_free(struct region_thread *thread)
{
	if (!thread)
		return;
	tacho_counters_close(thread->counters);
	pthread_mutex_destroy(&thread->lock);
	interner_free(&thread->names);
	trie_free(&thread->nesting);
	vector_free(&thread->totals);
	vector_free(&thread->counts);
	free(thread);
}
DEFINE_CLEANUP(struct region_thread, thread_free)

static struct error *owner_retire(struct tacho_regions *regions, struct region_owner *owner)
{
	owner->first_row = regions->exited.list.count;
	TRY(region_rows_add(&regions->exited, regions, owner->thread));
	owner->row_count = (uint32_t)(regions->exited.list.count - owner->first_row);
	thread_free(TAKE(owner->thread));
	return NULL;
}

/*
 * A pthread key's destructor could race with closing, so each new thread looks for exited ones
 * instead. It checks a fixed number, more than one, so exited threads never pile up.
 */
static struct error *threads_reap(struct tacho_regions *regions)
{
	enum { CHECKS = 8 };

	for (size_t left = MIN(regions->living.count, CHECKS); left; left--) {
		size_t *index =
			&regions->living.items[regions->next_to_check %= regions->living.count];
		struct region_owner *owner = &regions->owners.items[*index];

		if (tgkill(getpid(), owner->tid, 0) == 0 || errno != ESRCH) {
			regions->next_to_check++;
			continue;
		}
		TRY(owner_retire(regions, owner));
		*index = regions->living.items[--regions->living.count];
	}
	return NULL;
}

static struct error *owner_add(struct tacho_regions *regions, struct region_thread *thread)
{
	TRY(threads_reap(regions));
	TRY(vector_reserve(&regions->living, regions->living.count + 1));
	TRY(vector_push(&regions->owners, (struct region_owner){ thread, .tid = gettid() }));
	regions->living.items[regions->living.count++] = regions->owners.count - 1;
	return NULL;
}

static struct error *thread_find(struct tacho_regions *regions, struct region_thread **found)
{
	*found = pthread_getspecific(regions->own_thread);
	if (LIKELY(*found))
		return NULL;
	AUTO(thread_free) struct region_thread *thread = calloc(1, sizeof(*thread));
	TRY_ALLOCATE(thread);
	pthread_mutex_init(&thread->lock, NULL);
	TRY(error_of(tacho_counters_open(regions->events, NULL, &thread->counters)));
	if (!tacho_counters_get(thread->counters, regions->event_count - 1))
		return error_new(ERROR_FAILED, "'%s' now stands for fewer events than it did",
				 regions->events);
	TRY(error_of(tacho_counters_start(thread->counters)));

	pthread_mutex_lock(&regions->lock);
	struct error *error = owner_add(regions, thread);
	pthread_mutex_unlock(&regions->lock);
	TRY(error);
	*found = TAKE(thread);
	return pthread_setspecific(regions->own_thread, *found) ? error_no_memory() : NULL;
}

static struct count count_of_event(const struct region_thread *thread, size_t event)
{
	const struct tacho_reading *reading = tacho_counters_get(thread->counters, event);

	return (struct count){ reading->raw, reading->time_enabled, reading->time_running };
}

/* The counters are read last here and first at the end, to leave our own work out of the region. */
static struct error *region_begin(struct region_thread *thread, size_t events, const char *name)
{
	uint32_t name_id, node;

	TRY(interner_add_text(&thread->names, name, &name_id));
	TRY(trie_child(&thread->nesting, thread->current, name_id, &node));
	TRY(vector_extend(&thread->counts, ((size_t)node + 1) * events));
	TRY(vector_extend(&thread->totals, (size_t)node + 1));
	TRY(error_of(tacho_counters_read(thread->counters)));
	for (size_t event = 0; event < events; event++)
		thread->counts.items[node * events + event].at_begin =
			count_of_event(thread, event);
	thread->totals.items[node].began_at = clock_now();
	thread->current = node;
	return NULL;
}

static struct error *region_end(struct region_thread *thread, size_t events, const char *name)
{
	uint64_t now = clock_now();
	uint32_t node = thread->current;

	TRY(error_of(tacho_counters_read(thread->counters)));
	if (node == TRIE_ROOT)
		return error_new(ERROR_USAGE, "cannot end the region '%s': this thread is in none",
				 name);
	const char *current = interner_get(&thread->names, trie_value(&thread->nesting, node));
	if (!text_equal(current, name))
		return error_hint(error_new(ERROR_USAGE,
					    "cannot end the region '%s': this thread is in '%s'",
					    name, current),
				  "end regions in the reverse of the order that they began in");
	for (size_t event = 0; event < events; event++) {
		struct region_count *count = &thread->counts.items[node * events + event];

		count->total = count_plus(
			count->total, count_minus(count_of_event(thread, event), count->at_begin));
	}
	thread->totals.items[node].calls++;
	thread->totals.items[node].elapsed += now - thread->totals.items[node].began_at;
	thread->current = trie_parent(&thread->nesting, node);
	return NULL;
}

static struct error *region_cross(struct tacho_regions *regions, const char *name, bool begins)
{
	struct region_thread *thread;

	if (UNLIKELY(!name))
		return error_new(ERROR_USAGE, "a region needs a name");
	TRY(thread_find(regions, &thread));
	pthread_mutex_lock(&thread->lock);
	struct error *error =
		(begins ? region_begin : region_end)(thread, regions->event_count, name);
	pthread_mutex_unlock(&thread->lock);
	return error;
}

struct tacho_error *tacho_regions_begin(struct tacho_regions *regions, const char *name)
{
	return error_publish(region_cross(regions, name, true));
}

struct tacho_error *tacho_regions_end(struct tacho_regions *regions, const char *name)
{
	return error_publish(region_cross(regions, name, false));
}

static struct error *regions_fill(struct tacho_regions *regions, const char *events)
{
	TRY(error_of(tacho_counters_open(events, NULL, &regions->model)));
	TRY_ALLOCATE(regions->events = strdup(events));
	while (tacho_counters_get(regions->model, regions->event_count))
		regions->event_count++;
	return NULL;
}

struct tacho_error *tacho_regions_open(const char *events, struct tacho_regions **regions)
{
	*regions = calloc(1, sizeof(**regions));
	if (!*regions)
		return error_publish(error_no_memory());
	int number = pthread_key_create(&(*regions)->own_thread, NULL);
	if (number) {
		free(TAKE(*regions));
		return error_publish(error_system(number, "cannot keep regions for each thread"));
	}
	pthread_mutex_init(&(*regions)->lock, NULL);
	struct error *error = regions_fill(*regions, events ? events : "");
	if (error)
		tacho_regions_close(TAKE(*regions));
	return error_publish(error);
}

const char *tacho_regions_note(const struct tacho_regions *regions, size_t index, const char **hint)
{
	return tacho_counters_note(regions->model, index, hint);
}

void tacho_regions_close(struct tacho_regions *regions)
{
	if (!regions)
		return;
	vector_each(owner, &regions->owners)
		thread_free(owner->thread);
	vector_free(&regions->owners);
	vector_free(&regions->living);
	region_rows_free(&regions->exited);
	interner_free(&regions->names);
	region_summary_free(&regions->summary);
	tacho_counters_close(regions->model);
	pthread_mutex_destroy(&regions->lock);
	pthread_key_delete(regions->own_thread);
	free(regions->events);
	free(regions);
}
