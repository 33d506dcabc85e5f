FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
