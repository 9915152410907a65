# Bash completion for relmr. Commands and options come from its help, so they are always those of the installed version.
# shellcheck shell=bash

_relmr() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
        words=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $current == -* ]]; then
        ((COMP_CWORD > 1)) || command=--help
        words=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    else
        case $previous in
        --kind) words='inner left right full semi anti' ;;
        --within) words='1arcsec 1arcmin 1deg 1km 1s 1min 1h' ;;
        --decimal) words='point comma' ;;
        --date-format) words='%d/%m/%Y %m/%d/%Y' ;;
        --ragged) words='error pad skip' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _relmr relmr
