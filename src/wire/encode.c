#include "wire/encode.h"

#include <sys/mman.h>

/* Leaves room in a record for any fixed fields and a trailer. */
enum { LONGEST_TEXT = RECORD_MAX_BYTES - 256 };

size_t record_begin(uint32_t type, uint16_t misc, struct output *output)
{
	struct record header = { .type = type, .misc = misc };
	size_t start = output->size;

	output_bytes(output, &header, sizeof(header));
	return start;
}

void record_text_encode(const char *text, struct output *output)
{
	size_t length = strnlen(text, LONGEST_TEXT);

	output_bytes(output, text, length);
	output_repeat(output, 0, (ptrdiff_t)(ALIGN_UP(length + 1, 8) - length));
}

void sample_id_encode(const struct sample_id *sample_id, const struct event_attr *attr,
		      struct output *output)
{
	uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;

	if (fields & PERF_SAMPLE_TID) {
		output_u32(output, (uint32_t)sample_id->pid);
		output_u32(output, (uint32_t)sample_id->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		output_u64(output, sample_id->time);
	if (fields & PERF_SAMPLE_ID)
		output_u64(output, sample_id->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		output_u64(output, sample_id->stream_id);
	if (fields & PERF_SAMPLE_CPU)
		output_u64(output, (uint32_t)sample_id->cpu);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		output_u64(output, sample_id->id);
}

/* A failure of the output is not this record's: it is reported when the output is flushed. */
bool record_end(size_t start, struct output *output)
{
	output_repeat(output, 0, (ptrdiff_t)((start - output->size) % 8));
	if (output->failure)
		return true;
	if (output->size - start > RECORD_MAX_BYTES) {
		output->size = start;
		return false;
	}
	uint16_t size = (uint16_t)(output->size - start);
	memcpy(output->data + start + offsetof(struct record, size), &size, sizeof(size));
	return true;
}

static void record_end_stamped(size_t start, int32_t pid, int32_t tid,
			       const struct event_attr *attr, const struct sample_id *sample_id,
			       struct output *output)
{
	struct sample_id own = { .pid = pid, .tid = tid };

	sample_id_encode(sample_id ? sample_id : &own, attr, output);
	record_end(start, output);
}

void mmap2_record_encode(const struct mmap_record *mmap, uint16_t misc,
			 const struct event_attr *attr, const struct sample_id *sample_id,
			 struct output *output)
{
	misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (mmap->build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (mmap->protection && !(mmap->protection & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	size_t start = record_begin(PERF_RECORD_MMAP2, misc, output);

	output_u32(output, (uint32_t)mmap->pid);
	output_u32(output, (uint32_t)mmap->tid);
	output_u64(output, mmap->start);
	output_u64(output, mmap->size);
	output_u64(output, mmap->offset);
	if (mmap->build_id.size) {
		output_u32(output, mmap->build_id.size);
		output_bytes(output, mmap->build_id.bytes, sizeof(mmap->build_id.bytes));
	} else {
		output_u32(output, mmap->major);
		output_u32(output, mmap->minor);
		output_u64(output, mmap->inode);
		output_u64(output, mmap->generation);
	}
	output_u32(output, mmap->protection);
	output_u32(output, mmap->flags);
	record_text_encode(mmap->path, output);
	record_end_stamped(start, mmap->pid, mmap->tid, attr, sample_id, output);
}

void comm_record_encode(const struct comm_record *comm, const struct event_attr *attr,
			const struct sample_id *sample_id, struct output *output)
{
	size_t start = record_begin(PERF_RECORD_COMM,
				    comm->is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, output);

	output_u32(output, (uint32_t)comm->pid);
	output_u32(output, (uint32_t)comm->tid);
	record_text_encode(comm->name, output);
	record_end_stamped(start, comm->pid, comm->tid, attr, sample_id, output);
}

void task_record_encode(const struct task_record *task, uint32_t type, uint16_t misc,
			const struct event_attr *attr, const struct sample_id *sample_id,
			struct output *output)
{
	size_t start = record_begin(type, misc, output);

	output_u32(output, (uint32_t)task->pid);
	output_u32(output, (uint32_t)task->parent_pid);
	output_u32(output, (uint32_t)task->tid);
	output_u32(output, (uint32_t)task->parent_tid);
	output_u64(output, task->time);
	record_end_stamped(start, task->pid, task->tid, attr, sample_id, output);
}

void ksymbol_record_encode(const struct ksymbol_record *ksymbol, const struct event_attr *attr,
			   const struct sample_id *sample_id, struct output *output)
{
	size_t start = record_begin(PERF_RECORD_KSYMBOL, 0, output);

	output_u64(output, ksymbol->start);
	output_u32(output, ksymbol->size);
	output_u32(output, (uint32_t)ksymbol->flags << 16 | ksymbol->kind);
	record_text_encode(ksymbol->name, output);
	record_end_stamped(start, 0, 0, attr, sample_id, output);
}

void lost_record_encode(uint64_t count, uint32_t type, const struct event_attr *attr,
			const struct sample_id *sample_id, struct output *output)
{
	size_t start = record_begin(type, 0, output);

	if (type == PERF_RECORD_LOST)
		output_u64(output, sample_id ? sample_id->id : 0);
	output_u64(output, count);
	record_end_stamped(start, 0, 0, attr, sample_id, output);
}
