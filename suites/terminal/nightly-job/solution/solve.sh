#!/bin/bash
set -eu
sed -i '1a cd /app || exit\nPATH=/app/tools:$PATH\nSTOCK_FLOOR=${STOCK_FLOOR:-12}' nightly.sh
