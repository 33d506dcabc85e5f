#!/bin/bash
set -eu
cat >start.sh <<'END'
#!/bin/bash
mapfile -t settings </app/greeter.env
exec env "${settings[@]}" /app/greeter
END
