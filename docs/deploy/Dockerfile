# Build from the repository's root: docker build -f docs/deploy/Dockerfile -t selvage .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked \
    -p selvage -p selvage-ingest-api -p selvage-sync-worker -p selvage-stitch-worker

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 selvage \
    && install -d -o selvage -m 700 /keys
COPY --from=build /src/target/release/selvage /src/target/release/ingest-api \
    /src/target/release/sync-worker /src/target/release/stitch-worker /usr/local/bin/
USER selvage
ENV SELVAGE_LISTEN=0.0.0.0:8080
EXPOSE 8080
CMD ["ingest-api"]
