#include "cli/tui/zoom.h"

#include "base/text.h"

static struct error *zooms_add(struct zooms *zooms, struct zoom zoom, const char *text)
{
	TRY_ALLOCATE(zoom.text = strdup(text));
	zooms->list[zooms->count++] = zoom;
	return NULL;
}

static struct error *key_is_missing(const char *what, const char *key)
{
	return error_hint(error_new(ERROR_USAGE, "the rows are not grouped by %s", what),
			  "add %s to -s", key);
}

static struct error *task_enter(struct zooms *zooms, unsigned group_keys, const struct task *task)
{
	struct zoom zoom = { ZOOM_TASK };

	if (group_keys & GROUP_KEY_THREAD) {
		zoom.group_key = GROUP_KEY_THREAD;
		zoom.number = task->tid;
	} else if (group_keys & GROUP_KEY_COMM) {
		zoom.group_key = GROUP_KEY_COMM;
	} else if (group_keys & GROUP_KEY_PROCESS) {
		zoom.group_key = GROUP_KEY_PROCESS;
		zoom.number = task->pid;
	} else {
		return key_is_missing("thread", "comm or tid");
	}
	return zooms_add(zooms, zoom,
			 zoom.group_key == GROUP_KEY_PROCESS ? task->process_name : task->name);
}

struct error *zooms_enter(struct zooms *zooms, enum zoom_kind kind, const struct report *report,
			  const struct hist_entry *entry)
{
	unsigned group_keys = report->plan.group_keys;

	if (kind == ZOOM_TASK)
		return task_enter(zooms, group_keys, entry->task);
	if (!(group_keys & (GROUP_KEY_DSO | GROUP_KEY_FUNCTION)))
		return key_is_missing("object", "dso");
	return zooms_add(zooms, (struct zoom){ kind },
			 report->frame_keys.list.items[entry->frame_key].location.dso->name);
}

struct error *zooms_search(struct zooms *zooms, const char *text)
{
	zooms_leave(zooms, ZOOM_SEARCH);
	return *text ? zooms_add(zooms, (struct zoom){ ZOOM_SEARCH }, text) : NULL;
}

bool zooms_leave(struct zooms *zooms, enum zoom_kind kind)
{
	for (size_t i = 0; i < zooms->count; i++) {
		if (zooms->list[i].kind != kind)
			continue;
		free(zooms->list[i].text);
		memmove(&zooms->list[i], &zooms->list[i + 1],
			(--zooms->count - i) * sizeof(*zooms->list));
		return true;
	}
	return false;
}

bool zooms_keep_task(const struct zooms *zooms, const struct task *task)
{
	for (const struct zoom *zoom = zooms->list; zoom < zooms->list + zooms->count; zoom++) {
		if (zoom->kind != ZOOM_TASK)
			continue;
		if (zoom->group_key == GROUP_KEY_COMM)
			return text_equal(zoom->text, task->name);
		return zoom->number ==
		       (zoom->group_key == GROUP_KEY_THREAD ? task->tid : task->pid);
	}
	return true;
}

const char *entry_spell(const struct report *report, const struct result_table *table,
			uint32_t entry, struct output *scratch)
{
	scratch->size = 0;
	for (uint32_t i = 0; i < report->plan.column_count; i++) {
		if (key_is_measure(report->plan.columns[i].key))
			continue;
		struct cell cell = report_cell(report, table, entry, &report->plan.columns[i], 0);

		cell.bare = true;
		cell_write(&cell, scratch);
		output_char(scratch, '\n');
	}
	return output_string(scratch);
}

/* As in perf, a search is among the functions if the rows have any. */
static const char *searched_text(const struct report *report, const struct result_table *table,
				 uint32_t entry, struct output *scratch)
{
	if (report->plan.group_keys & GROUP_KEY_FUNCTION)
		return histogram_frame_key(&table->histogram, entry)->function->name;
	return entry_spell(report, table, entry, scratch);
}

bool zooms_keep(const struct zooms *zooms, const struct report *report,
		const struct result_table *table, uint32_t entry, struct output *scratch)
{
	for (const struct zoom *zoom = zooms->list; zoom < zooms->list + zooms->count; zoom++) {
		const struct dso *dso = histogram_frame_key(&table->histogram, entry)->location.dso;

		if ((zoom->kind == ZOOM_OBJECT && !text_equal(zoom->text, dso->name)) ||
		    (zoom->kind == ZOOM_KERNEL && !dso->in_kernel) ||
		    (zoom->kind == ZOOM_SEARCH &&
		     !strcasestr(searched_text(report, table, entry, scratch), zoom->text)))
			return false;
	}
	return zooms_keep_task(zooms, table->histogram.entries.items[entry].task);
}

void zooms_describe(const struct zooms *zooms, struct output *output)
{
	for (const struct zoom *zoom = zooms->list; zoom < zooms->list + zooms->count; zoom++) {
		output_text(output, zoom == zooms->list ? "" : " > ");
		if (zoom->kind == ZOOM_KERNEL)
			output_text(output, "kernel");
		else if (zoom->kind == ZOOM_SEARCH)
			output_format(output, "search '%s'", zoom->text);
		else if (zoom->kind == ZOOM_OBJECT)
			output_format(output, "object %s", zoom->text);
		else if (zoom->group_key == GROUP_KEY_COMM)
			output_format(output, "thread %s", zoom->text);
		else
			output_format(output, "%s %d:%s",
				      zoom->group_key == GROUP_KEY_THREAD ? "thread" : "process",
				      zoom->number, zoom->text);
	}
}

void zooms_free(struct zooms *zooms)
{
	while (zooms->count > 0)
		free(zooms->list[--zooms->count].text);
}
