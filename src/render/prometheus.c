#include "render/prometheus.h"

#include <ctype.h>
#include <math.h>

#include "base/escape.h"
#include "base/text.h"

void prometheus_write_words(const char *text, size_t length, struct output *output)
{
	bool is_in_word = false;

	for (const char *at = text; at < text + length; at++) {
		bool is_letter = isalnum_l((unsigned char)*at, text_plain_locale());

		if (is_letter && !is_in_word)
			output_char(output, '_');
		if (is_letter)
			output_char(output,
				    (char)tolower_l((unsigned char)*at, text_plain_locale()));
		is_in_word = is_letter;
	}
}

void prometheus_write_family(const char *name, const char *help, struct output *output)
{
	output_format(output, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
		      text_ends_with(name, "_total") ? "counter" : "gauge");
}

/* One byte that is not UTF-8 would make Prometheus drop the whole scrape. */
static void value_write(const char *value, struct output *output)
{
	AUTO_OUTPUT struct output shown = { 0 };

	escape_terminal(&shown, value);
	output_char(output, '"');
	for (const char *at = output_string(&shown); *at; at++) {
		if (*at == '"' || *at == '\\')
			output_char(output, '\\');
		output_char(output, *at);
	}
	output_char(output, '"');
}

void prometheus_write_sample(const char *name, const struct prometheus_label *labels, double value,
			     struct output *output)
{
	bool has_labels = false;

	output_text(output, name);
	for (const struct prometheus_label *label = labels; label && label->name; label++) {
		if (!label->value)
			continue;
		output_format(output, "%c%s=", has_labels ? ',' : '{', label->name);
		value_write(label->value, output);
		has_labels = true;
	}
	output_text(output, has_labels ? "} " : " ");
	if (isinf(value))
		output_text(output, value > 0 ? "+Inf\n" : "-Inf\n");
	else
		output_format(output, "%.16g\n", isnan(value) ? NAN : value);
}
