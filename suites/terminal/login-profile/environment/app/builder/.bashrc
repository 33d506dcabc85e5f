[[ $- == *i* ]] || return 0
alias ll="ls -l"
