gives "a listing of the queue" "$(ls /app/queue)" ''
holds /app/ledger.txt $'acct-a +10\nacct-c +35\nacct-e +8'
holds /app/rejected/02 'acct-b ten'
holds /app/rejected/04 'acct-d'
