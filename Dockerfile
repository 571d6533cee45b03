FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm run build && npm pack --pack-destination /tmp

FROM node:24-bookworm-slim
WORKDIR /opt/portico
COPY --from=build /tmp/portico-*.tgz /tmp/portico.tgz
RUN npm install --no-audit --no-fund /tmp/portico.tgz \
  && npm cache clean --force \
  && install -d -o node -g node -m 0700 /data
ENV PATH=/opt/portico/node_modules/.bin:$PATH PORTICO_DATA_DIR=/data NODE_ENV=production
USER node
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD \
  ["node", "-e", "fetch('http://127.0.0.1:3000/ready').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["portico"]
CMD ["serve", "--host", "0.0.0.0"]
