#!/bin/bash
set -eu
eval "$(./signer open)"
for file in outbox/*.txt; do ./signer sign "$file"; done
