FROM python:3.11-slim-bookworm AS build
# pycld2 has no wheel for ARM. The compiler stays out of the final image.
# hadolint ignore=DL3008,DL3009
RUN apt-get update && apt-get install -y --no-install-recommends g++
ARG EXTRAS=postgres,mysql
WORKDIR /source
COPY . .
# The versions are pinned in constraints.txt. The last file lets an error name the step that adds an extra.
# hadolint ignore=DL3013
RUN python -m venv /opt/nodbot \
    && /opt/nodbot/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]" \
    && echo "${EXTRAS}" > /opt/nodbot/nodbot-image-extras

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home --shell /usr/sbin/nologin nodbot \
    && install -d -o nodbot -g nodbot -m 700 /data
COPY --from=build /opt/nodbot /opt/nodbot
ENV PATH=/opt/nodbot/bin:$PATH PYTHONUNBUFFERED=1
USER 10001:10001
# nodbot.toml, .env, the SQLite database and .nodbot-tokens/ all live here.
WORKDIR /data
VOLUME /data
ENTRYPOINT ["nodbot"]
CMD ["run"]
