#include "render/flame/flame.h"

#include "analysis/comparison.h"
#include "analysis/wait.h"

struct task_place {
	bool known;
	uint32_t thread, root;
};

/* Takes the rows of one profile into one side. */
struct intake {
	struct flame *flame;
	struct flame_side *side;
	const struct profile *profile;
	uint32_t *events_plus_one; /* the subject's, by this recording's */
	struct task_place *tasks; /* by id */
	uint32_t slice; /* of the latest row */
	struct id_map row_by_key; /* the rows of that slice, by node, thread and event */
};

struct error *flame_count_sample(struct flame *flame, struct profile *profile,
				 const struct item *item)
{
	struct interval time = { item_is_wait(item) ? wait_start(item) : item->time, item->time };
	uint32_t mark = flame->compares ? comparison_period_class(item) : 0;

	if (!flame->compares && !flame->is_still)
		TRY(time_buckets_mark(&flame->time_buckets, time, &mark));
	if (flame->time_buckets.advanced) {
		TRY(profile_flush(profile));
		profile_close_rows(profile);
	}
	return profile_add(profile, item, mark);
}

static struct error *intake_start(struct intake *intake)
{
	const struct session *session = intake->profile->session;

	TRY_ALLOCATE(intake->events_plus_one =
			     calloc(session->recording->events.count + 1, sizeof(uint32_t)));
	TRY_ALLOCATE(intake->tasks = calloc(session->tasks.count + 1, sizeof(*intake->tasks)));
	return NULL;
}

static void intake_free(struct intake *intake)
{
	free(intake->events_plus_one);
	free(intake->tasks);
	id_map_free(&intake->row_by_key);
}

static struct error *task_place(struct intake *intake, const struct task *task)
{
	struct flame *flame = intake->flame;
	struct task_place *place = &intake->tasks[task->id];
	struct flame_thread thread = { .tid = flame->compares ? 0 : task->tid };

	TRY(stack_tree_text(&flame->tree, task->name, &thread.name));
	TRY(flame_shell_word(flame, task->name, &thread.word));
	TRY(interner_add(&flame->threads, &thread, sizeof(thread), &place->thread));
	place->known = true;
	return flame->compares ?
		       NULL :
		       stack_tree_heading(&flame->tree, TRIE_ROOT, task->name, &place->root);
}

/* Rows come in order of time, so only those of one slice need be remembered. */
static struct error *row_merge(struct intake *intake, struct flame_row row)
{
	uint64_t key = flame_row_key(intake->flame, &row);
	struct flame_side *side = intake->side;

	if (row.slice != intake->slice)
		id_map_clear(&intake->row_by_key);
	intake->slice = row.slice;
	uint32_t index = id_map_get(&intake->row_by_key, key);
	if (index != NO_ID) {
		weight_add(&side->rows.items[index].weight, row.weight);
	} else {
		index = (uint32_t)side->rows.count;
		TRY(vector_push(&side->rows, row));
		TRY(id_map_set(&intake->row_by_key, key, index));
	}
	if (intake->flame->compares) {
		TRY(vector_extend(&side->variances, side->rows.count));
		side->variances.items[index] += weight_squares(row.weight);
	}
	return NULL;
}

/* row_merge() leaves each row the sum of its squares, which is the variance only of samples. */
static void waits_judge(const struct flame *flame, struct flame_side *side)
{
	for (size_t i = 0; i < side->variances.count; i++) {
		const struct flame_row *row = &side->rows.items[i];

		if (flame->event_is_wait.items[row->event])
			side->variances.items[i] =
				waits_variance(row->weight, side->variances.items[i]);
	}
}

static struct error *rows_take(struct intake *intake, const char *title)
{
	const struct session *session = intake->profile->session;
	struct flame *flame = intake->flame;
	AUTO(tree_merge_close) struct tree_merge *tree_merge = NULL;

