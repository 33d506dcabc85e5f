#!/bin/bash
set -eu
mkdir -p rejected
grep -LE '^[^ ]+ [0-9]+$' queue/* | xargs mv -t rejected
./worker
