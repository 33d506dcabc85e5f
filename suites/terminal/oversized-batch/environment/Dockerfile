FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
RUN { echo meter,value; seq 130 | awk '{ print "m" $1 "," $1 * 7 }'; } >readings.csv
