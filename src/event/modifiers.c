#include "event/resolver.h"

#define MAX_PRECISE_IP 3

static struct error *letters_check(struct resolver *resolver, struct syntax_word word)
{
	for (const char *letter = word.text; letter && *letter; letter++) {
		resolver->blame = word.at + (size_t)(letter - word.text);
		if (!strchr(MODIFIER_LETTERS, *letter))
			return error_hint(error_new(ERROR_USAGE, "unknown modifier '%c'", *letter),
					  "the modifiers are u k h I G H p P S D W e R X");
		if (*letter == 'b')
			return error_hint(error_new(ERROR_USAGE,
						    "the modifier 'b' is not supported: "
						    "tacho does not count through BPF"),
					  "leave it out; the counts are the same");
		if (*letter != 'p' && strchr(word.text, *letter) != letter)
			return error_new(ERROR_USAGE, "the modifier '%c' is given twice", *letter);
	}
	return NULL;
}

static void letters_count(struct syntax_word word, unsigned int counts[static 128])
{
	for (const char *letter = word.text; letter && *letter; letter++)
		counts[(unsigned char)*letter]++;
}

struct error *modifiers_apply(struct resolver *resolver, struct event *event,
			      struct syntax_word own, struct syntax_word group)
{
	struct event_modifiers *modifiers = &event->modifiers;
	struct event_attr *attr = &event->attr;
	unsigned int given[128] = { 0 };

	TRY(letters_check(resolver, own));
	TRY(letters_check(resolver, group));
	letters_count(own, given);
	letters_count(group, given);
	if (given['p'] > MAX_PRECISE_IP)
		return error_new(ERROR_USAGE, "the highest precision is 'ppp'");
	if (given['u'] || given['k'] || given['h']) {
		modifiers->privilege = true;
		attr->exclude_user = !given['u'];
		attr->exclude_kernel = !given['k'];
		attr->exclude_hv = !given['h'];
	}
	if (given['G'] || given['H']) {
		modifiers->guest_or_host = true;
		attr->exclude_guest = !given['G'];
		attr->exclude_host = !given['H'];
	}
	if (given['p'])
		attr->precise_ip = given['p'] & MAX_PRECISE_IP;
	attr->exclude_idle |= given['I'] != 0;
	attr->pinned |= given['D'] != 0;
	attr->exclusive |= given['e'] != 0;
	modifiers->precise_max = given['P'];
	modifiers->sample_read = given['S'];
	modifiers->weak = given['W'];
	modifiers->retire_latency = given['R'];
	modifiers->no_regroup = given['X'];
	return NULL;
}
