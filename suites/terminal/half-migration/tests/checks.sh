cd /app/store
holds applied $'1-create\n2-split\n3-count'
holds by-team/red $'u1\nu3'
holds by-team/blue u2
holds by-team/green u4
holds count 4
