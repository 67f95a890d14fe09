/* The flame graph page of a stretch, or of how it differs from another. */
#include "analysis/history/replay.h"
#include "cli/serve/live_profile.h"
#include "cli/serve/routes.h"
#include "cli/serve/stretch.h"
#include "render/flame/flame.h"

struct drawn_stretch {
	struct replay *replay;
	struct profile profile;
	struct output title;
};

struct drawing {
	struct flame flame;
	struct drawn_stretch sides[SIDE_COUNT];
};

static void drawing_free(struct drawing *drawing)
{
	flame_free(&drawing->flame);
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		output_free(&drawing->sides[side].title);
		profile_free(&drawing->sides[side].profile);
		replay_close(drawing->sides[side].replay);
	}
}

static struct error *side_read(struct drawing *drawing, enum side side,
			       const struct history_snapshot *history, struct time_span span)
{
	struct drawn_stretch *drawn = &drawing->sides[side];
	struct flame *flame = &drawing->flame;
	AUTO_NOTES struct notes notes = { 0 };

	stretch_write_times(history, span, &drawn->title);
	TRY(replay_open(history, span, &drawn->replay));
	drawn->profile.session = drawn->replay->session;
	for (const struct item *item;;) {
		TRY(replay_next(drawn->replay, &item));
		if (!item)
			break;
		if (item->kind == ITEM_SAMPLE)
			TRY(flame_count_sample(flame, &drawn->profile, item));
	}
	profile_seal(&drawn->profile);
	replay_describe(drawn->replay, &notes);
	if (drawn->profile.rows.count == 0)
		notes_add(&notes, "choose a longer one", "this stretch has no samples");
	const char *role = !flame->compares ? "" : side == SIDE_AFTER ? "after: " : "before: ";
	vector_each(note, &notes.list)
		notes_add_as(&flame->notes, note->kind, note->hint, "%s%s", role, note->message);
	return flame->compares ? stack_tree_compare(&flame->tree, side, drawn->profile.session) :
				 NULL;
}

static struct error *flame_answer(struct request *request)
{
	CLEANUP(drawing_free)
	struct drawing drawing = { .flame = { .is_served = true,
					      .tree = { .inlines = true, .has_places = true } } };
	struct drawn_stretch *before = &drawing.sides[SIDE_BEFORE];
	struct drawn_stretch *after = &drawing.sides[SIDE_AFTER];
	struct flame *flame = &drawing.flame;
	struct stretches stretches;

	TRY(stretches_choose(request, &flame->notes, &stretches));
	flame->compares = stretches.compares;
	for (enum side side = flame->compares ? SIDE_BEFORE : SIDE_AFTER; side < SIDE_COUNT; side++)
		TRY(side_read(&drawing, side, &request->history, stretches.of[side]));
	TRY(flame_choose_measures(flame, &after->profile, flame->compares ? &before->profile : NULL,
				  NULL));
	TRY(flame_set_subject(flame, &after->profile, output_string(&after->title)));
	if (flame->compares)
		TRY(flame_set_base(flame, &before->profile, output_string(&before->title)));
	return flame_write_html(flame, &request->body);
}

const struct route flame_route = { "/flame", "text/html; charset=utf-8", NULL,
				   live_profile_snapshot, flame_answer };
