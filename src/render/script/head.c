/* Who, where and when: the beginning of every line. */
#include "analysis/clock_times.h"
#include "base/clock.h"
#include "base/escape.h"
#include "render/script/writer.h"

/* At the start of a line, white space would pass for a frame and '#' for a comment. */
static void comm_write(const struct task *task, bool leads_stack, struct output *output)
{
	const char *name = task->name;
	bool misleads = name[0] == '#' || (leads_stack && name[0] == ' ');

	if (!name[0]) {
		output_format(output, "%*s:%d", leads_stack ? 0 : 10, "", task->tid);
	} else {
		if (misleads)
			output_format(output, "\\x%02x", *name++);
		escape_padded(output, name, leads_stack || misleads ? 0 : 16);
	}
	output_char(output, ' ');
}

static void task_write(int32_t pid, int32_t tid, uint64_t fields, struct output *output)
{
	int32_t only = fields & FIELD(PID) ? pid : tid;

	if ((fields & FIELD(PID)) && (fields & FIELD(TID))) {
		output_format(output, "%5d/%-5d ", pid, tid);
	} else if (only < 0) {
		output_format(output, "%5d ", only);
	} else {
		output_decimal(output, (uint64_t)only, 5);
		output_char(output, ' ');
	}
}

static void misc_write(const struct record *record, struct output *output)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	bool flagged = record->misc &
		       PERF_RECORD_MISC_SWITCH_OUT; /* one bit, with a meaning for each type */
	const char *mode = modes[record->misc & PERF_RECORD_MISC_CPUMODE_MASK], *flag = "";

	if (flagged && (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2))
		flag = "M";
	else if (flagged && record->type == PERF_RECORD_COMM)
		flag = "E";
	else if (flagged && (record->type == PERF_RECORD_SWITCH ||
			     record->type == PERF_RECORD_SWITCH_CPU_WIDE))
		flag = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	output_format(output, "%s%-*s", mode, 6 - (int)strlen(mode), flag);
}

static void fraction_write(uint64_t time, bool nanoseconds, struct output *output)
{
	int digits = nanoseconds ? 9 : 6;
	uint64_t value = time % SECOND / (nanoseconds ? 1 : MICROSECOND);
	char *text = output_claim(output, (size_t)digits + 1);

	if (!text)
		return;
	for (text[0] = '.'; digits > 0; value /= 10)
		text[digits--] = (char)('0' + value % 10);
}

static void time_of_day_write(const struct script *script, uint64_t time, struct output *output)
{
	const struct recorded_clock *clock = &script->session->recording->clock;
	struct wall_clock wall = { clock->wall_time - clock->time };

	clock_time_write(time, &wall, output);
	fraction_write(wall.offset + time, script->options->nanoseconds, output);
	output_char(output, ' ');
}

/* Records with no time, and the odd late one, count as no time having passed. */
static void time_write(struct script *script, uint64_t time, struct output *output)
{
	const struct script_options *options = script->options;

	if (!script->first_time)
		script->first_time = script->last_time = time;
	uint64_t origin = options->delta_time	 ? script->last_time :
			  options->relative_time ? script->first_time :
						   0;
	uint64_t shown = time - MIN(origin, time);

	script->last_time = MAX(script->last_time, time);
	output_decimal(output, shown / SECOND, 5);
	fraction_write(shown, options->nanoseconds, output);
	output_text(output, ": ");
}

void head_write(struct script *script, const struct item *item, const struct event_layout *layout,
		struct output *output)
{
	struct sample_id sample_id = { 0 };
	uint64_t fields = layout->fields;

	if (item->kind == ITEM_SAMPLE)
		sample_id = item->sample->sample_id;
	else
		sample_id_decode(item->record, &item->event->attr, &sample_id);
	if (fields & FIELD(COMM))
		comm_write(item->task, layout->has_stacks, output);
	if (fields & (FIELD(PID) | FIELD(TID)))
		task_write(sample_id.pid, sample_id.tid, fields, output);
	if (fields & FIELD(CPU))
		output_format(output, "[%03d] ", sample_id.cpu);
	if (fields & FIELD(MISC))
		misc_write(item->record, output);
	if (fields & FIELD(TOD))
		time_of_day_write(script, item->time, output);
	if (fields & FIELD(TIME))
		time_write(script, item->time, output);
}
