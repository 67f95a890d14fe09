#include "runtime/hotspot/method.h"

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/hotspot/java_name.h"

enum { HAS_LINE_TABLE = 1, MAX_TABLE_SIZE = 1 << 18, TABLE_PIECE = 128 };

/*
 * A class that is unloaded leaves its addresses to another, which can have the same shape and
 * differ only in its names. That takes a collection that began after the method was last seen
 * running, so names are read again after each. Not every collector counts, hence an age limit too.
 *
 * A look that came too late can read a dead method's names after that collection has begun. No
 * later sample has that method, so an entry serves other looks only once a second one agrees.
 */
#define MAX_AGE (100 * MILLISECOND)

/* Reads a line table of any length a piece at a time. */
struct table_reader {
	struct look *look;
	uint64_t next, end;
	struct cursor piece;
	uint8_t bytes[TABLE_PIECE];
};

/* Makes sure that the piece holds a whole row, if the table does. */
static bool table_fill(struct table_reader *reader)
{
	enum { MAX_ROW_SIZE = 1 + 2 * VM_MAX_NUMBER_SIZE };
	size_t left = cursor_left(&reader->piece);

	if (left >= MAX_ROW_SIZE || reader->next == reader->end)
		return left > 0;
	uint64_t from = reader->next - left, size = MIN(reader->end - from, TABLE_PIECE);

	reader->next = from + size;
	reader->piece = cursor_over(reader->bytes, size);
	return look_read(reader->look, from, reader->bytes, size);
}

static uint32_t signed_step(const struct vm *vm, struct cursor *piece)
{
	uint32_t number = vm_number(vm, piece);

	return number >> 1 ^ -(number & 1);
}

/* A row is a step in index and in line: both in a byte, or after an escape. Rows have no order. */
static uint32_t line_find(struct jvm_look *jvm, const struct method *method, uint32_t wanted)
{
	enum { END = 0, ESCAPE = 0xff, LINE_BITS = 3 };
	uint64_t table = method->bytecodes + method->code_size;
	struct table_reader reader = { jvm->look, table, table + method->table_size,
				       cursor_over(NULL, 0) };
	uint32_t index = 0, line = 0, best_index = 0, best_line = 0;

	while (table_fill(&reader)) {
		uint8_t row = cursor_u8(&reader.piece);

		if (row == END)
			return best_line;
		index += row == ESCAPE ? signed_step(jvm->vm, &reader.piece) : row >> LINE_BITS;
		line += row == ESCAPE ? signed_step(jvm->vm, &reader.piece) :
					row % (1 << LINE_BITS);
		if (index == wanted && !reader.piece.failed)
			return line;
		if (index < wanted && index >= best_index) {
			best_index = index;
			best_line = line;
		}
	}
	return 0;
}

static bool symbol_read(struct jvm_look *jvm, uint64_t address, struct java_symbol *symbol)
{
	/* A bit of a constant pool's entry may be a mark. */
	address &= ~UINT64_C(1);
	symbol->size =
		MIN(vm_u16(jvm->vm, jvm->look, address, SYMBOL_LENGTH), sizeof(symbol->bytes));
	return symbol->size > 0 && look_read(jvm->look, address + jvm->vm->facts[SYMBOL_BODY],
					     symbol->bytes, symbol->size);
}

static bool constant_read(struct jvm_look *jvm, uint64_t pool, uint16_t index,
			  struct java_symbol *symbol)
{
	uint64_t entry = pool + jvm->vm->facts[POOL_SIZEOF] + index * sizeof(uint64_t);

	return index > 0 && index < vm_u32(jvm->vm, jvm->look, pool, POOL_LENGTH) &&
	       symbol_read(jvm, look_u64(jvm->look, entry), symbol);
}

static bool function_read(struct jvm_look *jvm, uint64_t const_method, struct method *method)
{
	const struct vm *vm = jvm->vm;
	struct look *look = jvm->look;
	uint64_t pool = vm_u64(vm, look, const_method, CONST_METHOD_POOL);
	uint64_t class = vm_u64(vm, look, pool, POOL_HOLDER);
	struct java_symbol class_name, name, source;
	struct java_name text;

	if (!class || !symbol_read(jvm, vm_u64(vm, look, class, CLASS_NAME), &class_name) ||
	    !constant_read(jvm, pool, vm_u16(vm, look, const_method, CONST_METHOD_NAME), &name))
		return false;
	uint16_t source_index = vm->facts[POOL_SOURCE_FILE] ?
					vm_u16(vm, look, pool, POOL_SOURCE_FILE) :
					vm_u16(vm, look, class, CLASS_SOURCE_FILE);
	if (!constant_read(jvm, pool, source_index, &source))
		source.size = 0;
	if (!java_name_make(&text, &class_name, &name, &source))
		return false;
	method->last_line = line_find(jvm, method, 0);
	uint64_t function =
		look_function(look, &(struct language_function){ LANGUAGE_JAVA, text.name,
								 text.file, method->last_line });
	method->function = language_function_number(function);
	return function;
}

