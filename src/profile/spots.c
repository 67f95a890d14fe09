#include "profile/spots.h"

#define SOURCE_ASPECTS (ASPECT_FILE | ASPECT_LINE)

/* Has no padding, as the interner requires. */
struct spot_class {
	uint64_t offset;
	const char *file;
	uint32_t module, function, line, has_offset;
};

static struct spot_class spot_classify(const struct spots *spots, const struct spot *spot,
				       unsigned aspects)
{
	uint32_t module = spots->name_of_module.items[spot->location.module->id];
	bool by_address = aspects & ASPECT_ADDRESS || (aspects & ASPECT_LINE && !spot->file);

	return (struct spot_class){
		.has_offset = by_address,
		.offset = by_address ? spot->location.offset : 0,
		.module = by_address || aspects & ASPECT_MODULE ? module : 0,
		.function = aspects & ASPECT_FUNCTION && spot->function ? spot->function->id : 0,
		.file = aspects & SOURCE_ASPECTS ? spot->file : NULL,
		.line = aspects & ASPECT_LINE ? spot->line : 0,
	};
}

/* `id` comes in as the spot's own, and is replaced if an earlier spot is alike. */
static struct error *spot_index_find(const struct spots *spots, struct spot_index *index,
				     const struct spot *spot, unsigned aspects, uint32_t *id)
{
	struct spot_class class = spot_classify(spots, spot, aspects);
	uint32_t number = aspects & ASPECT_FUNCTION ? class.function : class.module;

	if (aspects & (SOURCE_ASPECTS | ASPECT_ADDRESS))
		TRY(interner_add(&index->classes, &class, sizeof(class), &number));
	TRY(vector_extend(&index->firsts, (size_t)number + 1));
	if (index->firsts.items[number] == 0)
		index->firsts.items[number] = *id + 1;
	*id = index->firsts.items[number] - 1;
	return NULL;
}

static unsigned spots_aspects(const struct spots *spots)
{
	return (spots->options.site_aspects | spots->options.label_aspects) & CODE_ASPECTS;
}

static bool spots_need_functions(const struct spots *spots)
{
	return spots_aspects(spots) & ~(unsigned)ASPECT_MODULE;
}

static bool spots_need_source(const struct spots *spots)
{
	return spots_aspects(spots) & SOURCE_ASPECTS ||
	       (spots->options.inlines && spots_need_functions(spots));
}

static struct error *spot_add(struct spots *spots, const struct location *location,
			      struct source_frame frame, uint32_t *id)
{
	uint32_t next = (uint32_t)spots->list.count;
	struct spot spot = { *location, frame.function, frame.file, frame.line, next, next };

	*id = next;
	TRY(spot_index_find(spots, &spots->all, &spot, spots_aspects(spots), id));
	if (*id != next)
		return NULL;
	TRY(spot_index_find(spots, &spots->sites, &spot, spots->options.site_aspects, &spot.site));
	TRY(spot_index_find(spots, &spots->labels, &spot, spots->options.label_aspects,
			    &spot.label));
	return vector_push(&spots->list, spot);
}

static struct error *location_add(struct spots *spots, const struct location *location)
{
	struct location_spots found = { .first = (uint32_t)spots->frames.count, .count = 1 };
	struct source_frame own = { 0 };
	struct source_frames source = { &own, 1 };

	if (spots_need_source(spots))
		TRY(names_source(spots->session, location, &source));
	else if (spots_need_functions(spots))
		TRY(names_function(spots->session, location, &own.function));
	own = (struct source_frame){ source.frames[source.count - 1].function,
				     source.frames[0].file, source.frames[0].line };
	TRY(spot_add(spots, location, own, &found.own));
	if (source.count == 1 || !spots->options.inlines) {
		TRY(vector_push(&spots->frames, found.own));
		return vector_push(&spots->by_location, found);
	}
	found.count = source.count;
	for (uint32_t i = source.count, id; i-- > 0;) {
		TRY(spot_add(spots, location, source.frames[i], &id));
		TRY(vector_push(&spots->frames, id));
	}
	return vector_push(&spots->by_location, found);
}

static struct error *module_add(struct spots *spots, const struct module *module)
{
	uint32_t id;

	TRY(interner_add_text(&spots->module_names,
			      spots->options.modules_by_path ? module->path : module->name, &id));
	return vector_push(&spots->name_of_module, id);
}

struct error *spots_update(struct spots *spots)
{
	struct session *session = spots->session;

	if (spots_aspects(spots) & SOURCE_ASPECTS)
		object_set_want_lines(session->objects);
	if (spots_need_functions(spots))
		TRY(names_prepare(session,
				  spots_need_source(spots) ? NAMES_SOURCE : NAMES_FUNCTIONS));
	for (size_t id = spots->name_of_module.count; id < session->modules.count; id++)
		TRY(module_add(spots, session->modules.items[id]));
	TRY(vector_reserve(&spots->by_location, session->locations.count));
	for (size_t id = spots->by_location.count; id < session->locations.count; id++)
		TRY(location_add(spots, session->locations.items[id]));
	return NULL;
}

static void spot_index_free(struct spot_index *index)
{
	vector_free(&index->firsts);
	interner_free(&index->classes);
}

void spots_free(struct spots *spots)
{
	vector_free(&spots->list);
	vector_free(&spots->frames);
	vector_free(&spots->by_location);
	interner_free(&spots->module_names);
	vector_free(&spots->name_of_module);
	spot_index_free(&spots->all);
	spot_index_free(&spots->sites);
	spot_index_free(&spots->labels);
}
