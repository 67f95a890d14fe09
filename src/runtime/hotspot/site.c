#include "runtime/hotspot/site.h"

#include "base/hash.h"

static bool follows_call(struct look *look, uint64_t pc)
{
	uint8_t code[CALL_SITE_SIZE];

	return look_read(look, pc - sizeof(code), code, sizeof(code)) &&
	       call_before(look->arch, code).effect != EFFECT_NONE;
}

/*
 * A call or a safepoint has debug data of its own. Any other instruction counts towards the next
 * that has, as it does in the JVM's own profilers.
 */
static bool nmethod_site_read(struct jvm_look *jvm, const struct blob *nmethod, struct site *site)
{
	struct site_facts *facts = &site->facts;
	uint64_t pc = facts->pc;
	struct method method;

	if (facts->is_return &&
	    (pc == nmethod->deopt_handlers[0] || pc == nmethod->deopt_handlers[1])) {
		facts->is_deopt_handler = true;
		facts->original_pc_offset = nmethod->original_pc_offset;
		return true;
	}
	struct pc_desc desc = pc_desc_find(jvm, nmethod, pc + !facts->is_return);
	bool is_exact = facts->is_return && desc.pc == pc;

	if (facts->is_return && !is_exact && !follows_call(jvm->look, pc))
		return false;
	facts->shape = is_exact ? frame_shape_full(nmethod) :
				  frame_shape_of_nmethod(jvm->look, nmethod, pc);

	/* Its stubs are part of a call that it makes, and the return address tells which. */
	if (pc >= nmethod->stubs && !is_exact)
		return true;

	bool is_entering = pc < nmethod->frame_complete;

	if (desc.scope &&
	    (is_exact || (!is_entering && facts->shape.size >= nmethod->frame_size))) {
		facts->frame_count = (uint8_t)scopes_read(jvm, nmethod, desc.scope, site->frames);
		return facts->frame_count > 0;
	}
	if (!method_find(jvm, nmethod->method, &method))
		return false;
	site->frames[facts->frame_count++] =
		method_frame(jvm, &method, is_entering ? 0 : UINT64_MAX);
	return true;
}

static bool stub_site_read(struct jvm_look *jvm, const struct blob *stub, struct site *site)
{
	struct site_facts *facts = &site->facts;

	facts->may_have_native_caller = stub->kind == BLOB_STUB && stub->frame_size == 0;
	/* The call stub only enters Java code, so it is left out as the interpreter is. */
	if (facts->is_return && facts->pc == jvm->vm->call_stub_return) {
		facts->shape.has_record = true;
		return true;
	}
	if (facts->is_return && !follows_call(jvm->look, facts->pc))
		return false;
	if (facts->is_return && stub->frame_size > sizeof(uint64_t))
		facts->shape = frame_shape_full(stub);
	else if (stub->kind == BLOB_ADAPTER)
		facts->shape = frame_shape_of_adapter(jvm->look, stub, facts->pc);
	else
		facts->shape = frame_shape_of_stub(jvm->look, stub, facts->pc, facts->is_return);

	uint64_t function = look_function(
		jvm->look, &(struct language_function){ LANGUAGE_JAVA, stub->name, "" });

	site->frames[facts->frame_count++] =
		(struct java_frame){ language_function_number(function) };
	return function;
}

static bool site_read(struct jvm_look *jvm, uint64_t pc, bool is_return, struct site *site)
{
	struct blob blob;

	if (!blob_find(jvm->vm, jvm->look, pc, &blob))
		return false;
	site->facts = (struct site_facts){
		.pc = pc,
		.is_return = is_return,
		.kind = (uint8_t)blob.kind,
		.epoch = jvm->epoch,
		.blob = blob.start,
		.identity = blob_identity(jvm->vm, jvm->look, blob.start, blob.kind),
	};
	if (!site->facts.identity)
		return false;
	if (blob.kind == BLOB_NMETHOD)
		return nmethod_site_read(jvm, &blob, site);
	return blob.kind == BLOB_INTERPRETER || stub_site_read(jvm, &blob, site);
}

bool site_find(struct site_cache *cache, struct jvm_look *jvm, uint64_t pc, bool is_return,
	       struct site *site)
{
	struct site_slot *slot = &cache->slots[hash_word(is_return, pc) % COUNT_OF(cache->slots)];
	const struct site_facts *facts = &site->facts;

	if (!code_heap_of(jvm->vm, pc))
		return false;
	pthread_mutex_lock(&cache->lock);
	site->facts = slot->facts;
	memcpy(site->frames, slot->frames, facts->frame_count * sizeof(*site->frames));
	pthread_mutex_unlock(&cache->lock);
	if (facts->pc == pc && facts->is_return == is_return && facts->epoch == jvm->epoch &&
	    facts->identity == blob_identity(jvm->vm, jvm->look, facts->blob, facts->kind))
		return true;
	if (!site_read(jvm, pc, is_return, site))
		return false;
	if (facts->frame_count <= COUNT_OF(slot->frames)) {
		pthread_mutex_lock(&cache->lock);
		slot->facts = *facts;
		memcpy(slot->frames, site->frames, facts->frame_count * sizeof(*site->frames));
		pthread_mutex_unlock(&cache->lock);
	}
	return true;
}
