# DATA=/path/to/workspaces OCRD_PASSWORD=... docker compose -f network/compose.yml up --build
name: histclf

x-ocrd: &ocrd
  image: ocrd/histclf
  user: "${USER_ID:-1000}:${GROUP_ID:-1000}"
  restart: unless-stopped
  volumes:
    - "${DATA:?name the folder of workspaces}:/data"
    - .:/network:ro

x-worker: &worker
  <<: *ocrd
  pull_policy: never
  depends_on:
    server: {condition: service_started}
  environment:
    QUEUE: "amqp://ocrd:${OCRD_PASSWORD:?choose a password of letters and digits}@rabbitmq:5672"
  entrypoint: [sh, -c, 'exec "$$0" worker --queue "$$QUEUE" --database mongodb://mongodb:27017']

services:
  mongodb:
    image: mongo:8
    restart: unless-stopped
    volumes: ["jobs:/data/db"]
    healthcheck: {test: [CMD, mongosh, --quiet, --eval, "db.runCommand('ping')"], interval: 10s, retries: 12}

  rabbitmq:
    image: rabbitmq:3
    restart: unless-stopped
    environment:
      RABBITMQ_DEFAULT_USER: ocrd
      RABBITMQ_DEFAULT_PASS: "${OCRD_PASSWORD}"
    volumes: ["./rabbitmq.conf:/etc/rabbitmq/conf.d/90-histclf.conf:ro"]
    healthcheck: {test: [CMD, gosu, rabbitmq, rabbitmq-diagnostics, -q, check_port_connectivity], interval: 10s, retries: 12}

  server:
    <<: *ocrd
    build: ..
    command: [python, /network/server.py, 0.0.0.0, "8000"]
    # It has no authentication, so only this machine may reach it.
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      mongodb: {condition: service_healthy}
      rabbitmq: {condition: service_healthy}
    environment:
      QUEUE_HOST: rabbitmq
      QUEUE_PORT: 5672
      DATABASE_HOST: mongodb
      DATABASE_PORT: 27017
      SERVER_URL: http://server:8000
      OCRD_PASSWORD: "${OCRD_PASSWORD}"

  binarize: {<<: *worker, command: [ocrd-histclf-binarize]}
  deskew: {<<: *worker, command: [ocrd-histclf-deskew]}
  stamps: {<<: *worker, command: [ocrd-histclf-stamps]}
  segment: {<<: *worker, command: [ocrd-histclf-segment], scale: 2}
  recognize: {<<: *worker, command: [ocrd-histclf-recognize], scale: 2}
  correct: {<<: *worker, command: [ocrd-histclf-correct]}
  classify: {<<: *worker, command: [ocrd-histclf-classify]}
  export: {<<: *worker, command: [ocrd-histclf-export]}

volumes:
  jobs:
