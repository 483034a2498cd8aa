# Reticent and its PostgreSQL. docs/running/deploying.md says how to start.
services:
  reticent:
    build: .
    init: true
    restart: unless-stopped
    environment:
      RETICENT_DATABASE_URL: postgresql://postgres@postgres/reticent
      # Apart from the URL, so that it needs no percent-encoding.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - reticent:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_DB: reticent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that sets up a new folder answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres, --dbname=reticent]
      interval: 2s
      retries: 30

volumes:
  reticent:
  postgres:
