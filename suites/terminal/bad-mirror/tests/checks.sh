holds /app/tides.txt $'high 04:12\nlow 10:30\nhigh 16:38'
