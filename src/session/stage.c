#include "session/stage.h"

#include "session/pipeline.h"

void session_add_stage(struct session *session, struct stage *stage)
{
	struct pipeline *pipeline = pipeline_of(session);

	stage->session = session;
	stage->input = pipeline->last_stage;
	pipeline->last_stage = stage;
}

struct error *stage_input(struct stage *stage, const struct item **item)
{
	return stage->input ? stage->input->next(stage->input, item) :
			      pipeline_next(pipeline_of(stage->session), item);
}

struct error *session_find_task(struct session *session, int32_t pid, int32_t tid,
				const struct task **task)
{
	struct process_tracker *tracker = &pipeline_of(session)->tracker;
	struct thread *thread;

	TRY(threads_find(&tracker->threads, pid, tid, tracker->time, &thread));
	return threads_task(&tracker->threads, thread, task);
}

struct error *session_carry_frame(struct session *session, const struct task *task, uint64_t time,
				  struct frame *frame)
{
	struct pipeline *pipeline = pipeline_of(session);
	struct process_tracker *tracker = &pipeline->tracker;
	const struct process *process = threads_process(&tracker->threads, task->pid);
	const struct address_space nowhere = { 0 }, *user = process ? &process->space : &nowhere;

	if (frame->location->cut)
		frame->location = &tracker->dsos.cut_marks[frame->location->cut].location;
	else
		TRY_ALLOCATE(frame->location = callchain_reader_locate(
				     &pipeline->readers[0],
				     frame->address >> 63 ? &tracker->kernel : user, frame->address,
				     frame->location->is_return));
	return pipeline_publish(pipeline, time, &frame->location);
}
