#!/bin/bash
set -eu
mkdir -p handover
./export.sh cp -t handover
