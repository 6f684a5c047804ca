FROM python:3.11-slim AS build

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY control_plane control_plane
COPY trace_store trace_store
COPY clients/python/esclusa clients/python/esclusa
# control_plane reaches these through symbolic links.
COPY policies policies
COPY schemas schemas
COPY examples/refunds examples/refunds
COPY examples/starter examples/starter
COPY examples/coding_agent examples/coding_agent

RUN python -m venv /opt/esclusa \
    && /opt/esclusa/bin/pip install --no-cache-dir -c constraints.txt .
# The OPA that a first start would install. It is one static file.
RUN cp "$(/opt/esclusa/bin/python -c 'from control_plane.adapters.opa.binary import find_opa; print(find_opa(None))')" \
    /opt/esclusa/bin/opa


FROM python:3.11-slim

RUN useradd --uid 10001 --create-home --home-dir /var/lib/esclusa esclusa
COPY --from=build /opt/esclusa /opt/esclusa
ENV PATH=/opt/esclusa/bin:$PATH \
    ESCLUSA_OPA_BINARY=/opt/esclusa/bin/opa \
    ESCLUSA_HOST=0.0.0.0

# A number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /var/lib/esclusa
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
ENTRYPOINT ["esclusa"]
CMD ["serve"]
