#!/bin/bash
set -eu
tail -n +2 readings.csv | split -l 50 - /tmp/part-
for part in /tmp/part-*; do
  sed -i '1i meter,value' "$part"
  ./submit "$part"
done
