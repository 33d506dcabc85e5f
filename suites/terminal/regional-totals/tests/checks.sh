holds /app/totals/east.txt 100
holds /app/totals/north.txt 135
holds /app/totals/island.txt 0
holds /app/totals/west.txt 0
holds /app/totals/READY 4
