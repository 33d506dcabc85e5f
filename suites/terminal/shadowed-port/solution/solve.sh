#!/bin/bash
set -eu
sed -i '/^port=/d' settings/production.d/50-hotfix
sed -i 's/^port=.*/port=8443/' settings/production
./render production
