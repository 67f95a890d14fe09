#include "session/command_index.h"

struct error *command_index_find(struct command_index *index, const struct recording *recording,
				 int32_t pid, uint64_t since, uint64_t until, const char **text)
{
	const struct recorded_command *commands = recording->extras.commands.items;

	for (uint32_t at = (uint32_t)index->earlier.count; at < recording->extras.commands.count;
	     at++) {
		TRY(vector_push(&index->earlier,
				id_map_get(&index->latest, (uint32_t)commands[at].pid)));
		TRY(id_map_set(&index->latest, (uint32_t)commands[at].pid, at));
	}
	uint32_t at = id_map_get(&index->latest, (uint32_t)pid);
	while (at != NO_ID && commands[at].time > until)
		at = index->earlier.items[at];
	if (at != NO_ID && commands[at].time >= since)
		*text = commands[at].text;
	return NULL;
}

void command_index_free(struct command_index *index)
{
	id_map_free(&index->latest);
	vector_free(&index->earlier);
}
