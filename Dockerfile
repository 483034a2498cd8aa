FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1

COPY pyproject.toml requirements-dev.txt README.md LICENSE /source/
COPY src /source/src
# As constraints, the tested versions are used and the dev tools are left out.
RUN pip install --no-cache-dir --constraint /source/requirements-dev.txt "/source[all]" \
    && useradd --create-home --uid 10001 reticent \
    && install -d -o reticent -g reticent -m 700 /data

USER reticent
WORKDIR /data
# The model, and the private server's programs, are downloaded on first use and stay on the volume.
ENV RETICENT_HOME=/data/home XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8470

HEALTHCHECK --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8470, timeout=10); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["reticent"]
CMD ["serve", "--host", "0.0.0.0"]
