# One bot on SQLite. ./data holds nodbot.toml and .env; docs/deploy.md has the steps.
name: nodbot

services:
  bot:
    build: ..
    restart: unless-stopped
    init: true # reaps the processes that tools leave behind
    stop_grace_period: 90s # a running write gets to finish; keep this above every tool's timeout_seconds
    volumes:
      - ./data:/data
    ports: # on this machine only; a proxy makes the webhook public
      - 127.0.0.1:8080:8080 # [webhook]
      - 127.0.0.1:8090:8090 # [console]
      - 127.0.0.1:8092:8091 # [event_server]; the second replica's console has 8091
      - 127.0.0.1:9464:9464 # [monitoring]
    healthcheck: # needs [monitoring]
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/healthz'); r = c.getresponse(); print(r.read().decode()); exit(r.status != 200)"]
      interval: 15s
      timeout: 5s
      start_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local # rotates
