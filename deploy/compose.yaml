# The gateway on PostgreSQL. See docs/containers.md.
name: gavel

services:
  gateway:
    build: ..
    command: [serve, --config, /etc/gavel/gavel.toml]
    environment:
      # No TLS: only these two containers are on the `store` network.
      GAVEL_STORE: postgres://gavel@database:5432/gavel?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
      AGENT_TOKEN: ${AGENT_TOKEN:?make one with openssl rand -hex 32}
    volumes:
      # The folder and not its files, so that gavel sees a file that an editor has replaced.
      - ./config:/etc/gavel:ro
    ports:
      # The gateway has no TLS of its own.
      - "127.0.0.1:8931:8931"
    networks: [default, store]
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      # /ready tries a write to the store, and gives that 3 s.
      test: [CMD, curl, --fail, --silent, --show-error, --noproxy, "*", "http://127.0.0.1:8931/ready"]
      interval: 10s
      timeout: 5s
      retries: 3
      start_period: 30s
    init: true
    # Calls in flight get 10 s, and gavel then writes its records.
    stop_grace_period: 20s
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  database:
    image: postgres:17-trixie
    environment:
      POSTGRES_USER: gavel
      POSTGRES_DB: gavel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes:
      - data:/var/lib/postgresql/data
    networks: [store]
    healthcheck:
      # Over TCP, since a temporary server answers on the Unix socket while the image sets up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gavel, --dbname, gavel]
      interval: 5s
      timeout: 5s
      retries: 3
      start_period: 60s
    restart: unless-stopped

networks:
  store:
    internal: true

volumes:
  data:
