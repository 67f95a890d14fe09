#include "symbols/object.h"

#include "symbols/kernel/vdso.h"
#include "symbols/locate/process.h"
#include "symbols/private.h"

const struct object_info *object_info(const struct object *object)
{
	return &object->info;
}

void object_hold(struct object *object)
{
	object->holders++;
}

void object_release(struct object *object)
{
	object->holders--;
}

struct object *object_successor(struct object *object)
{
	return object->successor ? object->successor : object;
}

void object_adopt(struct object *object, struct lookup_result result)
{
	object->sought = true;
	object->binary = result.elf ? binary_open(result.elf, &object->search) : NULL;
	object->absence = result.elf && !object->binary ? NAME_NO_FILE : result.gap;
	object->absence_number = result.number;
	if (object->binary && !object->match.options->live)
		__atomic_store_n(&object->steady, result.elf, __ATOMIC_RELEASE);
}

static struct elf *steady_elf(const struct object *object)
{
	return __atomic_load_n(&object->steady, __ATOMIC_ACQUIRE);
}

static struct lookup_result find_file(struct object *object)
{
	const struct build_match *match = &object->match;
	const struct embedded_object *embedded = object->embedded;

	if (object->info.kind == OBJECT_VDSO) {
		struct elf *elf =
			kernel_open_vdso(object->kernel, &object->mapping, &match->build_id);

		return (struct lookup_result){ elf, elf ? NAME_FOUND : NAME_NO_FILE };
	}
	if (object->info.kind != OBJECT_FILE)
		return (struct lookup_result){ .gap = NAME_NO_FILE };
	if (embedded && embedded->absence == NAME_FILE_CHANGED && match->build_id.size == 0)
		return (struct lookup_result){ .gap = NAME_FILE_CHANGED };

	struct lookup_result result = build_match_search(match, &object->search);

	if (result.elf)
		file_image_spare_fd(&result.elf->image);
	return result;
}

static struct binary *binary_at_hand(struct object *object)
{
	if (!object->sought) {
		object_adopt(object, find_file(object));
		if (object->info.kind == OBJECT_KERNEL)
			object->binary = kernel_open_image(object->kernel, &object->image_shift);
	}
	return object->binary;
}

struct binary *object_binary(struct object *object)
{
	enum object_kind kind = object->info.kind;

	if (binary_at_hand(object) || object->requested ||
	    (kind != OBJECT_FILE && kind != OBJECT_VDSO))
		return object->binary;
	object->requested = true;

	struct elf *elf = search_download_binary(&object->search, &object->match.build_id);

	if (elf) {
		file_image_spare_fd(&elf->image);
		object_adopt(object, (struct lookup_result){ .elf = elf });
	}
	return object->binary;
}

/* The binary, if it is at hand and has an address for the offset. */
static struct binary *binary_at(struct object *object, uint64_t offset, uint64_t *address)
{
	struct binary *binary = object_binary(object);

	*address = offset + object->image_shift;
	if (!binary || object->info.kind == OBJECT_KERNEL)
		return binary;
	return elf_address_of(binary_elf(binary), offset, address) ? binary : NULL;
}

struct build_id object_build_id(struct object *object)
{
	LOCKED(object);
	enum object_kind kind = object->info.kind;

	if (object->match.build_id.size > 0)
		return object->match.build_id;
	if (object->match.options->live && (kind == OBJECT_KERNEL || kind == OBJECT_KERNEL_MODULE))
		return kernel_running_build_id(kind == OBJECT_KERNEL ? NULL : object->info.name);
	/* A member's id would lead to a file of its own, in which the archive's offsets are wrong.
	 */
	if (!object_binary(object) || binary_elf(object->binary)->base != 0)
		return (struct build_id){ 0 };
	return binary_elf(object->binary)->build_id;
}

