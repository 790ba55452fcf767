# PostgreSQL, two replicas, and nginx in front of them. docs/operating.md shows how to start it.
name: berth

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  # Any of Berth's settings may go in deploy/.env, apart from the ones below that have no variable.
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://berth@postgres/berth
    # Kept out of the URL, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    BERTH_HOST: 0.0.0.0
    PORT: 3000
    BERTH_SECRET: ${BERTH_SECRET:?Set it in deploy/.env}
    BERTH_PUBLIC_URL: ${BERTH_PUBLIC_URL:-http://localhost:3000}
    BERTH_METRICS_TOKEN: ${BERTH_METRICS_TOKEN:-}
  networks:
    default:
      # The name by which the gateway finds them all.
      aliases: [replicas]
  # For a model server on the host, such as Ollama. Only Docker Desktop has this name by itself.
  extra_hosts:
    - host.docker.internal:host-gateway
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  # Longer than BERTH_DRAIN_SECONDS, so that running turns can finish.
  stop_grace_period: 45s

services:
  berth-1: *replica
  berth-2: *replica

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: berth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=berth"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  gateway:
    image: nginx:1.28
    ports:
      - 127.0.0.1:3000:80
    volumes:
      - ./balancer.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      berth-1:
        condition: service_healthy
      berth-2:
        condition: service_healthy
    restart: unless-stopped

volumes:
  postgres:
