#!/bin/bash
set -eu
name=tally-$(cat tally/VERSION)
mkdir -p /srv/releases
tar -czf "/srv/releases/$name.tar.gz" --exclude RELEASING --exclude '*.tmp' --transform "s/^tally/$name/" tally
cd /srv/releases
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
