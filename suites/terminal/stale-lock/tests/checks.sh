holds /app/index.txt $'fox\nkite\nred'
[ ! -e /app/locks/index ] || fail "the dead job still holds its lock"
holds /app/locks/billing 'held by job 4502'
