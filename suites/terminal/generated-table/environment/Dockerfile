FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
RUN gzip datasets/archive/codes-2024.txt && mv datasets /srv/datasets && chmod -x scripts/make-codes
