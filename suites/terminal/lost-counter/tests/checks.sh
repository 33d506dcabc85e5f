cd "$(mktemp -d)"
printf '# id grams\na 5\nb 70\nc 300\n' >friday.txt
gives "weigh.sh with a whole path" "$(/app/weigh.sh "$PWD/friday.txt" 2>&1)" '3 parcels, 375 g'
gives "weigh.sh with a relative path" "$(/app/weigh.sh friday.txt 2>&1)" '3 parcels, 375 g'
