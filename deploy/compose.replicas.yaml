# Two replicas on PostgreSQL. Use it instead of compose.yaml, with `database = "${DATABASE_URL}"` under [bot].
name: nodbot

x-replica: &replica
  extends: { file: compose.yaml, service: bot }
  environment:
    DATABASE_URL: postgresql://nodbot:${POSTGRES_PASSWORD:?put it in deploy/.env}@postgres/nodbot
  depends_on:
    postgres: { condition: service_healthy }

services:
  bot: *replica

  bot-2:
    <<: *replica
    ports: !override
      - 127.0.0.1:8081:8080
      - 127.0.0.1:8091:8090
      - 127.0.0.1:8093:8091
      - 127.0.0.1:9465:9464

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: nodbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nodbot]
      interval: 5s

volumes:
  postgres:
