#!/bin/bash
set -eu
rm -r store/by-team
./migrate
