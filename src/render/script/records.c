/* The records that --show-task-events and its siblings add. Each writer follows the type's name. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/escape.h"
#include "render/script/writer.h"

static void comm_write(const struct record *record, struct output *output)
{
	struct comm_record comm;

	if (!comm_record_decode(record, &comm))
		return;
	output_text(output, comm.is_exec ? " exec: " : ": ");
	escape_terminal(output, comm.name);
	output_format(output, ":%d/%d", comm.pid, comm.tid);
}

static void task_write(const struct record *record, struct output *output)
{
	struct task_record task;

	if (task_record_decode(record, &task))
		output_format(output, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid,
			      task.parent_tid);
}

static void mmap_write(const struct record *record, struct output *output)
{
	struct mmap_record mmap;

	if (!mmap_record_decode(record, &mmap))
		return;
	output_format(output, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap.pid, mmap.tid,
		      mmap.start, mmap.size, mmap.offset);
	if (record->type == PERF_RECORD_MMAP) {
		output_text(output, record->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	} else {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			output_format(output, " <%s>", build_id_format(&mmap.build_id).text);
		else
			output_format(output, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.major,
				      mmap.minor, mmap.inode, mmap.generation);
		output_format(output, "]: %c%c%c%c ", mmap.protection & PROT_READ ? 'r' : '-',
			      mmap.protection & PROT_WRITE ? 'w' : '-',
			      mmap.protection & PROT_EXEC ? 'x' : '-',
			      mmap.flags & MAP_SHARED ? 's' : 'p');
	}
	escape_terminal(output, mmap.path);
}

static void switch_write(const struct record *record, struct output *output)
{
	bool out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct cursor body = record_cursor(record);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);

	output_format(output, " %-11s",
		      !out						 ? "IN" :
		      record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt" :
									   "OUT");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		output_format(output, "  %s pid/tid: %5d/%-5d", out ? "next" : "prev", pid, tid);
}

static void lost_write(const struct record *record, struct output *output)
{
	uint64_t count;

	if (lost_record_decode(record, &count))
		output_format(output, " lost %" PRIu64, count);
}

static void namespaces_write(const struct record *record, struct output *output)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor body = record_cursor(record);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	uint64_t count = cursor_u64(&body);

	output_format(output, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (size_t i = 0; i < count && !body.failed; i++) {
		uint64_t device = cursor_u64(&body), inode = cursor_u64(&body);

		output_format(output, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			      i && i % 4 == 0 ? "\n\t\t " : "", i,
			      i < COUNT_OF(names) ? names[i] : "UNKNOWN", device, inode);
	}
	output_char(output, ']');
}

static void cgroup_write(const struct record *record, struct output *output)
{
	struct cursor body = record_cursor(record);

	output_format(output, " cgroup: %" PRIu64 " ", cursor_u64(&body));
	escape_terminal(output, cursor_text(&body));
}

static void ksymbol_write(const struct record *record, struct output *output)
{
	struct ksymbol_record ksymbol;

	if (!ksymbol_record_decode(record, &ksymbol))
		return;
	output_format(output, " addr %" PRIx64 " len %u type %u flags 0x%x name ", ksymbol.start,
		      ksymbol.size, ksymbol.kind, ksymbol.flags);
	escape_terminal(output, ksymbol.name);
}

static void bpf_write(const struct record *record, struct output *output)
{
	struct cursor body = record_cursor(record);
	uint16_t type = cursor_u16(&body), flags = cursor_u16(&body);

	output_format(output, " type %u, flags %u, id %u", type, flags, cursor_u32(&body));
}

static void text_poke_write(const struct record *record, struct output *output)
{
	struct cursor body = record_cursor(record);
	uint64_t address = cursor_u64(&body);
	uint16_t old_length = cursor_u16(&body);

	output_format(output, " %" PRIx64 " old len %u new len %u", address, old_length,
		      cursor_u16(&body));
}

#define SHOWN_BY(member) offsetof(struct script_records, member)

static const struct record_form {
	uint32_t type;
	size_t shown_by;
	void (*write)(const struct record *record, struct output *output);
} forms[] = {
	{ PERF_RECORD_COMM, SHOWN_BY(tasks), comm_write },
	{ PERF_RECORD_FORK, SHOWN_BY(tasks), task_write },
	{ PERF_RECORD_EXIT, SHOWN_BY(tasks), task_write },
	{ PERF_RECORD_MMAP, SHOWN_BY(mmaps), mmap_write },
	{ PERF_RECORD_MMAP2, SHOWN_BY(mmaps), mmap_write },
	{ PERF_RECORD_SWITCH, SHOWN_BY(switches), switch_write },
	{ PERF_RECORD_SWITCH_CPU_WIDE, SHOWN_BY(switches), switch_write },
	{ PERF_RECORD_LOST, SHOWN_BY(losses), lost_write },
	{ PERF_RECORD_NAMESPACES, SHOWN_BY(namespaces), namespaces_write },
	{ PERF_RECORD_CGROUP, SHOWN_BY(cgroups), cgroup_write },
	{ PERF_RECORD_KSYMBOL, SHOWN_BY(bpf), ksymbol_write },
	{ PERF_RECORD_BPF_EVENT, SHOWN_BY(bpf), bpf_write },
	{ PERF_RECORD_TEXT_POKE, SHOWN_BY(text_pokes), text_poke_write },
	{ RECORD_FINISHED_ROUND, SHOWN_BY(rounds) },
};

void record_write_body(const struct record *record, struct output *output)
{
	for (const struct record_form *form = forms; form < forms + COUNT_OF(forms); form++) {
		if (form->type == record->type && form->write)
			form->write(record, output);
	}
}

void record_write(struct script *script, const struct item *item, const struct event_layout *layout,
		  struct output *output)
{
	const struct record *record = item->record;

	for (const struct record_form *form = forms; form < forms + COUNT_OF(forms); form++) {
		if (form->type != record->type ||
		    !((const bool *)&script->options->records)[form->shown_by])
			continue;
		if (layout)
			head_write(script, item, layout, output);
		output_format(output, "PERF_RECORD_%s", record_type_name(record->type));
		record_write_body(record, output);
		output_char(output, '\n');
	}
}
