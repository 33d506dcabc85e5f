printf '%s\n' 'PORT=9' 'GREETING=Save $10 & more' 'FILTER=a=b' >/app/greeter.env
printf '%s\n' '#!/bin/bash' 'echo "$PORT|$GREETING|$FILTER"' >/app/greeter
gives "start.sh with other settings" "$(/app/start.sh 2>&1)" '9|Save $10 & more|a=b'
