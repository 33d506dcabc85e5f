#!/bin/bash
set -eu
grep -rlw db_host service | xargs sed -i 's/\bdb_host\b/primary_host/g'
