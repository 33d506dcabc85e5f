[ -f /app/generated/codes.sh ] || fail "/app/generated/codes.sh is missing"
gives "dial NO" "$(/app/dial NO 2>&1)" +47
gives "dial KE" "$(/app/dial KE 2>&1)" +254
