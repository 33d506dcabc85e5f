#!/bin/bash
set -eu
: >events.txt
until ./pull --after "$(wc -l <events.txt)" >>events.txt; do
  sed -i '$d' events.txt
done
