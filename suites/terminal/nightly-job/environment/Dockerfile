FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
ENV PATH=/app/tools:$PATH STOCK_FLOOR=12
