#!/bin/bash
set -eu
mkdir -p out
zcat -f logs/* | awk '$2 == "ERROR" { n[$3]++ } END { for (s in n) print s, n[s] }' | sort -k2,2nr >out/errors.txt
