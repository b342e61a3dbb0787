# Bash completion for tine. It reads the command's own --help, so it knows every option.
# shellcheck shell=bash

# Whether the word being completed belongs to the program that `tine run` or `tine watch` starts.
_tine_past_separator() {
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]
}

_tine() {
  local tine=$1 word=$2 previous=$3 help choices=
  if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
    choices=$("$tine" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p')
    [[ $word != -* ]] || choices="--help --version"
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    return
  fi

  help=$("$tine" "${COMP_WORDS[1]}" --help 2>/dev/null)
  # Bash splits --flag=value into three words.
  [[ $word != = ]] || word=
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  local placeholder='' has_value="(^|"$'\n'")  (-., )?$previous=([^ ]*)"
  [[ $previous == --?* && $help =~ $has_value ]] && placeholder=${BASH_REMATCH[3]}
  # A switch takes its value only after "=".
  [[ $placeholder == "on|off" && " ${COMP_WORDS[*]:COMP_CWORD-1:2} " != *" = "* ]] && placeholder=

  if _tine_past_separator && [[ $previous != -- ]]; then
    return
  elif [[ $placeholder ]]; then
    [[ $placeholder == [a-z]*\|* ]] && choices=${placeholder//|/ }
  elif [[ $word == -* ]]; then
    choices=$(sed -n '/Options:$/,/^$/s/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p' <<<"$help")
  elif [[ $previous == -- || $(sed -n 2p <<<"$help") == *"[--] COMMAND"* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  elif [[ $(sed -n 2p <<<"$help") == *PID* ]]; then
    choices=$(cd /proc && echo [0-9]*)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _tine tine
