#include "probe/btf.h"

#include "base/file.h"
#include "base/text.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"

/* As in the kernel's Documentation/bpf/btf.rst. Older headers lack the later kinds. */
enum kind {
	KIND_INT = 1,
	KIND_POINTER,
	KIND_ARRAY,
	KIND_STRUCT,
	KIND_UNION,
	KIND_ENUM,
	KIND_FORWARD,
	KIND_TYPEDEF,
	KIND_VOLATILE,
	KIND_CONST,
	KIND_RESTRICT,
	KIND_FUNCTION,
	KIND_PROTOTYPE,
	KIND_VARIABLE,
	KIND_SECTION,
	KIND_FLOAT,
	KIND_DECLARATION_TAG,
	KIND_TYPE_TAG,
	KIND_ENUM64,
	KIND_COUNT,
};

/* The bytes that follow a type: once, and for each member. */
static const struct {
	uint8_t once, each;
} extras[KIND_COUNT] = {
	[KIND_INT] = { 4 },	   [KIND_ARRAY] = { 12 },      [KIND_STRUCT] = { 0, 12 },
	[KIND_UNION] = { 0, 12 },  [KIND_ENUM] = { 0, 8 },     [KIND_PROTOTYPE] = { 0, 8 },
	[KIND_VARIABLE] = { 4 },   [KIND_SECTION] = { 0, 12 }, [KIND_DECLARATION_TAG] = { 4 },
	[KIND_ENUM64] = { 0, 12 },
};

struct type {
	uint32_t name, kind, size_or_type;
	struct cursor extra;
};

struct btf {
	struct output file;
	struct cursor strings;
	VECTOR(struct type) types; /* by id; 0 is void */
};

static void btf_free(struct btf *btf)
{
	output_free(&btf->file);
	vector_free(&btf->types);
}

static struct cursor section_next(struct cursor *header, struct cursor body)
{
	cursor_take(&body, cursor_u32(header));
	return cursor_part(&body, cursor_u32(header));
}

static struct error *btf_read(struct btf *btf)
{
	struct error *error = file_read(BTF_PATH, SIZE_MAX, &btf->file);

	if (error)
		return error_hint(error, "without CONFIG_DEBUG_INFO_BTF, use $arg1 and so on");
	struct cursor header = cursor_over(btf->file.data, btf->file.size), body = header;

	cursor_take(&header, 4);
	cursor_take(&body, cursor_u32(&header));
	struct cursor types = section_next(&header, body);
	btf->strings = section_next(&header, body);
	TRY(vector_extend(&btf->types, 1));
	while (cursor_left(&types)) {
		struct type type = { .name = cursor_u32(&types) };
		uint32_t info = cursor_u32(&types);

		type.kind = info >> 24 & 0x1f;
		type.size_or_type = cursor_u32(&types);
		if (type.kind >= KIND_COUNT)
			break;
		type.extra = cursor_part(&types, extras[type.kind].once +
							 extras[type.kind].each * (info & 0xffff));
		TRY(vector_push(&btf->types, type));
	}
	return NULL;
}

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	struct cursor strings = btf->strings;

	cursor_take(&strings, offset);
	return cursor_text(&strings);
}

/* Without its typedefs and qualifiers. */
static struct type type_at(const struct btf *btf, uint32_t id)
{
	for (int depth = 0; id < btf->types.count && depth < 32; depth++) {
		struct type type = btf->types.items[id];

		if ((type.kind < KIND_TYPEDEF || type.kind > KIND_RESTRICT) &&
		    type.kind != KIND_TYPE_TAG)
			return type;
		id = type.size_or_type;
	}
	return (struct type){ 0 };
}

static struct parameter parameter_of(struct type type)
{
	enum { INT_SIGNED = 1 << 24 };

	if (type.kind == KIND_POINTER)
		return (struct parameter){ .passing = PASSED_AS_INTEGER, 'x', 8 };
	if ((type.kind != KIND_INT && type.kind != KIND_ENUM && type.kind != KIND_ENUM64) ||
	    type.size_or_type > 8)
		return (struct parameter){ .passing = PASSED_OTHERWISE };
	bool is_signed = type.kind != KIND_INT || cursor_u32(&type.extra) & INT_SIGNED;
	return (struct parameter){ .passing = PASSED_AS_INTEGER,
				   is_signed ? 's' : 'u',
				   (uint8_t)type.size_or_type };
}

struct error *btf_parameters(const char *function, struct arena *arena,
			     struct parameters *parameters)
{
	CLEANUP(btf_free) struct btf btf = { 0 };

	TRY(btf_read(&btf));
	vector_each(type, &btf.types) {
		if (type->kind != KIND_FUNCTION || !text_equal(name_at(&btf, type->name), function))
			continue;
		struct type prototype = type_at(&btf, type->size_or_type);
		struct type result = type_at(&btf, prototype.size_or_type);

		parameters->is_shifted =
			(result.kind == KIND_STRUCT || result.kind == KIND_UNION) &&
			result.size_or_type > 16;
		while (cursor_left(&prototype.extra)) {
			const char *name = name_at(&btf, cursor_u32(&prototype.extra));
			struct parameter parameter =
				parameter_of(type_at(&btf, cursor_u32(&prototype.extra)));

			TRY_ALLOCATE(parameter.name = arena_text(arena, name));
			TRY(vector_push(&parameters->list, parameter));
		}
		return NULL;
	}
	return error_hint(error_new(ERROR_USAGE, "%s does not describe '%s'", BTF_PATH, function),
			  "use $arg1 and so on");
}
