#!/bin/bash
set -eu
mkdir -p totals
while read -r region; do
  awk -F, -v r="$region" '$1 == r && $3 == "paid" { sum += $2 } END { print sum + 0 }' orders.csv >"totals/$region.txt"
done <regions.txt
wc -l <regions.txt >totals/READY
