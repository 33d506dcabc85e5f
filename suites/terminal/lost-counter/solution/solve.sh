#!/bin/bash
set -eu
cat >weigh.sh <<'END'
#!/bin/bash
. "$(dirname "$0")/units.conf"
awk -v unit="$UNIT" '!/^#/ { n++; sum += $2 } END { print n + 0 " parcels, " sum + 0 " " unit }' "$1"
END
