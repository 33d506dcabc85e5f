#!/bin/bash
set -eu
cat >latest <<'END'
#!/bin/bash
sed -nE 's/^v?([0-9]+\.[0-9]+\.[0-9]+)$/\1 &/p' "$1" | sort -V | tail -n 1 | cut -d' ' -f2 | grep .
END
chmod +x latest
