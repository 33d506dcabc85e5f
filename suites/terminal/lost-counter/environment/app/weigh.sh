#!/bin/bash
cd "$(dirname "$0")"
. ./units.conf
parcels=0
weight=0
grep -v '^#' "$1" | while read -r _ grams; do
  parcels=$((parcels + 1))
  weight=$((weight + grams))
done
echo "$parcels parcels, $weight $UNIT"
