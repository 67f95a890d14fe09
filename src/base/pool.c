#include "base/pool.h"

#include <sched.h>
#include <signal.h>

/* Past this, the serial stages are the limit and more threads only cost memory. */
enum { MAX_BY_DEFAULT = 8, STACK_SIZE = 2 << 20 };

struct job_queue {
	struct job *first, *last;
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t job_ready, job_done;
	struct job_queue shared, aside;
	bool closing;
	unsigned size;
	unsigned named; /* workers that have taken their number; the owner is 0 */
	pthread_t threads[POOL_MAX_THREADS];
};

struct error *thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	pthread_attr_t attributes;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int number = pthread_create(thread, &attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return number ? error_system(number, "cannot start a thread") : NULL;
}

/* Called, and returns, with the lock held. */
static void pool_run_first(struct pool *pool, struct job_queue *queue, unsigned worker)
{
	struct job *job = queue->first;

	queue->first = job->next;
	pthread_mutex_unlock(&pool->lock);
	job->run(job, worker);
	pthread_mutex_lock(&pool->lock);
	job->done = true;
	pthread_cond_signal(&pool->job_done);
}

static void *pool_work(void *argument)
{
	struct pool *pool = argument;

	pthread_mutex_lock(&pool->lock);
	unsigned worker = ++pool->named;
	while (!pool->closing) {
		if (pool->aside.first)
			pool_run_first(pool, &pool->aside, worker);
		else if (pool->shared.first)
			pool_run_first(pool, &pool->shared, worker);
		else
			pthread_cond_wait(&pool->job_ready, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static unsigned default_threads(void)
{
	cpu_set_t usable;

	if (sched_getaffinity(0, sizeof(usable), &usable) != 0)
		return MAX_BY_DEFAULT;
	return (unsigned)MIN(CPU_COUNT(&usable), MAX_BY_DEFAULT);
}

struct error *pool_open(unsigned threads, struct pool **result)
{
	struct pool *pool = calloc(1, sizeof(*pool));

	TRY_ALLOCATE(pool);
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->job_ready, NULL);
	pthread_cond_init(&pool->job_done, NULL);
	threads = threads ? MIN(threads, POOL_MAX_THREADS) : default_threads();
	for (pool->size = 1; pool->size < threads; pool->size++) {
		if (error_discard(thread_start(&pool->threads[pool->size], pool_work, pool)))
			break;
	}
	*result = pool;
	return NULL;
}

unsigned pool_size(const struct pool *pool)
{
	return pool->size;
}

static void queue_add(struct pool *pool, struct job_queue *queue, struct job *job)
{
	job->next = NULL;
	job->done = false;
	job->is_aside = queue == &pool->aside;
	pthread_mutex_lock(&pool->lock);
	*(queue->first ? &queue->last->next : &queue->first) = job;
	queue->last = job;
	pthread_cond_signal(&pool->job_ready);
	pthread_mutex_unlock(&pool->lock);
}

void pool_submit(struct pool *pool, struct job *job)
{
	queue_add(pool, &pool->shared, job);
}

void pool_submit_aside(struct pool *pool, struct job *job)
{
	queue_add(pool, pool->size > 1 ? &pool->aside : &pool->shared, job);
}

void pool_wait(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	while (!job->done) {
		if (pool->shared.first)
			pool_run_first(pool, &pool->shared, 0);
		else if (job->is_aside && pool->aside.first)
			pool_run_first(pool, &pool->aside, 0);
		else
			pthread_cond_wait(&pool->job_done, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
}

bool pool_has_run(struct pool *pool, const struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	bool done = job->done;
	pthread_mutex_unlock(&pool->lock);
	return done;
}

struct indexed_job {
	struct job job;
	struct error *(*run)(void *context, size_t index);
	void *context;
	size_t index;
	struct error *error;
};

static void indexed_job_run(struct job *job, UNUSED unsigned worker)
{
	struct indexed_job *indexed = CONTAINER_OF(job, struct indexed_job, job);

	indexed->error = indexed->run(indexed->context, indexed->index);
}

struct error *pool_for_each(struct pool *pool, size_t count,
			    struct error *(*run)(void *context, size_t index), void *context)
{
	AUTO_FREE struct indexed_job *jobs = calloc(count + 1, sizeof(*jobs));
	struct error *error = NULL;

	TRY_ALLOCATE(jobs);
	for (size_t i = 0; i < count; i++) {
		jobs[i] = (struct indexed_job){
			.job.run = indexed_job_run, .run = run, .context = context, .index = i
		};
		pool_submit(pool, &jobs[i].job);
	}
	for (size_t i = 0; i < count; i++) {
		pool_wait(pool, &jobs[i].job);
		error = error_first(error, jobs[i].error);
	}
	return error;
}

void pool_close(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->job_ready);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 1; i < pool->size; i++)
		pthread_join(pool->threads[i], NULL);
	pthread_cond_destroy(&pool->job_done);
	pthread_cond_destroy(&pool->job_ready);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}