/* No name is certain if the segments of code are at different distances from their offsets. */
static struct symbol data_symbol(struct object *object, uint64_t offset)
{
	static const struct symbol none = { .gap = NAME_NO_SYMBOL };
	struct binary *binary = object_binary(object);
	uint64_t address = 0;

	if (!binary)
		return none;
	vector_each(segment, &binary_elf(binary)->segments) {
		uint64_t found =
			offset - OFFSET_OF_DATA - segment->reader.offset + segment->address;

		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		if (address && address != found)
			return none;
		address = found;
	}

	struct symbol symbol = binary_symbol(binary, address);

	symbol.start += offset - address;
	return symbol.name ? symbol : none;
}

/* With the lock held. */
static bool is_settled(struct object *object)
{
	if (object->match.options->live || object->info.kind == OBJECT_JIT)
		return false;
	return !search_can_download(&object->search) ||
	       (object->binary && binary_has_debug_info(object->binary));
}

/*
 * With both locks held, before a binary's details are read. That can take long, and unwinding needs
 * only its symbols, so the inner lock is let go meanwhile unless those may yet change.
 */
static struct object *details_begin(struct object *object)
{
	if (!object->has_settled) {
		if (!steady_elf(object) || !is_settled(object))
			return NULL;
		binary_settle(object->binary);
		object->has_settled = true;
	}
	pthread_mutex_unlock(&object->lock);
	return object;
}

static void details_end(struct object **object)
{
	if (*object)
		mutex_lock_briefly(&(*object)->lock);
}

#define READING_DETAILS(which) \
	CLEANUP(details_end) UNUSED struct object *reading_ = details_begin(which)

static struct symbol file_symbol(struct object *object, uint64_t offset, bool is_bare)
{
	if (object->info.kind == OBJECT_FILE && offset & OFFSET_OF_DATA)
		return data_symbol(object, offset);

	uint64_t address;
	struct binary *binary = binary_at(object, offset, &address);

	if (!binary)
		return (struct symbol){ .gap = object->binary ? NAME_NO_SYMBOL : object->absence };

	struct symbol symbol = binary_symbol(binary, address);

	if (!symbol.name && object->info.kind == OBJECT_VDSO)
		symbol = vdso_inner_symbol(binary, address);
	if (symbol.name && object->info.kind == OBJECT_FILE && !is_bare) {
		READING_DETAILS(object);
		binary_distinguish(binary, &symbol);
	}
	symbol.start += symbol.size ? offset - address : 0;
	return symbol;
}

/* An image that the user names comes first. Otherwise the list does, which is quicker to read. */
static struct symbol kernel_text_symbol(struct object *object, uint64_t address)
{
	if (object->match.options->vmlinux && object_binary(object))
		return file_symbol(object, address, true);

	struct symbol symbol = kernel_symbol(object->kernel, address);

	return !symbol.name && object_binary(object) ? file_symbol(object, address, true) : symbol;
}

static struct symbol module_symbol(struct object *object, uint64_t address)
{
	if (!object->placed)
		object->place =
			kernel_place_module(object->kernel, &object->mapping, object->info.name);
	object->placed = true;
	return kernel_module_symbol(object->kernel, object->place, object->info.name, address);
}

static struct symbol source_symbol(struct object *object, uint64_t offset, uint64_t epoch,
				   bool is_bare)
{
	const struct object_mapping *mapping = &object->mapping;

	switch (object->info.kind) {
	case OBJECT_JIT:
		return jit_object_symbol(object, offset, epoch);
	case OBJECT_KERNEL:
		return kernel_text_symbol(object, offset);
	case OBJECT_KERNEL_MODULE:
		return module_symbol(object, offset);
	case OBJECT_LANGUAGE:
		return language_object_symbol(object, offset);
	case OBJECT_KERNEL_JIT:
		return (struct symbol){ mapping->path, mapping->start, mapping->size };
	default:
		return file_symbol(object, offset, is_bare);
	}
}

/* A stored address with no name may have got one since, from a debug package or a copy of the
 * binary. */
