#!/bin/bash
set -eu
mkdir -p generated
zcat /srv/datasets/archive/codes-2024.txt.gz >/tmp/codes.txt
bash scripts/make-codes /tmp/codes.txt
