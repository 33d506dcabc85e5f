#!/bin/bash
set -eu
mkdir -p /opt/office/bin
cat >/opt/office/bin/colsum <<'END'
#!/bin/bash
separator=,
if [ "$1" = -d ]; then separator=$2; shift 2; fi
awk -F "$separator" -v name="$1" '
  NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
  column { sum += $column }
  END { if (!column) exit 4; print sum + 0 }'
END
chmod +x /opt/office/bin/colsum
