# From the project's folder: docker build -f deploy/Dockerfile -t berth .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm run build && npm pack --ignore-scripts --pack-destination /tmp

# The image holds what the package ships, with the dependencies that the lock file names.
FROM node:24-slim
WORKDIR /opt/berth
COPY package-lock.json ./
RUN --mount=from=build,source=/tmp,target=/packed \
    tar -xzf /packed/berth-a2a-*.tgz --strip-components=1 \
    && npm ci --omit=dev --ignore-scripts \
    && npm cache clean --force \
    && ln -s /opt/berth/dist/berth.js /usr/local/bin/berth \
    && install -d -o node -g node -m 700 /data

USER node
WORKDIR /data
VOLUME /data
ENV BERTH_HOST=0.0.0.0 BERTH_DATA_DIR=/data PORT=3000
EXPOSE 3000
HEALTHCHECK --interval=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/api/ready`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["berth"]
CMD ["start"]
