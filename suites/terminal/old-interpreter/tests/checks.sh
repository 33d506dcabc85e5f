printf 'dock on\nlab off\nshop on\nvan on\n' >/app/staff.txt
gives roster "$(/app/bin/roster 2>/dev/null)" $'1 dock\n2 shop\n3 van'
