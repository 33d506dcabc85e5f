production=$'port 8443\ntimeout 90\nworkers 8'
holds /app/live/proxy.conf "$production"
/app/render production
gives "the next deploy" "$(cat /app/live/proxy.conf)" "$production"
/app/render staging
gives staging "$(cat /app/live/proxy.conf)" $'port 8080\nworkers 1'
