#compdef tacho

# The build puts two functions here. _tacho_commands offers the commands. `_tacho_describe COMMAND`
# sets $forms, and $specifications for _arguments.
# @TABLES@

# Offers what `tacho list` has in the categories, as the last item of a list such as a,{b,c.
_tacho_names() {
	local -a categories=(${(M)@:#metric*}) expl
	local -a names=(${=$(_call_program names $program list --raw-dump $categories)})
	compset -P '*[,{]'
	_wanted names expl ${categories[1]:-event} compadd -q -S , -a names
}

_tacho_launched() {
	((at_first_word)) && compadd -a forms
	_normal
}

_tacho_arguments() {
	local -a forms specifications
	local at_first_word=$((CURRENT == 2))
	if [[ $words[1] == help ]]; then
		_tacho_commands
		return
	fi
	_tacho_describe $words[1]
	if ((CURRENT > 2 && $forms[(Ie)$words[2]])); then
		_tacho_describe $words[1]-$words[2]
		shift words
		((CURRENT--))
	fi
	if [[ $specifications[-1] == *_tacho_launched ]]; then
		_arguments -s -S -A '-*' : $specifications
	else
		_arguments -s -S : $specifications
	fi
}

_tacho() {
	local program=$words[1]
	_arguments -A '-*' : \
		'--no-pager[write straight to the terminal]' \
		'1:command:{_tacho_commands; compadd help version}' \
		'*:: :_tacho_arguments'
}

_tacho "$@"
