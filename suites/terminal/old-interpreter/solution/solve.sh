#!/bin/bash
set -eu
sed -i '1c #!/bin/bash' bin/roster bin/numbered
sed -i '1c #!/usr/bin/awk -f' bin/on-duty