/* The bytecodes follow the ConstMethod, and the line table follows them. */
static bool layout_read(struct jvm_look *jvm, uint64_t const_method, struct method *method)
{
	const struct vm *vm = jvm->vm;
	uint64_t size = vm_u32(vm, jvm->look, const_method, CONST_METHOD_WORDS) * sizeof(uint64_t);

	method->bytecodes = const_method + vm->facts[CONST_METHOD_SIZEOF];
	method->code_size = vm_u16(vm, jvm->look, const_method, CONST_METHOD_CODE_SIZE);

	uint64_t before_table = vm->facts[CONST_METHOD_SIZEOF] + method->code_size;

	if (size < before_table)
		return false;
	if (vm_u16(vm, jvm->look, const_method, CONST_METHOD_FLAGS) & HAS_LINE_TABLE)
		method->table_size = (uint32_t)MIN(size - before_table, MAX_TABLE_SIZE);
	return true;
}

static uint64_t identity_read(struct jvm_look *jvm, uint64_t const_method)
{
	const struct vm *vm = jvm->vm;
	uint64_t shape = (uint64_t)vm_u32(vm, jvm->look, const_method, CONST_METHOD_WORDS) << 32 |
			 (uint32_t)vm_u16(vm, jvm->look, const_method, CONST_METHOD_CODE_SIZE)
				 << 16 |
			 vm_u16(vm, jvm->look, const_method, CONST_METHOD_NAME);

	return hash_word(hash_word(hash_word(1, const_method), shape),
			 vm_u64(vm, jvm->look, const_method, CONST_METHOD_POOL));
}

static struct method *slot_of(struct method_cache *cache, uint64_t address)
{
	return &cache->slots[hash_word(1, address) % COUNT_OF(cache->slots)];
}

static void method_keep(struct method_cache *cache, const struct method *method)
{
	pthread_mutex_lock(&cache->lock);
	*slot_of(cache, method->address) = *method;
	pthread_mutex_unlock(&cache->lock);
}

bool method_find(struct jvm_look *jvm, uint64_t address, struct method *method)
{
	const struct vm *vm = jvm->vm;
	uint64_t const_method = address && address % sizeof(uint64_t) == 0 ?
					vm_u64(vm, jvm->look, address, METHOD_CONST_METHOD) :
					0;

	if (!const_method)
		return false;
	if (!jvm->time) {
		jvm->time = clock_now();
		jvm->collections = vm_u32(vm, jvm->look, vm_u64(vm, jvm->look, 0, VM_JAVA_HEAP),
					  JAVA_HEAP_COLLECTIONS);
	}
	uint64_t identity = identity_read(jvm, const_method);

	pthread_mutex_lock(&jvm->methods->lock);
	*method = *slot_of(jvm->methods, address);
	pthread_mutex_unlock(&jvm->methods->lock);
	bool is_current = method->address == address && method->identity == identity &&
			  method->epoch == jvm->epoch && method->collections == jvm->collections;
	struct method earlier = *method;

	if (is_current && (method->read_at == jvm->time ||
			   (method->is_confirmed && method->read_at + MAX_AGE > jvm->time)))
		return true;
	*method = (struct method){ .address = address,
				   .identity = identity,
				   .read_at = jvm->time,
				   .collections = jvm->collections,
				   .epoch = jvm->epoch };
	if (!layout_read(jvm, const_method, method) || !function_read(jvm, const_method, method))
		return false;
	method->is_confirmed = is_current && method->function == earlier.function;
	method_keep(jvm->methods, method);
	return true;
}

struct java_frame method_frame(struct jvm_look *jvm, struct method *method, uint64_t index)
{
	if (index >= method->code_size)
		return (struct java_frame){ method->function };
	if (index != method->last_index) {
		method->last_index = (uint32_t)index;
		method->last_line = line_find(jvm, method, method->last_index);
		method_keep(jvm->methods, method);
	}
	return (struct java_frame){ method->function, method->last_line };
}
