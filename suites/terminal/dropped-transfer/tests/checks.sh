[ -f /app/events.txt ] || fail "/app/events.txt is missing"
wanted=$(seq 95 | awk '{ print "event " $1 " level " $1 * $1 % 17 }')
[ "$(cat /app/events.txt)" = "$wanted" ] || fail "events.txt has $(wc -l </app/events.txt) lines, and is not the feed"
