printf 'pins 11\nrivets 12\nclips 2\n' >/app/stock.txt
rm -f /app/reorder.txt
(cd / && env -i PATH=/usr/bin:/bin /app/nightly.sh >/dev/null 2>&1)
holds /app/reorder.txt $'pins\nclips'
