FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
RUN cd third_party && tar -czf heading-list-1.3.tar.gz heading-list-1.3 && rm -r heading-list-1.3
