/* Branches are recognised by capstone's text: the layout of its details changes with each release.
 */
#include "render/annotate/disassembler.h"

#define CAPSTONE_AARCH64_COMPAT_HEADER /* or Capstone 6 has no CS_ARCH_ARM64 */
#include <capstone/capstone.h>
#include <ctype.h>
#include <elf.h>
#include <stdio.h>

#include "base/dynamic.h"
#include "base/text.h"
#include "render/annotate/x86_length.h"

#define QUOTE(number) #number
#define SONAME(major) "libcapstone.so." QUOTE(major)
#define PACKAGE(major) "libcapstone" QUOTE(major)

enum { ARM64_SIZE = 4 };

struct capstone {
	__typeof__(cs_open) *cs_open;
	__typeof__(cs_option) *cs_option;
	__typeof__(cs_malloc) *cs_malloc;
	__typeof__(cs_disasm_iter) *cs_disasm_iter;
	__typeof__(cs_free) *cs_free;
	__typeof__(cs_close) *cs_close;
};

static const struct dynamic_function capstone_functions[] = {
	DYNAMIC_FUNCTION(struct capstone, cs_open),
	DYNAMIC_FUNCTION(struct capstone, cs_option),
	DYNAMIC_FUNCTION(struct capstone, cs_malloc),
	DYNAMIC_FUNCTION(struct capstone, cs_disasm_iter),
	DYNAMIC_FUNCTION(struct capstone, cs_free),
	DYNAMIC_FUNCTION(struct capstone, cs_close),
};

static const struct dynamic_library capstone_library = {
	"annotating code",  { SONAME(CS_API_MAJOR) },	  PACKAGE(CS_API_MAJOR),
	capstone_functions, COUNT_OF(capstone_functions),
};

/* The first that fits a mnemonic counts. One that ends in '*' fits all that begin so. */
struct branch_rule {
	const char *mnemonic;
	enum branch_kind kind;
};

static const struct branch_rule x86_branches[] = {
	{ "call*", BRANCH_CALL }, { "ret*", BRANCH_RETURN }, { "j*", BRANCH_JUMP },
	{ "loop*", BRANCH_JUMP }, { "xbegin", BRANCH_JUMP }, { 0 },
};

static const struct branch_rule arm64_branches[] = {
	{ "bl", BRANCH_CALL },	 { "blr*", BRANCH_CALL }, { "ret*", BRANCH_RETURN },
	{ "b", BRANCH_JUMP },	 { "b.*", BRANCH_JUMP },  { "br", BRANCH_JUMP },
	{ "bra*", BRANCH_JUMP }, { "cbz", BRANCH_JUMP },  { "cbnz", BRANCH_JUMP },
	{ "tbz", BRANCH_JUMP },	 { "tbnz", BRANCH_JUMP }, { 0 },
};

static const struct instruction_set {
	uint16_t machine;
	cs_arch arch;
	cs_mode mode;
	const struct branch_rule *branches;
} instruction_sets[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, x86_branches },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, x86_branches },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, arm64_branches },
};

struct disassembler {
	struct capstone capstone;
	const struct instruction_set *set;
	csh handle;
	cs_insn *decoded;
};

