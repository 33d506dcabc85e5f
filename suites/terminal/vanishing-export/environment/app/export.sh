#!/bin/bash
# Usage: export.sh [COMMAND...]. The command is run with the export's path added.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
{
  echo id,name
  sort /app/members.db | awk -F'|' '$3 == "active" { print $1 "," $2 }'
} >"$work/members.csv"
[ $# = 0 ] || "$@" "$work/members.csv"
echo "Export complete: members.csv"
