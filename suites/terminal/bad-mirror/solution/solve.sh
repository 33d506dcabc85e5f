#!/bin/bash
set -eu
while read -r mirror; do
  if TIDES_MIRROR=$mirror ./get-tides; then break; fi
done <mirrors.txt