struct error *disassembler_open(uint16_t machine, bool intel_syntax, struct disassembler **result)
{
	AUTO(disassembler_close) struct disassembler *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	for (size_t i = 0; i < COUNT_OF(instruction_sets); i++) {
		if (instruction_sets[i].machine == machine)
			made->set = &instruction_sets[i];
	}
	if (!made->set)
		return error_new(ERROR_UNSUPPORTED, "only x86 and arm64 code can be annotated");
	TRY(dynamic_load(&capstone_library, &made->capstone));
	if (made->capstone.cs_open(made->set->arch, made->set->mode, &made->handle) != CS_ERR_OK)
		return error_new(ERROR_UNSUPPORTED, "this build of capstone cannot read that code");
	if (made->set->arch == CS_ARCH_X86)
		made->capstone.cs_option(made->handle, CS_OPT_SYNTAX,
					 intel_syntax ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
	TRY_ALLOCATE(made->decoded = made->capstone.cs_malloc(made->handle));
	*result = TAKE(made);
	return NULL;
}

static const char *last_word(const char *text)
{
	const char *space = strrchr(text, ' ');

	return space ? space + 1 : text;
}

static enum branch_kind branch_kind_of(const struct branch_rule *rule, const char *mnemonic)
{
	for (; rule->mnemonic; rule++) {
		size_t stem = strcspn(rule->mnemonic, "*");

		if (strncmp(mnemonic, rule->mnemonic, stem) == 0 &&
		    (rule->mnemonic[stem] || !mnemonic[stem]))
			break;
	}
	return rule->kind;
}

/* From "-0x10(%rip)" or "[rip - 0x10]". */
static bool displacement_find(const char *operands, uint64_t *displacement)
{
	const char *intel = strstr(operands, "[rip "), *at = strstr(operands, "(%rip)");

	if (intel) {
		intel += strlen("[rip ");
		*displacement = strtoull(intel + 1, NULL, 0);
		*displacement = *intel == '-' ? -*displacement : *displacement;
	} else if (at) {
		while (at > operands && (isxdigit((uint8_t)at[-1]) || strchr("x-", at[-1])))
			at--;
		*displacement = strtoull(at, NULL, 0);
	}
	return intel || at;
}

static void target_find(const cs_insn *decoded, struct disassembled *instruction)
{
	const char *operand = last_word(decoded->op_str);
	bool branches = instruction->branch == BRANCH_JUMP || instruction->branch == BRANCH_CALL;
	uint64_t displacement;

	if (branches && text_to_u64(operand + (*operand == '#'), &instruction->target)) {
		instruction->has_target = instruction->target_is_direct = true;
	} else if (displacement_find(decoded->op_str, &displacement)) {
		instruction->has_target = true;
		instruction->target = decoded->address + decoded->size + displacement;
	}
}

static void unknown_read(const struct instruction_set *set, struct bytes code,
			 struct disassembled *instruction)
{
	size_t size = set->arch == CS_ARCH_X86 ? x86_vector_length(code) : ARM64_SIZE;
	int length = snprintf(instruction->text, sizeof(instruction->text), ".byte  ");

	instruction->is_unknown = true;
	instruction->is_guess = size == 0;
	instruction->size = MIN(MAX(size, 1), code.size);
	for (size_t i = 0; i < instruction->size; i++)
		length += snprintf(instruction->text + length,
				   sizeof(instruction->text) - (size_t)length, "%s0x%02x",
				   i ? "," : " ", code.data[i]);
}

void disassembler_read(struct disassembler *disassembler, struct bytes code, uint64_t address,
		       struct disassembled *instruction)
{
	const cs_insn *decoded = disassembler->decoded;
	struct bytes rest = code;

	*instruction = (struct disassembled){ 0 };
	if (!disassembler->capstone.cs_disasm_iter(disassembler->handle, &rest.data, &rest.size,
						   &address, disassembler->decoded)) {
		unknown_read(disassembler->set, code, instruction);
		return;
	}
	instruction->size = decoded->size;
	snprintf(instruction->text, sizeof(instruction->text),
		 *decoded->op_str ? "%-7s %s" : "%s%s", decoded->mnemonic, decoded->op_str);
	instruction->branch =
		branch_kind_of(disassembler->set->branches, last_word(decoded->mnemonic));
	target_find(decoded, instruction);
}

void disassembler_close(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	if (disassembler->decoded)
		disassembler->capstone.cs_free(disassembler->decoded, 1);
	if (disassembler->handle)
		disassembler->capstone.cs_close(&disassembler->handle);
	free(disassembler);
}
