#!/bin/bash
set -eu
cat >median <<'END'
#!/bin/bash
sort -n | awk 'NF { v[++n] = $1 } END { print (v[int((n + 1) / 2)] + v[int(n / 2) + 1]) / 2 }'
END
