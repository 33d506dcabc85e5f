seen() { env -i HOME=/home/builder PATH=/usr/bin:/bin bash -lc "echo; printenv $1 || echo" 2>/dev/null | tail -n 1; }
gives "ARTIFACT_STORE in a login shell" "$(seen ARTIFACT_STORE)" /srv/artifacts
gives "BUILD_JOBS in a login shell" "$(seen BUILD_JOBS)" 3
