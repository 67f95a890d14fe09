#include "cli/common/annotation_options.h"

#include "base/text.h"

#define AT(kind, member) OPTION_AT(kind, struct annotation_settings, member)

const struct cli_option annotation_option_rows[] = {
	{ 0, "source", NULL, "show source lines above their instructions (the default)",
	  AT(CHOICE, source) },
	{ 'M', "disassembler-style", "SYNTAX", "for x86: att (the default) or intel",
	  AT(TEXT, syntax), .choices = "att|intel" },
	{ 0, "prefix", "DIRECTORY", "look for source files below this directory",
	  AT(TEXT, prefix) },
	{ 0, "prefix-strip", "COUNT", "first take this many directories off their recorded paths",
	  AT(INTEGER, prefix_strip), .maximum = INT32_MAX },
	{ 0 },
};

bool annotation_settings_given(const struct annotation_settings *settings)
{
	return settings->source != CHOICE_UNSET || settings->syntax || settings->prefix;
}

struct error *annotation_settings_check(const struct annotation_settings *settings)
{
	if (settings->prefix_strip && !settings->prefix)
		return error_new(ERROR_USAGE, "--prefix-strip needs --prefix");
	return NULL;
}

struct annotation_options annotation_options_of(const struct annotation_settings *settings,
						const struct input_options *input)
{
	return (struct annotation_options){
		.no_source = settings->source == CHOICE_NO,
		.intel_syntax = settings->syntax && text_equal(settings->syntax, "intel"),
		.mangled = input->demangle == CHOICE_NO,
		.prefix = settings->prefix,
		.prefix_strip = (uint32_t)settings->prefix_strip,
		.symfs = input->symfs,
	};
}
