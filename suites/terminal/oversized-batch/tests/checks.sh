[ -f /srv/archive.csv ] || fail "/srv/archive.csv is missing"
wanted=$(seq 130 | awk '{ print "m" $1 "," $1 * 7 }' | sort)
[ "$(sort /srv/archive.csv)" = "$wanted" ] || fail "the archive has $(wc -l </srv/archive.csv) rows, and not each row once"
gives "the number of rows that submit took" "$(awk '$1 == 202 { n += $2 } END { print n }' /var/log/archive.log)" 130
