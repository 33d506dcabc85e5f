[ -f /app/kit/activate ] || fail "/app/kit/activate is missing"
cd "$(mktemp -d)"
cp -r /app/kit copy
echo 'kit 9.9' >copy/share/version
gives "kit-info, in a copy" "$(bash -c '. copy/activate; cd /; kit-info' 2>&1)" 'kit 9.9'
gives "the folder after sourcing" "$(bash -c '. copy/activate >/dev/null; pwd')" "$PWD"
bash -c '. copy/activate; once=$PATH; . copy/activate; [ "$PATH" = "$once" ]' || fail "PATH grows each time"
