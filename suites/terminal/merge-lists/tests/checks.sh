holds /app/everyone.txt "$(printf '%s@example.org\n' bookshop desk lab press yard)"
