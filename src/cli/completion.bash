# Bash completion for relmr. Commands and options come from its help, so they are always those of the installed version.
# shellcheck shell=bash

_relmr() {
    local program=$1 current=$2 previous=$3 place=1 words=
    # -n may stand before the command. Bash splits --ranks=8 into three words.
    case ${COMP_WORDS[1]} in
    -n | --ranks) [[ ${COMP_WORDS[2]:-} == = ]] && place=4 || place=3 ;;
    -n?*) place=2 ;;
    esac
    local command=${COMP_WORDS[place]:-}
    if ((COMP_CWORD == place)) && [[ $current != -* ]]; then
        words=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $current == -* ]]; then
        ((COMP_CWORD > place)) || command=--help
        words=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    else
        case $previous in
        -n | --ranks) words=auto ;;
        --kind) words='inner left right full semi anti' ;;
        --within) words='1arcsec 1arcmin 1deg 1km 1s 1min 1h' ;;
        --compress) words='gzip zstd' ;;
        --decimal) words='point comma' ;;
        --date-format) words='%d/%m/%Y %m/%d/%Y' ;;
        --ragged) words='error pad skip' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _relmr relmr
