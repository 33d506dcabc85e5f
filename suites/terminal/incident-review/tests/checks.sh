holds /srv/review/began 06:15
holds /srv/review/cause d-812