	TRY(stack_tree_text(&flame->tree, title, &intake->side->title));
	TRY(tree_merge_open(&flame->tree, intake->profile, &tree_merge));
	vector_each(from, &intake->profile->rows) {
		const struct task_place *place = &intake->tasks[from->task];
		struct slice_place time = time_buckets_place(&flame->time_buckets,
							     flame->compares ? 0 : from->detail);
		struct flame_row row = { .event = intake->events_plus_one[from->event] - 1,
					 .slice = time.slice,
					 .weight = from->weight };

		if (row.event == NO_ID)
			continue;
		if (!place->known)
			TRY(task_place(intake, session->tasks.items[from->task]));
		row.thread = place->thread;
		TRY(tree_merge_stack(tree_merge, place->root, from->stack, &row.node));
		if (time.crosses)
			TRY(vector_push(&intake->side->waits,
					(struct flame_wait){ row.node, row.event, row.thread,
							     time.from, row.weight.period }));
		else
			TRY(row_merge(intake, row));
	}
	waits_judge(flame, intake->side);
	return NULL;
}

struct error *flame_set_subject(struct flame *flame, const struct profile *profile,
				const char *title)
{
	CLEANUP(intake_free) struct intake intake = { flame, &flame->subject, profile };

	TRY(intake_start(&intake));
	vector_each(measure, &flame->measures) {
		vector_each(event, &measure->events)
			intake.events_plus_one[*event] = *event + 1;
	}
	return rows_take(&intake, title);
}

static bool is_pooled_wait(const struct flame *flame, const struct flame_row *row)
{
	const struct stack_tree *tree = &flame->tree;
	uint32_t caller = row->node == TRIE_ROOT ? TRIE_ROOT : trie_parent(&tree->trie, row->node);

	return flame->event_is_wait.items[row->event] && caller != TRIE_ROOT &&
	       trie_parent(&tree->trie, caller) == TRIE_ROOT &&
	       tree->frames.items[trie_value(&tree->trie, caller)].kind == FRAME_CUT;
}

/* As in a comparison, waits with no callers are judged by the side on which they spread less. */
static void pooled_waits_judge(const struct intake *base)
{
	struct flame *flame = base->flame;

	for (size_t i = 0; i < flame->subject.variances.count; i++) {
		const struct flame_row *row = &flame->subject.rows.items[i];
		uint32_t index = id_map_get(&base->row_by_key, flame_row_key(flame, row));

		if (index == NO_ID || !is_pooled_wait(flame, row))
			continue;
		double *after = &flame->subject.variances.items[i];
		double *before = &flame->base.variances.items[index];
		*before = *after = MIN(*before, *after);
	}
}

struct error *flame_set_base(struct flame *flame, const struct profile *profile, const char *title)
{
	const struct recording *subject = flame->tree.compared[SIDE_AFTER]->recording;
	CLEANUP(intake_free) struct intake intake = { flame, &flame->base, profile };
	AUTO_FREE uint32_t *partners = NULL;

	TRY(intake_start(&intake));
	TRY(flame_pair_events(subject, profile->session->recording, &partners));
	vector_each(measure, &flame->measures) {
		vector_each(event, &measure->events) {
			if (!partners[*event])
				return error_hint(
					error_new(ERROR_FAILED,
						  "%s has no event like '%s' to compare with",
						  title, subject->events.items[*event]->name),
					"record both with the same event, or choose one that "
					"they share with -e");
			intake.events_plus_one[partners[*event] - 1] = *event + 1;
		}
	}
	TRY(rows_take(&intake, title));
	pooled_waits_judge(&intake);
	return NULL;
}

void flame_free(struct flame *flame)
{
	stack_tree_free(&flame->tree);
	vector_each(measure, &flame->measures)
		vector_free(&measure->events);
	vector_free(&flame->measures);
	vector_free(&flame->event_is_wait);
	time_buckets_free(&flame->time_buckets);
	vector_free(&flame->filters);
	time_spans_free(&flame->kept_times);
	vector_free(&flame->subject.waits);
	interner_free(&flame->threads);
	vector_free(&flame->subject.rows);
	vector_free(&flame->subject.variances);
	vector_free(&flame->base.rows);
	vector_free(&flame->base.variances);
	notes_free(&flame->notes);
}
