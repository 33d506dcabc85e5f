FROM node:22-bookworm-slim
WORKDIR /app
COPY app/ /app/
RUN mkdir uploads && cd uploads && touch banner.png draft.pdf logo.png old-logo.png team.jpg "price list.pdf"