static struct symbol symbol_find(struct object *object, uint64_t offset, uint64_t epoch,
				 bool is_bare)
{
	LOCKED(object);
	const struct embedded_name *embedded = object_embedded_name(object, offset);

	if (embedded && embedded->gap == NAME_FOUND)
		return (struct symbol){ embedded->code.name,	 embedded->code.start,
					embedded->code.size,	 NAME_FOUND,
					embedded->is_overloaded, embedded->folded };

	struct symbol symbol = { 0 };

	if (object->simpleperf)
		symbol = simpleperf_symbol(object->simpleperf, &object->mapping, offset);
	if (!symbol.name)
		symbol = source_symbol(object, offset, epoch, is_bare);
	if (embedded && !symbol.name)
		return (struct symbol){ NULL, embedded->code.size ? embedded->code.start : 0,
					embedded->code.size, embedded->gap };
	return symbol;
}

struct symbol object_symbol(struct object *object, uint64_t offset, uint64_t epoch)
{
	LOCKED_FOR_DETAILS(object);

	return symbol_find(object, offset, epoch, false);
}

struct symbol object_bare_symbol(struct object *object, uint64_t offset)
{
	return symbol_find(object, offset, 0, true);
}

bool object_is_settled(struct object *object)
{
	LOCKED(object);

	return is_settled(object);
}

size_t object_lines(struct object *object, uint64_t offset, struct source_line *lines,
		    size_t capacity)
{
	LOCKED_FOR_DETAILS(object);
	LOCKED(object);
	uint64_t address;

	if (object->info.kind == OBJECT_LANGUAGE)
		return language_object_line(object, offset, lines);

	struct binary *binary = binary_at_hand(object) || search_wants_lines(&object->search) ?
					binary_at(object, offset, &address) :
					NULL;

	if (!binary)
		return 0;
	READING_DETAILS(object);
	return binary_lines(binary, address, lines, capacity);
}

bool object_address_of(struct object *object, uint64_t offset, uint64_t *address)
{
	LOCKED(object);

	return binary_at(object, offset, address) != NULL;
}

bool object_offset_of(struct object *object, uint64_t address, uint64_t *offset)
{
	LOCKED(object);
	struct binary *binary = object_binary(object);

	*offset = address - object->image_shift;
	return binary && (object->info.kind == OBJECT_KERNEL ||
			  elf_offset_of(binary_elf(binary), address, offset));
}

/* Finding its symbol settles whether it is the running kernel's, and where it is now. */
static struct bytes running_kernel_code(struct object *object, uint64_t address, size_t size)
{
	bool is_module = object->info.kind == OBJECT_KERNEL_MODULE;
	struct symbol symbol =
		is_module ? module_symbol(object, address) : kernel_symbol(object->kernel, address);

	size = symbol.name ? MIN(size, symbol.start + symbol.size - address) : 0;

	uint8_t *code = size ? arena_allocate(&object->arena, size, 1) : NULL;
	uint64_t shift = is_module ? object->place.shift : kernel_running_shift(object->kernel);

	return code && kernel_read_code(object->kernel, address + shift, size, code) ?
		       (struct bytes){ code, size } :
		       (struct bytes){ 0 };
}

static struct bytes code_at(struct elf *elf, uint64_t address, size_t size)
{
	struct cursor code = elf_loaded_at(elf, address, size);

	return code.failed ? (struct bytes){ 0 } : (struct bytes){ code.at, cursor_left(&code) };
}

struct bytes object_code(struct object *object, uint64_t offset, size_t size)
{
	struct elf *steady = steady_elf(object);
	uint64_t address;

	if (steady && elf_address_of(steady, offset, &address))
		return code_at(steady, address, size);

	LOCKED(object);
	struct binary *binary = binary_at(object, offset, &address);

	if (!binary &&
	    (object->info.kind == OBJECT_KERNEL || object->info.kind == OBJECT_KERNEL_MODULE))
		return running_kernel_code(object, offset, size);
	return binary ? code_at(binary_elf(binary), address, size) : (struct bytes){ 0 };
}

