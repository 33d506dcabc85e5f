[ -f /app/lib/padding.sh ] || fail "/app/lib/padding.sh is missing"
gives "the library's version" "$(bash -c '. /app/lib/padding.sh; echo "$PADDING_VERSION"')" 2.10
gives "label 42" "$(/app/label 42 2>&1)" ....42
