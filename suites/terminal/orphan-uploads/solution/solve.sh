#!/bin/bash
set -eu
for path in uploads/*; do
  grep -rqF -e "/$path\"" -e "/${path// /%20}\"" pages || basename "$path"
done >/var/tmp/orphans.txt
