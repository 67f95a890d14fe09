#include "capture/sample/thinning.h"

#include <math.h>

enum {
	/* For each so much credit, a chosen task stands for one more. */
	CREDIT_A_STEP = 64,
	/* The runs that make a program common, and the credit that each of them costs. */
	RUNS_TO_BE_COMMON = 16,
	RARE_RUN_COST = 16,
	/* The crowd's debt, and that of a name, is paid off over about so many chosen tasks. */
	CHOSEN_TO_PAY = 12,
	CHOSEN_TO_PAY_NAME = 3,
	NOTABLE_PERCENT = 2,
	/* A thinned task takes up to so many times its own time, to catch up for its namesakes. */
	MAX_WRITE_OFF = 2,
	MAX_NAMES = 4096,
};

#define MIN_FACTOR 0.25
#define MAX_FACTOR 2.0

struct name_account {
	int64_t debt;
	uint64_t runs;
	bool has_lasted; /* in its last run */
};

bool thinning_draw(struct thinning *thinning, struct dice *dice, uint32_t max_one_in)
{
	if (++thinning->turn >= thinning->one_in) {
		thinning->credit = MIN(thinning->credit, (uint64_t)max_one_in * CREDIT_A_STEP - 1);
		thinning->one_in = (uint32_t)(1 + thinning->credit / CREDIT_A_STEP);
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

static struct name_account account_get(const struct thinning *thinning, uint64_t name)
{
	uint32_t index = id_map_get(&thinning->account_by_name, name);

	return index == NO_ID ? (struct name_account){ 0 } : thinning->accounts.items[index];
}

/* NULL when memory runs out. */
static struct name_account *account_open(struct thinning *thinning, uint64_t name)
{
	uint32_t index;

	if (thinning->accounts.count == MAX_NAMES) {
		id_map_clear(&thinning->account_by_name);
		thinning->accounts.count = 0;
	}
	if (error_discard(id_map_index(&thinning->account_by_name, name, &thinning->accounts,
				       &index, (struct name_account){ 0 })))
		return NULL;
	return &thinning->accounts.items[index];
}

bool thinning_suits(const struct thinning *thinning, uint64_t name)
{
	struct name_account account = account_get(thinning, name);

	return account.runs >= RUNS_TO_BE_COMMON && !account.has_lasted;
}

static uint64_t time_of_chosen(const struct thinning *thinning, uint64_t chosen)
{
	return chosen * thinning->one_in * MAX(thinning->task_length, 1);
}

double thinning_correct(struct thinning *thinning, uint64_t name, uint64_t time)
{
	double owed = (double)thinning->debt / (double)time_of_chosen(thinning, CHOSEN_TO_PAY);

	if (thinning->sees_all)
		owed += (double)account_get(thinning, name).debt /
			(double)time_of_chosen(thinning, CHOSEN_TO_PAY_NAME);
	double factor = fmax(MIN_FACTOR, fmin(1 + owed, thinning->sees_all ? MAX_FACTOR : 1));

	thinning->debt -= (int64_t)((double)time * factor);
	return factor;
}

static uint64_t debt_write_off(struct thinning *thinning, struct name_account *account,
			       const struct thinned_task *task)
{
	int64_t most = (int64_t)(task->time * MIN(thinning->one_in, MAX_WRITE_OFF));
	uint64_t chance = time_of_chosen(thinning, CHOSEN_TO_PAY);

	if (!thinning->sees_all)
		chance = MIN(chance, thinning->time * NOTABLE_PERCENT / 100);
	most = MIN(most, account->debt);
	int64_t excess = MIN(thinning->debt - (int64_t)chance, most);

	if (excess <= 0)
		return 0;
	thinning->debt -= excess;
	account->debt -= excess;
	return (uint64_t)excess;
}

uint64_t thinning_see_exit(struct thinning *thinning, const struct thinned_task *task)
{
	struct name_account alone = { 0 }, *account = account_open(thinning, task->name) ?: &alone;

	if (task->is_short) {
		thinning->task_length = (7 * thinning->task_length + task->length) / 8;
		if (task->has_executed && account->runs < RUNS_TO_BE_COMMON)
			thinning->credit -= MIN(thinning->credit, RARE_RUN_COST);
		else
			thinning->credit++;
	}
	account->runs++;
	account->has_lasted = task->has_lasted;
	account->debt += (int64_t)task->time - (int64_t)task->stood_for;
	return debt_write_off(thinning, account, task);
}

void thinning_free(struct thinning *thinning)
{
	id_map_free(&thinning->account_by_name);
	vector_free(&thinning->accounts);
}
