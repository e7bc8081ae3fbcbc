# shellcheck shell=bash
# Completes perfd's commands and options from its own help, and the names of sessions.

_perfd() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=

	if ((COMP_CWORD == 1)); then
		choices=$("$1" --help | sed -n '/^Example/q; s/^  \([a-z]\+\) .*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
	elif [[ $previous == -i || $previous == --input || ${COMP_WORDS[1]} =~ ^(stop|status|rm)$ ]]; then
		choices=$("$1" list 2>/dev/null | sed -n '2,$s/^ *\([[:alnum:]._+-]\+\) .*/\1/p')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _perfd perfd
