"""Servers with a metrics port, and what Prometheus would read there."""

from contextlib import closing
from http.client import HTTPConnection

from harness.server import start_together
from harness.waiting import PATIENCE_S


def with_metrics(lab, *servers):
    """Starts servers that are not running, each with a metrics port. Returns the first."""
    for server in servers:
        server.command += ["--metrics-port", lab.free_port()]
    start_together(servers)
    return servers[0]


def metrics_port(server):
    return server.command[server.command.index("--metrics-port") + 1]


def page_at(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        assert response.status == 200
        return response.read().decode()


def samples_of(page):
    """{'name{label="value"}': number}"""
    pairs = [line.rsplit(" ", 1) for line in page.split("\n") if line and line[0] != "#"]
    samples = {series: float(value) for series, value in pairs}
    assert len(samples) == len(pairs), "a sample comes twice"
    return samples


def page(server):
    return page_at(metrics_port(server))


def scrape(server):
    return samples_of(page(server))
