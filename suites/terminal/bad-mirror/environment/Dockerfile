FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
RUN mv mirrors /srv/mirrors && cksum </srv/mirrors/university/tides.txt >published.sum
