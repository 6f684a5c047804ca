"""OTLP receivers on loopback: one that listens, and some that let a gateway down."""

import socket
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE_ID, PARENT_ID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACED = {"traceparent": f"00-{TRACE_ID}-{PARENT_ID}-01"}


class Collector(ThreadingHTTPServer):
    def __init__(self, status=200):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.received = status, []

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def everything(self):
        return b"".join(body for _, body in self.received).decode(errors="replace")

    @property
    def resource(self):
        return attributes(self._traces()[0].resource)

    @property
    def spans(self):
        scopes = (scope for traces in self._traces() for scope in traces.scope_spans)
        return [span for scope in scopes for span in scope.spans]

    @property
    def metrics(self):
        [last] = self._decoded("/v1/metrics", ExportMetricsServiceRequest)[-1].resource_metrics
        return {metric.name: metric for scope in last.scope_metrics for metric in scope.metrics}

    def _traces(self):
        requests = self._decoded("/v1/traces", ExportTraceServiceRequest)
        return [traces for request in requests for traces in request.resource_spans]

    def _decoded(self, path, message):
        return [message.FromString(body) for to, body in self.received if to == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, body))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def silent():
    """The kernel accepts each connection, and nothing ever answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def dead():
    """The port is held, so that nothing else can take it, but it does not listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def refusing():
    with Collector(status=503) as collector:
        yield collector.url


def attributes(item):
    return {pair.key: _plain(pair.value) for pair in item.attributes}


def _plain(value):
    if value.HasField("array_value"):
        return [_plain(item) for item in value.array_value.values]
    return getattr(value, value.WhichOneof("value"))
