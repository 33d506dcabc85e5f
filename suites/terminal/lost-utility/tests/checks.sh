colsum=/opt/office/bin/colsum
[ -x $colsum ] || fail "$colsum is missing, or cannot be run"
gives expenses "$(/app/expenses <(printf 'amount,item\n5,a\n,b\n-2,c\n'))" 'Total: 3'
gives "colsum -d" "$(printf 'a;b\n1;20\n2;30\n' | $colsum -d ';' b)" 50
gives "colsum of an unknown column" "$(printf 'a\n1\n' | $colsum z 2>/dev/null; echo $?)" 4
