#include "runtime/python/plumbing.h"

#include "base/text.h"

/* How the names begin, after any underscores. */
static const char *const plumbing_names[] = {
	/* The loop, and its frames. */
	"PyEval_Eval",
	"PyEval_Vector",
	"PyEvalFrame",
	"PyEval_Frame",
	"PyEval_MakeFrameVector",
	"TAIL_CALL_",
	"PyFrame_",
	"frame_dealloc",
	"initialize_locals",
	"clear_thread_frame",
	"PyThreadState_PopFrame",
	"PyThreadState_PushFrame",
	"py_trampoline_evaluator",
	/* Calls. */
	"PyObject_Call",
	"PyObject_Vectorcall",
	"PyObject_FastCall",
	"PyObject_MakeTpCall",
	"PyVectorcall_",
	"PyFunction_Vectorcall",
	"PyEval_Call",
	"PyCFunction_Call",
	"Py_CheckFunctionResult",
	"Py_VectorCall",
	"Py_CallBuiltin",
	"Py_BuiltinCall",
	"PyCallMethodDescriptor",
	"object_vacall",
	"callmethod",
	"call_function",
	"do_call_core",
	"function_code_fastcall",
	"method_vectorcall",
	"cfunction_",
	"vectorcall_",
	"call_unbound",
	"call_method",
	"call_attribute",
	"type_call",
	"slot_",
	"Py_slot_",
	"wrap_",
	"wrapper_call",
	"wrapperdescr_",
	/* Generators and coroutines. */
	"gen_send",
	"gen_iternext",
	"gen_throw",
	"PyGen_Send",
	"PyGen_am_send",
	"PyIter_Send",
	"async_gen_asend_",
	"context_run",
	/* The way to a module's code, and to a thread's. */
	"pymain_",
	"Py_BytesMain",
	"Py_Main",
	"Py_RunMain",
	"PyRun_",
	"pyrun_",
	"run_mod",
	"run_eval_code_obj",
	"builtin_exec",
	"builtin_eval",
	"t_bootstrap",
	"thread_run",
	"pythread_wrapper",
};

static enum native_role role_find(const struct python *python, uint64_t address)
{
	uint64_t offset;

	if (!object_offset_of(python->object, address - python->bias, &offset))
		return ROLE_FOREIGN;

	const char *name = object_symbol(python->object, offset, 0).name;

	if (!name)
		return ROLE_UNNAMED;
	name += strspn(name, "_");
	if (text_after(name, "PyEval_EvalFrameDefault"))
		return ROLE_EVAL;
	for (size_t i = 0; i < COUNT_OF(plumbing_names); i++) {
		if (text_after(name, plumbing_names[i]))
			return ROLE_PLUMBING;
	}
	return ROLE_WORK;
}

enum native_role python_role_of(struct python_reader *reader, const struct walk_frame *frame)
{
	uint64_t address = native_instruction(frame);
	uint64_t key = hash_word(reader->python->seed, address);
	struct python_cache_entry *entry = python_cache_entry(reader, key);

	if (python_is_eval(reader->python, frame))
		return ROLE_EVAL;
	if (entry->key != key)
		*entry = (struct python_cache_entry){ key, role_find(reader->python, address) };
	return (enum native_role)entry->value;
}
