grep -qF 'contents=$(heading-list guide.md)' /app/build-docs || fail "build-docs was changed"
printf '# Start\ntext\n# Stop\n# Store\n' >/app/guide.md
/app/build-docs >/dev/null 2>&1 || fail "build-docs exits with $?"
holds /app/contents.txt $'1. Start\n2. Stop\n3. Store'
