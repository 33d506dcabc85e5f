FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
ENV PATH=$PATH:/app/tools STOCK_FLOOR=12
