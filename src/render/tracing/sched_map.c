#include <stdio.h>

#include "base/escape.h"
#include "render/tracing/durations.h"
#include "render/tracing/sched.h"

enum { SHORT_NAME_SIZE = 12 };

struct map_name {
	char text[SHORT_NAME_SIZE]; /* with the space after it */
	uint64_t serial; /* of its thread */
	char comm[COMM_SIZE + 1]; /* that it was last announced with */
};

struct map_cell {
	uint32_t cpu;
	char text[SHORT_NAME_SIZE];
};

struct error *sched_map_add_cpu(struct sched_map *map, uint32_t cpu)
{
	return vector_push(&map->cells, (struct map_cell){ cpu, "   " });
}

/* A0 to Z0, A1 and so on. Says whether the thread, or its name, is new to the reader. */
static struct error *name_take(struct sched_map *map, const struct sched_thread *thread,
			       struct map_cell *cell, bool *is_new)
{
	if (thread->tid == 0) {
		strcpy(cell->text, ".  ");
		*is_new = !map->has_named_idle;
		map->has_named_idle = true;
		return NULL;
	}
	TRY(vector_extend(&map->names, (size_t)thread->id + 1));
	struct map_name *name = &map->names.items[thread->id];
	*is_new = name->serial != thread->serial || strcmp(name->comm, thread->comm) != 0;
	if (name->serial != thread->serial) {
		name->serial = thread->serial;
		snprintf(name->text, sizeof(name->text), "%c%u ", 'A' + map->name_count % 26,
			 map->name_count / 26);
		map->name_count++;
	}
	memcpy(name->comm, thread->comm, sizeof(name->comm));
	memcpy(cell->text, name->text, sizeof(cell->text));
	return NULL;
}

struct error *sched_map_write(struct sched_map *map, const struct sched_event *event,
			      struct output *output)
{
	size_t column = 0;
	bool is_new;

	while (column < map->cells.count && map->cells.items[column].cpu != event->cpu)
		column++;
	bool is_new_cpu = column == map->cells.count;
	if (is_new_cpu)
		TRY(sched_map_add_cpu(map, event->cpu));
	struct map_cell *switched = &map->cells.items[column];
	TRY(name_take(map, event->target, switched, &is_new));
	output_text(output, "  ");
	vector_each(cell, &map->cells) {
		output_char(output, cell == switched ? '*' : ' ');
		output_text(output, cell->text);
	}
	seconds_write(output, event->time, 14);
	output_text(output, " secs ");
	if (is_new) {
		output_format(output, "%s=> ", switched->text);
		escape_terminal(output, event->target->comm);
		output_format(output, ":%d", event->target->tid);
	}
	if (is_new_cpu)
		output_format(output, " (CPU %u)", event->cpu);
	output_char(output, '\n');
	return NULL;
}

void sched_map_free(struct sched_map *map)
{
	vector_free(&map->cells);
	vector_free(&map->names);
}
