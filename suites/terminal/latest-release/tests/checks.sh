[ -x /app/latest ] || fail "/app/latest is missing, or cannot be run"
among() { printf '%s\n' "$@" >/tmp/tags; /app/latest /tmp/tags 2>/dev/null; }
gives "v3.9.9 3.10.0 v4.0.0-beta" "$(among v3.9.9 3.10.0 v4.0.0-beta)" 3.10.0
gives "0.2.9 v0.2.10 1.0 5.0.0.1" "$(among 0.2.9 v0.2.10 1.0 5.0.0.1)" v0.2.10
gives "a file with no release" "$(among nightly; echo $?)" 1
