#!/bin/bash
set -eu
cat >kit/activate <<'END'
KIT_HOME=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export KIT_HOME
[[ :$PATH: == *":$KIT_HOME/bin:"* ]] || PATH=$KIT_HOME/bin:$PATH
END
