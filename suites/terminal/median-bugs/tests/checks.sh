of() { printf '%s\n' "$@" | /app/median 2>&1; }
gives "the median of 100 8 20" "$(of 100 8 20)" 20
gives "the median of -4 30 2 5" "$(of -4 30 2 5)" 3.5
gives "the median of lines with blanks between" "$(of 6 '' '' 1 '' 4)" 4
