#include "session/stages/vanished.h"

#include "session/stage.h"

struct vanished {
	struct stage stage;
	const uint64_t *described_at;
};

static struct error *vanished_next(struct stage *stage, const struct item **item)
{
	uint64_t described_at = *CONTAINER_OF(stage, struct vanished, stage)->described_at;

	do
		TRY(stage_input(stage, item));
	while ((*item)->time < described_at && (*item)->kind == ITEM_SAMPLE &&
	       (*item)->task->name[0] == ':');
	return NULL;
}

static void vanished_close(struct stage *stage)
{
	free(CONTAINER_OF(stage, struct vanished, stage));
}

struct error *vanished_add_stage(struct session *session, const uint64_t *described_at)
{
	struct vanished *vanished = malloc(sizeof(*vanished));

	TRY_ALLOCATE(vanished);
	*vanished = (struct vanished){ { vanished_next, .close = vanished_close }, described_at };
	session_add_stage(session, &vanished->stage);
	return NULL;
}
