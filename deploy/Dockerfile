# The gateway, with no engine and no torch. From the repository's root:
#   docker build -f deploy/Dockerfile -t voicehub .

# The full image has the C compiler that the CPU voices' kernel needs.
FROM python:3.11-bookworm AS build
ARG EXTRAS=server,piper,qwen3tts,wyoming,elevenlabs
WORKDIR /src
COPY . .
RUN python -m venv /opt/voicehub \
    && /opt/voicehub/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --home-dir /var/lib/voicehub voicehub
COPY --from=build /opt/voicehub /opt/voicehub
ENV PATH=/opt/voicehub/bin:$PATH
USER 10001
# Downloaded voices and uploaded ones are kept here: mount a volume.
WORKDIR /var/lib/voicehub
EXPOSE 8000
# http.client, since urllib would send this through HTTP_PROXY.
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["voicehub", "serve", "--host", "0.0.0.0", "--port", "8000"]
