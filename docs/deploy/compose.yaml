# The three services on a one-node replica set, for one machine. See README.md beside this file.
name: selvage

x-service: &service
  image: selvage
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    SELVAGE_STORE: mongodb://mongo:27017/selvage?replicaSet=selvage
    SELVAGE_SIGNING_KEY: /keys/signing-key.pem
    SELVAGE_SECRETS_KEY_FILE: /keys/secrets.key
  volumes:
    - keys:/keys:ro
  depends_on:
    mongo: {condition: service_healthy}
    keys: {condition: service_completed_successfully}

services:
  ingest-api:
    <<: *service
    command: [ingest-api]
    ports:
      - 127.0.0.1:8080:8080

  sync-worker:
    <<: *service
    command: [sync-worker]

  stitch-worker:
    <<: *service
    command: [stitch-worker]

  # Builds the image, and makes the two key files the first time.
  keys:
    image: selvage
    build: {context: ../.., dockerfile: docs/deploy/Dockerfile}
    volumes:
      - keys:/keys
    command:
      - sh
      - -ec
      - |
        umask 077
        [ -s /keys/signing-key.pem ] || openssl genpkey -algorithm ed25519 -out /keys/signing-key.pem
        [ -s /keys/secrets.key ] || openssl rand -hex -out /keys/secrets.key 32

  # It has no password, so it publishes no port.
  mongo:
    image: mongo:8.0
    restart: unless-stopped
    command: [--replSet, selvage, --bind_ip_all]
    volumes:
      - data:/data/db
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - |
          try { rs.status() } catch { rs.initiate({_id: "selvage", members: [{_id: 0, host: "mongo:27017"}]}) }
          quit(db.hello().isWritablePrimary ? 0 : 1)
      interval: 5s
      retries: 24

volumes:
  data:
  keys:
