FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
RUN sed -i 's/$/\r/' lists/fair.txt && truncate -s -1 lists/shop.txt
