#!/bin/bash
set -eu
mkdir -p lib
cp /opt/shelf/padding-2.10/padding.sh lib
