# PostgreSQL and two replicas behind one address. See docs/operations.md for the three settings.
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: portico
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    configs:
      - source: create-local
        target: /docker-entrypoint-initdb.d/local.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "portico"]
      interval: 2s
      retries: 30

  portico:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 90s
    deploy:
      replicas: 2
    environment:
      DATABASE_URL: postgres://portico:${POSTGRES_PASSWORD}@postgres/portico
      PORTICO_LOCAL_DATABASE_URL: postgres://scripts:${LOCAL_PASSWORD}@postgres/scripts
      PORTICO_SECRET_KEY: ${PORTICO_SECRET_KEY:?set PORTICO_SECRET_KEY}
      PORTICO_PUBLIC_URL: ${PORTICO_PUBLIC_URL:-http://127.0.0.1:3000}
      # Passed on when they are set. See docs/access.md.
      PORTICO_ADMIN_EMAIL:
      PORTICO_ADMIN_PASSWORD:
      PORTICO_ADMIN_API_KEY:
      PORTICO_OIDC_ISSUER:
      PORTICO_OIDC_CLIENT_ID:
      PORTICO_OIDC_CLIENT_SECRET:
      PORTICO_OIDC_EMAIL_CLAIM:
      PORTICO_OIDC_ROLES_CLAIM:
      PORTICO_OIDC_SCOPES:
    depends_on:
      postgres:
        condition: service_healthy

  proxy:
    image: caddy:2
    restart: unless-stopped
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      - portico

configs:
  create-local:
    content: |
      CREATE ROLE scripts LOGIN PASSWORD '${LOCAL_PASSWORD:?set LOCAL_PASSWORD}';
      CREATE DATABASE scripts OWNER scripts;
      REVOKE CONNECT ON DATABASE portico FROM PUBLIC;
  caddyfile:
    content: |
      :3000 {
        reverse_proxy {
          dynamic a portico 3000 {
            refresh 2s
          }
          lb_policy round_robin
          lb_try_duration 5s
        }
      }

volumes:
  postgres:
