#include "capture/sample/thinning.h"

#include <math.h>

enum {
	/* After each so many tasks, a chosen one stands for one more. */
	TASKS_A_STEP = 64,
	/* A debt is paid off over about so many chosen tasks. */
	CHOSEN_TO_PAY = 12,
	NOTABLE_PERCENT = 2,
	/* A thinned task takes up to so many times its own time, to catch up for its namesakes. */
	MAX_WRITE_OFF = 2,
	MAX_NAMES = 4096,
};

#define MAX_CORRECTION 0.5

bool thinning_draw(struct thinning *thinning, struct dice *dice, uint32_t max_one_in)
{
	if (++thinning->turn >= thinning->one_in) {
		thinning->one_in = (uint32_t)MIN(1 + thinning->tasks / TASKS_A_STEP, max_one_in);
		thinning->chosen_turn = (uint32_t)dice_below(dice, thinning->one_in);
		thinning->turn = 0;
	}
	return thinning->turn == thinning->chosen_turn;
}

void thinning_charge(struct thinning *thinning, uint64_t time)
{
	thinning->time += time;
	thinning->debt += (int64_t)time;
}

void thinning_see_exit(struct thinning *thinning, uint64_t task_length)
{
	thinning->tasks++;
	thinning->task_length = (7 * thinning->task_length + task_length) / 8;
}

static uint64_t time_to_pay(const struct thinning *thinning)
{
	return CHOSEN_TO_PAY * (uint64_t)thinning->one_in * MAX(thinning->task_length, 1);
}

double thinning_correct(struct thinning *thinning, uint64_t time)
{
	double owed = (double)thinning->debt / (double)time_to_pay(thinning);
	double factor =
		1 + fmax(-MAX_CORRECTION, fmin(owed, thinning->sees_all ? MAX_CORRECTION : 0));

	thinning->debt -= (int64_t)((double)time * factor);
	return factor;
}

/* NULL when memory runs out. */
static int64_t *debt_of_name(struct thinning *thinning, uint64_t name)
{
	uint32_t index;

	if (thinning->debts.count == MAX_NAMES) {
		id_map_clear(&thinning->debt_of_name);
		thinning->debts.count = 0;
	}
	if (error_discard(id_map_index(&thinning->debt_of_name, name, &thinning->debts, &index, 0)))
		return NULL;
	return &thinning->debts.items[index];
}

uint64_t thinning_write_off(struct thinning *thinning, const struct thinned_task *task)
{
	int64_t alone = 0, *owed = debt_of_name(thinning, task->name) ?: &alone;
	int64_t most = (int64_t)(task->time * MIN(thinning->one_in, MAX_WRITE_OFF));
	uint64_t chance = time_to_pay(thinning);

	if (!thinning->sees_all)
		chance = MIN(chance, thinning->time * NOTABLE_PERCENT / 100);
	*owed += (int64_t)task->time - (int64_t)task->stood_for;
	most = MIN(most, *owed);
	int64_t excess = MIN(thinning->debt - (int64_t)chance, most);

	if (excess <= 0)
		return 0;
	thinning->debt -= excess;
	*owed -= excess;
	return (uint64_t)excess;
}

void thinning_free(struct thinning *thinning)
{
	id_map_free(&thinning->debt_of_name);
	vector_free(&thinning->debts);
}
