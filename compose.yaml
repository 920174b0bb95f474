# The team server and its database. Set POSTGRES_PASSWORD and MEMORY_PASSWORD, and keep them: only the first start
# stores them. The second goes into a URL, so make it with `openssl rand -hex 24`. Then:
#
#   docker compose up --detach --wait
#   docker compose exec server claude-mem team init NAME
name: claude-mem

services:
  server:
    build: .
    environment:
      CLAUDE_MEM_DATABASE_URL: postgres://memory:${MEMORY_PASSWORD:?set it to letters and digits}@database/memory
    # It speaks plain HTTP, so teammates reach it through a reverse proxy with TLS.
    ports: ["127.0.0.1:7743:7743"]
    depends_on:
      database: { condition: service_healthy }
    read_only: true
    cap_drop: [ALL]
    # Longer than the server gives its running requests.
    stop_grace_period: 25s
    restart: unless-stopped

  database:
    image: pgvector/pgvector:pg18-trixie
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it for the superuser}
      MEMORY_PASSWORD: ${MEMORY_PASSWORD:?set it to letters and digits}
    configs:
      - { source: first-start, target: /docker-entrypoint-initdb.d/memory.sql }
    volumes: ["data:/var/lib/postgresql"]
    # Parallel index builds need more than Docker's 64 MB.
    shm_size: 256mb
    healthcheck:
      # Over TCP, which stays closed until the first start's script has run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

configs:
  # Only a superuser can create the extension, but row-level security does not bind one, so the owner is another role.
  first-start:
    content: |
      \getenv password MEMORY_PASSWORD
      CREATE ROLE memory LOGIN PASSWORD :'password';
      CREATE DATABASE memory OWNER memory;
      \connect memory
      CREATE EXTENSION vector;

volumes:
  data:
