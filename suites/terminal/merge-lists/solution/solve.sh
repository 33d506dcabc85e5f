#!/bin/bash
set -eu
tidy() { awk '{ gsub(/[ \r]/, "") } $0 != "" { print tolower($0) }' "$@" | sort -u; }
comm -23 <(tidy lists/*) <(tidy unsubscribed.txt) >everyone.txt
