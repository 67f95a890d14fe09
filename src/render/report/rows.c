/*
 * Runs of rows are drawn into memory side by side, and written out in order. Only a few runs are
 * under way at a time, and a row that has a call graph ends its run, so memory stays small.
 */
#include "render/report/rows.h"

#include "render/report/graph.h"

enum { LONGEST_RUN = 1024, RUNS_FOR_EACH_THREAD = 4 };

/* One worker's buffers. */
struct desk {
	struct graph_writer graphs;
	struct output scratch;
};

struct run {
	struct job job;
	const struct grid *grid;
	struct desk *desks;
	size_t first, end; /* in the table's rows */
	struct output text;
	struct error *error;
};

static struct error *run_draw(struct run *run, struct desk *desk)
{
	const struct result_table *table = run->grid->table;

	run->text.size = 0;
	for (size_t i = run->first; i < run->end; i++) {
		histogram_prefetch(&table->histogram, table->rows.items + i, run->end - i);
		grid_write_row(run->grid, table->rows.items[i], &desk->scratch, &run->text);
		output_char(&run->text, '\n');
		if (table->graphs)
			TRY(graph_write(&desk->graphs, table->rows.items[i], &run->text));
	}
	TRY(output_flush(&desk->scratch));
	return output_flush(&run->text);
}

static void run_job(struct job *job, unsigned worker)
{
	struct run *run = CONTAINER_OF(job, struct run, job);

	run->error = run_draw(run, &run->desks[worker]);
}

static size_t run_end(const struct result_table *table, size_t first, uint64_t min_with_graph)
{
	size_t limit = MIN(first + LONGEST_RUN, table->rows.count), end = first;

	while (table->graphs && end < limit) {
		if (histogram_counts(&table->histogram, table->rows.items[end++], 0)
			    ->total.period >= min_with_graph)
			return end;
	}
	return limit;
}

/* Every run that was submitted is waited for, even after a failure. */
static struct error *runs_cycle(const struct grid *grid, struct desk *desks, struct run *runs,
				size_t run_count, struct output *output)
{
	const struct result_table *table = grid->table;
	struct pool *pool = grid->report->session->pool;
	uint64_t min = graph_tree_make(grid->report, table).options.min_period;
	struct error *error = NULL;

	for (size_t next_row = 0, submitted = 0, finished = 0;;) {
		bool more = next_row < table->rows.count && !error && !output->failure;

		if (more && submitted - finished < run_count) {
			struct run *run = &runs[submitted++ % run_count];

			*run = (struct run){
				{ run_job }, grid, desks, next_row, run_end(table, next_row, min),
				run->text
			};
			next_row = run->end;
			pool_submit(pool, &run->job);
		} else if (finished < submitted) {
			struct run *run = &runs[finished++ % run_count];

			pool_wait(pool, &run->job);
			error = error_first(error, run->error);
			if (!error)
				output_bytes(output, run->text.data, run->text.size);
		} else {
			return error;
		}
	}
}

struct error *rows_write(const struct grid *grid, struct output *output)
{
	size_t threads = pool_size(grid->report->session->pool);
	size_t run_count = threads * RUNS_FOR_EACH_THREAD;
	AUTO_FREE struct desk *desks = calloc(threads, sizeof(*desks));
	AUTO_FREE struct run *runs = calloc(run_count, sizeof(*runs));

	TRY_ALLOCATE(desks);
	TRY_ALLOCATE(runs);
	for (size_t i = 0; i < threads; i++)
		desks[i].graphs = graph_writer_make(grid->report, grid->table, grid->style.colour,
						    grid->style.separator);
	struct error *error = runs_cycle(grid, desks, runs, run_count, output);
	for (size_t i = 0; i < threads; i++) {
		graph_writer_free(&desks[i].graphs);
		output_free(&desks[i].scratch);
	}
	for (size_t i = 0; i < run_count; i++)
		output_free(&runs[i].text);
	return error;
}
