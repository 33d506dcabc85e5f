#!/bin/bash
set -eu
read -r began host < <(awk '
  $3 == "ok" { run[$2] = 0; next }
  ++run[$2] == 1 { since[$2] = $1 }
  run[$2] == 3 { print since[$2], $2; exit }' health.log)
mkdir -p /srv/review
echo "$began" >/srv/review/began
awk -v t="$began" -v h="$host" '$2 == h && $1 < t { id = $3 } END { print id }' deploys.log >/srv/review/cause
