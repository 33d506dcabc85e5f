#!/bin/bash
set -eu
cat >backup <<'END'
#!/bin/bash
mkdir -p "$2" && cp -a "$1/." "$2" && echo "Backup OK"
END
