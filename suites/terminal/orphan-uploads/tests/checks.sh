holds /var/tmp/orphans.txt $'draft.pdf\nlogo.png'
gives "the number of uploads" "$(ls /app/uploads | wc -l)" 6
