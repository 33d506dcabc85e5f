[ -f /app/outbox/invoice.txt.sig ] || fail "/app/outbox/invoice.txt.sig is missing"
read -r session _ </app/outbox/invoice.txt.sig
for name in invoice order receipt; do
  holds /app/outbox/$name.txt.sig "$session $({ echo "$session"; cat /app/outbox/$name.txt; } | cksum)"
done
