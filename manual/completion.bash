# Completion of tacho for bash. It needs nothing of the bash-completion package, but uses it for the
# arguments of a launched command.
# shellcheck shell=bash

# The build puts two things here. $_tacho_commands names the commands. `_tacho_describe COMMAND`
# sets $operands, $forms and $options, and in $values maps each option that takes a value to whether
# it must ("required", "optional" or "attached") and its kind.
# @TABLES@

# Sets $words to the line up to the cursor, joined again where bash split it at '=' and ':', and
# $places to the index in COMP_WORDS at which each begins.
_tacho_split() {
	local line=${COMP_LINE:0:COMP_POINT} rest word index
	for ((index = 0; index <= COMP_CWORD; index++)); do
		rest=${line#"${line%%[![:space:]]*}"}
		word=${COMP_WORDS[index]}
		((index < COMP_CWORD)) || word=$rest
		if ((index > 0)) && [[ $rest == "$line" ]]; then
			words[-1]+=$word
		else
			words+=("$word") places+=("$index")
		fi
		line=${rest#"$word"}
	done
}

# _tacho_offer TYPED WORDS: offers those of the words that begin so. None is expanded by the shell.
_tacho_offer() {
	local word candidates
	read -r -d '' -a candidates <<<"$2"
	for word in "${candidates[@]}"; do
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

# _tacho_generate ACTION TYPED: offers what compgen finds, as the names of files.
_tacho_generate() {
	compopt -o filenames 2>/dev/null
	local typed=${2#[\"\']}
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$1" -- "${typed//\\/}")
}

# _tacho_list_item TYPED WORDS: completes the last item of a list such as a,{b,c.
_tacho_list_item() {
	local item=${1##*[,\{\'\"]}
	_tacho_offer "$item" "$2"
	COMPREPLY=("${COMPREPLY[@]/#/"${1%"$item"}"}")
}

# _tacho_value KIND TYPED
_tacho_value() {
	local program=${words[0]/#\~\//$HOME/}
	case $1 in
	files) _tacho_generate file "$2" && return ;;
	folders) _tacho_generate directory "$2" && return ;;
	programs) _tacho_generate command "$2" && return ;;
	users) _tacho_offer "$2" "$(compgen -u)" ;;
	processes) _tacho_list_item "$2" "$(cd /proc && echo [0-9]*)" ;;
	events) _tacho_list_item "$2" "$("$program" list --raw-dump 2>/dev/null)" ;;
	metrics) _tacho_list_item "$2" "$("$program" list --raw-dump metric metricgroup 2>/dev/null)" ;;
	*) _tacho_offer "$2" "${1//|/ }" ;;
	esac
	# Bash replaces only what follows an open quote, or else the last '=' or ':'.
	local kept=${2%"${2##*[\'\"]}"}
	[[ $kept ]] || kept=${2%"${2##*["${COMP_WORDBREAKS//[^=:]/} "]}"}
	COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

# Sets $pending to the entry of $values for what may follow the option word $1, or to nothing.
_tacho_pass_option() {
	local letters=${1#-}
	pending=${values[$1]-}
	while [[ $1 != --* && $letters && ! $pending ]]; do
		pending=${values[-${letters:0:1}]-}
		letters=${letters:1}
		[[ ! $pending || ! $letters ]] || { pending='' && break; }
	done
	[[ $pending != attached* ]] || pending=''
}

# Completes the command to launch, which begins at word $1.
_tacho_launched() {
	if (($1 == ${#words[@]} - 1)); then
		_tacho_generate command "${words[-1]}"
	elif declare -F _command_offset >/dev/null; then
		_command_offset "${places[$1]}"
	else
		_tacho_generate file "${words[-1]}"
	fi
}

# Completes the last word, for the command that is word $1.
_tacho_arguments() {
	local operands='' forms='' options='' pending='' typed=${words[-1]} index=$(($1 + 1)) word
	local -A values=()
	_tacho_describe "${words[$1]}"
	if ((index == ${#words[@]} - 1)); then
		_tacho_offer "$typed" "$forms"
	elif [[ " $forms " == *" ${words[index]} "* ]]; then
		_tacho_describe "${words[$1]}-${words[index++]}"
	fi
	for (( ; index < ${#words[@]} - 1; index++)); do
		word=${words[index]}
		if [[ $pending == required* || ($pending && $word != -*) ]]; then
			pending=''
		elif [[ $operands == command && ($word == -- || $word != -*) ]]; then
			[[ $word != -- ]] || ((index++))
			_tacho_launched "$index"
			return
		elif [[ $word == -* ]]; then
			_tacho_pass_option "$word"
		fi
	done
	if [[ $pending == required* || ($pending && $typed != -*) ]]; then
		_tacho_value "${pending#* }" "$typed"
	elif [[ $typed == --*=* ]]; then
		pending=${values[${typed%%=*}]-}
		_tacho_value "${pending#* }" "${typed#*=}"
	elif [[ $typed == -* || $operands == none ]]; then
		_tacho_offer "$typed" "$options"
	elif [[ $operands == command ]]; then
		_tacho_launched "$index"
	else
		_tacho_generate file "$typed"
	fi
}

_tacho() {
	local words=() places=() index=1
	COMPREPLY=()
	_tacho_split
	while ((index < ${#words[@]} - 1)) && [[ ${words[index]} == --no-pager ]]; do
		((index++))
	done
	if ((index == ${#words[@]} - 1)); then
		_tacho_offer "${words[-1]}" "${_tacho_commands-} help version --no-pager"
	elif [[ ${words[index]} == help ]]; then
		_tacho_offer "${words[-1]}" "${_tacho_commands-}"
	else
		_tacho_arguments "$index"
	fi
}

complete -F _tacho tacho
