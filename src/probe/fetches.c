#include "probe/fetches.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "wire/arch.h"
#include "wire/call_fields.h"

#define IS_X86 (ARCH_HOST == ARCH_X86_64)
/* Go keeps the running goroutine in a register; the second word of that is its stack's top. */
#define GOROUTINE (IS_X86 ? "%r14" : "%x28")

/* A value before any load. A USDT argument is just such a pair. */
typedef struct sdt_argument operand;

bool probe_has_fetch(const struct probe_spec *spec, enum fetch_source source)
{
	for (uint32_t i = 0; i < spec->fetch_count; i++) {
		if (spec->fetches[i].source == source)
			return true;
	}
	return false;
}

/* `index` counts the integer arguments from 0. */
static struct error *argument_locate(const struct fetch_site *site, unsigned index, operand *found)
{
	static const char *const c[] = { "di", "si", "dx", "cx", "r8", "r9" };
	static const char *const go[] = { "ax", "bx", "cx", "di", "si", "r8", "r9", "r10", "r11" };
	unsigned in_registers = site->is_32_bit ? 0 :
				IS_X86		? (site->is_go ? COUNT_OF(go) : COUNT_OF(c)) :
						  (site->is_go ? 16 : 8);

	if (!site->is_entry)
		return error_hint(
			error_new(ERROR_USAGE, "arguments are known only at a function's entry"),
			"fetch a register, as in %s", IS_X86 ? "%di" : "%x0");
	if (site->spec->in_kernel)
		snprintf(found->value, sizeof(found->value), "$arg%u", index + 1);
	else if (index < in_registers && IS_X86)
		snprintf(found->value, sizeof(found->value), "%%%s",
			 site->is_go ? go[index] : c[index]);
	else if (index < in_registers)
		snprintf(found->value, sizeof(found->value), "%%x%u", index);
	else if (site->is_go || site->is_32_bit)
		return error_new(ERROR_UNSUPPORTED, "argument %u is not in a register", index + 1);
	else /* x86 has the return address there first */
		snprintf(found->value, sizeof(found->value), "$stack%u",
			 index - in_registers + IS_X86);
	return NULL;
}

static struct error *parameter_locate(const struct fetch_site *site, const char *name,
				      operand *found)
{
	AUTO_OUTPUT struct output names = { 0 };
	bool is_certain = !site->parameters->is_shifted;
	unsigned index = 0;

	vector_each(parameter, &site->parameters->list) {
		is_certain &= parameter->passing != PASSED_OTHERWISE;
		output_format(&names, "%s%s", names.size ? ", " : "", parameter->name);
		if (!text_equal(parameter->name, name)) {
			index += parameter->passing == PASSED_AS_INTEGER;
			continue;
		}
		if (parameter->passing != PASSED_AS_INTEGER)
			return error_new(ERROR_UNSUPPORTED, "'%s' is no integer or pointer", name);
		if (!is_certain)
			return error_hint(error_new(ERROR_UNSUPPORTED,
						    "a struct that is passed or returned by value "
						    "hides which register has '%s'",
						    name),
					  "fetch the register, or $arg1 and so on");
		snprintf(found->type, sizeof(found->type), "%c%d", parameter->format,
			 8 * parameter->size);
		return argument_locate(site, index, found);
	}
	return error_hint(
		error_new(ERROR_USAGE, "'%s' has no parameter called '%s'", site->spec->name, name),
		"it has %s", names.size ? output_string(&names) : "none");
}

static struct error *sdt_locate(const struct fetch_site *site, uint64_t number, operand *found)
{
	if (!sdt_argument(site->sdt, number, found))
		return error_new(ERROR_USAGE, "'%s' has no argument %" PRIu64, site->sdt->name,
				 number);
	if (*found->value)
		return NULL;
	return error_new(ERROR_UNSUPPORTED, "a probe cannot fetch argument %" PRIu64 " of '%s'",
			 number, site->sdt->arguments);
}

static struct error *source_locate(const struct fetch_site *site, const struct fetch *fetch,
				   operand *found)
{
	char buffer[8];
	const char *name;

	switch (fetch->source) {
	case FETCH_ARGUMENT:
		*found = (operand){ .type = "u64" };
		return site->sdt ? sdt_locate(site, fetch->number, found) :
				   argument_locate(site, (unsigned)fetch->number - 1, found);
	case FETCH_PARAMETER:
		return parameter_locate(site, fetch->word, found);
	case FETCH_RETURN_VALUE:
		*found = (operand){ .type = "s64" };
		snprintf(found->value, sizeof(found->value), "%s",
			 site->spec->in_kernel ? "$retval" :
			 IS_X86		       ? "%ax" :
						 "%x0");
		return NULL;
	case FETCH_REGISTER:
		if (!(name = probe_register(fetch->word, buffer)))
			return error_new(ERROR_USAGE, "there is no register %%%s", fetch->word);
		snprintf(found->value, sizeof(found->value), "%%%s", name);
		return NULL;
	case FETCH_STACK:
		snprintf(found->value, sizeof(found->value), "$stack%" PRIu64, fetch->number);
		return NULL;
	default:
		*found = (operand){ "$comm" };
		return NULL;
	}
}

static struct error *fetch_write(const struct fetch_site *site, const struct fetch *fetch,
				 struct output *output)
{
	operand found = { .type = "x64" };

	TRY(source_locate(site, fetch, &found));
	const char *type = fetch->type ?: fetch->load_count ? "x64" : found.type;
	/* The kernel takes a string from the address of a load, so a bare pointer needs one. */
	uint32_t loads = fetch->load_count ?: text_ends_with(type, "string");

	output_format(output, " %s=", fetch->name);
	for (uint32_t i = 0; i < loads; i++)
		output_format(output, "%+" PRId64 "(", fetch->loads[i]);
	output_text(output, found.value);
	output_repeat(output, ')', loads);
	output_format(output, "%s%s", *type ? ":" : "", type);
	return NULL;
}

static struct error *parameters_write(const struct fetch_site *site, struct output *output)
{
	vector_each(parameter, &site->parameters->list) {
		const char *name = parameter->name;

		if (parameter->passing == PASSED_AS_INTEGER && probe_is_identifier(name))
			TRY(fetch_write(site, &(struct fetch){ name, NULL, FETCH_PARAMETER, name },
					output));
	}
	return NULL;
}

/* A kretprobe follows its call by itself. */
static void call_write(const struct fetch_site *site, struct output *output)
{
	if (site->spec->in_kernel)
		return;
	output_text(output, " " CALL_FIELD_SP "=%sp:x64");
	if (site->is_go)
		output_format(output,
			      " " CALL_FIELD_GOROUTINE "=%s:x64 " CALL_FIELD_STACK_TOP
			      "=+8(%s):x64",
			      GOROUTINE, GOROUTINE);
	else
		output_format(output, " " CALL_FIELD_CALLER "=%s:x32", IS_X86 ? "+0(%sp)" : "%x30");
	if (!site->is_go && site->loops_to_entry)
		output_text(output, " " CALL_FIELD_LOOPS "=%sp:x8");
}

struct error *fetches_write(const struct fetch_site *site, struct output *output)
{
	for (uint32_t i = 0; i < site->spec->fetch_count; i++) {
		const struct fetch *fetch = &site->spec->fetches[i];

		if (fetch->source == FETCH_CALL)
			call_write(site, output);
		else if (fetch->source == FETCH_PARAMETERS)
			TRY(parameters_write(site, output));
		else
			TRY(fetch_write(site, fetch, output));
	}
	return NULL;
}
