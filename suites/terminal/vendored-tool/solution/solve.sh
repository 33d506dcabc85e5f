#!/bin/bash
set -eu
tar -xzf third_party/heading-list-1.3.tar.gz -C /tmp
/tmp/heading-list-1.3/install /app/.tools
