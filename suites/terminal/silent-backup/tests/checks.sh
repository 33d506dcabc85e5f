cd "$(mktemp -d)"
mkdir -p 'from/a b/c'
echo 1 >from/.hidden
echo 2 >'from/a b/c/d e'
/app/backup from to >/dev/null 2>&1 || fail "a good backup exits with $?"
diff -r from to || fail "the backup differs from its source"
said=$(/app/backup absent other 2>&1) && fail "a backup of an absent folder exits with 0"
[[ $said != *"Backup OK"* ]] || fail "a backup of an absent folder claims success"
