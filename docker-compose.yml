# Two gateways on one PostgreSQL, and a trace viewer. See docs/operations.md.
name: esclusa

x-gateway: &gateway
  build: .
  command: [serve, --policies, /policies]
  environment:
    ESCLUSA_DATABASE: postgresql://esclusa@postgres:5432/esclusa
    # Not in the URL, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    ESCLUSA_ADMIN_KEY: ${ESCLUSA_ADMIN_KEY:?make one with openssl rand -hex 32}
    ESCLUSA_SEAL_KEY: ${ESCLUSA_SEAL_KEY:-}
    # Jaeger takes no metrics.
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces
  volumes:
    - ${ESCLUSA_POLICIES:-./examples/starter}:/policies:ro
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
    interval: 10s
    timeout: 10s
    start_period: 30s
  restart: unless-stopped
  # A gateway gives open requests 10 seconds, and then still seals the log.
  stop_grace_period: 30s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:8080:8080"]

  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:8081:8080"]

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: esclusa
      POSTGRES_DB: esclusa
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the server that sets a new volume up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, esclusa]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  jaeger:
    image: jaegertracing/jaeger:2.5.0
    ports: ["127.0.0.1:16686:16686"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:16686/"]
      interval: 10s
    restart: unless-stopped

volumes:
  store:
