#!/bin/bash
set -eu
rm locks/index
./reindex