bool object_peek_code(struct object *object, uint64_t offset, void *into, size_t size)
{
	struct elf *steady = steady_elf(object);
	uint64_t address;

	if (steady)
		return elf_address_of(steady, offset, &address) &&
		       elf_peek_at(steady, address, into, size);

	struct bytes code = object_code(object, offset, size);

	return code.data && code.size == size && memcpy(into, code.data, size);
}

size_t object_copy_jit_code(struct object *object, uint64_t address, void *copy, size_t size)
{
	if (!object->jit || !object->match.options->live)
		return 0;
	return process_read_memory(object->mapping.pid, address, copy, size);
}

bool object_is_copied(struct object *object, uint64_t offset, uint64_t size, int32_t pid,
		      uint64_t address)
{
	enum { PROBES = 16, PROBE_SIZE = 1024 };
	uint64_t stride = MAX(size / PROBES, PROBE_SIZE);
	uint8_t copy[PROBE_SIZE];
	bool has_matched = false;

	for (uint64_t at = 0; at < size; at += stride) {
		struct bytes code = object_code(object, offset + at, MIN(size - at, PROBE_SIZE));

		if (code.size == 0)
			continue;
		if (process_read_memory(pid, address + at, copy, code.size) != code.size ||
		    memcmp(copy, code.data, code.size) != 0)
			return false;
		has_matched = true;
	}
	return has_matched;
}

static struct object_section section_from(struct elf_section *section)
{
	return (struct object_section){ section_whole(elf_reader(section)),
					section ? section->address : 0 };
}

struct object_unwind_data object_unwind_data(struct object *object)
{
	LOCKED(object);

	if (!object_binary(object))
		return (struct object_unwind_data){ .gap = object->absence };

	struct elf *elf = binary_elf(object->binary);
	struct elf_section *frames = elf_section(elf, ".eh_frame");
	struct object_unwind_data data = {
		.machine = elf->machine,
		.entry = elf->entry,
		.eh_frame = { section_room(elf_reader(frames)), frames ? frames->address : 0 },
		.eh_frame_hdr = section_from(elf_section(elf, ".eh_frame_hdr")),
	};

	if (!object->eh_frame)
		object->eh_frame = elf_reader(frames);
	vector_each(segment, &elf->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    segment->reader.size < data.code_size)
			continue;
		data.code_offset = segment->reader.offset;
		data.code_size = segment->reader.size;
		data.code_address = segment->address;
	}
	if (frames && !data.eh_frame.bytes.data && file_image_has_changed(&elf->image))
		data.gap = NAME_FILE_CHANGED;
	return data;
}

static bool part_load(struct section_reader *reader, struct bytes part)
{
	return section_range(reader, (uint64_t)(part.data - reader->data), part.size).size > 0;
}

bool object_load_eh_frame(struct object *object, struct bytes part)
{
	if (steady_elf(object))
		return part_load(object->eh_frame, part);

	LOCKED(object);

	return part_load(object->eh_frame, part);
}

struct object_section object_debug_frame(struct object *object)
{
	LOCKED(object);

	return section_from(object_binary(object) ? binary_debug_frame(object->binary) : NULL);
}

bool object_go_frame(struct object *object, uint64_t offset, struct go_frame *frame)
{
	LOCKED(object);
	uint64_t address;
	struct binary *binary = binary_at(object, offset, &address);

	return binary && binary_go_frame(binary, address, frame);
}

void object_free(struct object *object)
{
	binary_close(object->binary);
	jit_close(object->jit);
	ranges_free(&object->embedded_names);
	ranges_free(&object->embedded_unnamed);
	vector_free(&object->kept);
	vector_free(&object->start_lines);
	arena_free(&object->arena);
	pthread_mutex_destroy(&object->details_lock);
	pthread_mutex_destroy(&object->lock);
	free(object);
}
