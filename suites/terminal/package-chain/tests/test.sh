#!/bin/bash
# The same in every task of this suite. What is checked is in checks.sh.
fail() { echo "$*"; exit 1; }
gives() { [ "$2" = "$3" ] || fail "$1 gives '${2:0:200}', which is wrong"; }
holds() { [ -f "$1" ] || fail "$1 is missing"; gives "$1" "$(cat "$1")" "$2"; }
export -f fail gives holds
timeout 30 bash -u /tests/checks.sh </dev/null
reward=$((! $?))
# The checks may have run the agent's code.
rm -rf /logs/verifier/reward.*
echo "$reward" >/logs/verifier/reward.txt
