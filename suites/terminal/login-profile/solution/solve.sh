#!/bin/bash
set -eu
echo 'export ARTIFACT_STORE=/srv/artifacts' >>/home/builder/.bash_profile
