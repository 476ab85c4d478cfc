"""The monitor as Prometheus reads it. A value that is bad or missing has no sample."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from frothscope.live import Health, Monitor
from frothscope.web._plant._sessions import Running

routes = APIRouter()

_STATUSES = ("good", "uncertain", "bad")
#: By the field of `Counters`: the metric's name, and its help.
_COUNTERS = {
    "clips": ("clips", "Clips cut from the stream."),
    "readings": ("readings", "Readings made."),
    "dropped": ("dropped_clips", "Clips given up because the computer was busy."),
    "failed": ("failed_clips", "Clips that could not be decoded or measured."),
    "reconnections": ("reconnections", "Times that the source was lost or could not be opened."),
    "measuring_s": ("measuring_seconds", "Time spent decoding and measuring."),
}


@routes.get("/metrics", response_class=Response)
def metrics(monitor: Running) -> Response:
    """Values, statuses and counters in Prometheus's text format."""
    return Response(generate_latest(_Metrics(monitor)), media_type="text/plain; version=0.0.4")


@dataclass
class _Metrics(Collector):
    monitor: Monitor

    def collect(self) -> Iterator[Metric]:
        health = self.monitor.health()
        yield from _of_monitor(health)
        yield from _of_cameras(health)
        yield from _of_froth(self.monitor)


def _gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"frothscope_{name}", text, labels=labels)


def _of_monitor(health: Health) -> Iterator[Metric]:
    for name, text, value in (
        ("healthy", "1 while the monitor itself works.", health.ok),
        ("uptime_seconds", "Time since the monitor started.", health.uptime_s),
        ("active_alarms", "Alarms that have not cleared.", health.active_alarms),
        ("store_bytes", "Size of the history.", health.store_bytes),
        ("unsaved_readings", "Readings that wait for the store.", health.unsaved_readings),
    ):
        yield GaugeMetricFamily(f"frothscope_{name}", text, value)
    yield CounterMetricFamily(
        "frothscope_lost_readings", "Readings that the store never took.", health.lost_readings
    )
    outputs = _gauge("output_up", "1 while an output is listening or connected.", "output")
    for output, is_up in health.outputs.items():
        outputs.add_metric([output], is_up)
    yield outputs


def _of_cameras(health: Health) -> Iterator[Metric]:
    for field, (name, text) in _COUNTERS.items():
        counter = CounterMetricFamily(f"frothscope_{name}", text, labels=["camera"])
        for camera, counters in health.cameras.items():
            counter.add_metric([camera], getattr(counters, field))
        yield counter
    ages = _gauge("reading_age_seconds", "Time since the last reading.", "camera")
    for camera, counters in health.cameras.items():
        if counters.age_s is not None:
            ages.add_metric([camera], counters.age_s)
    yield ages


def _of_froth(monitor: Monitor) -> Iterator[Metric]:
    statuses = _gauge("status", "1 for a camera's present status.", "camera", "status")
    values = _gauge("value", "A measured quantity, in its name's unit.", "camera", "quantity")
    estimates = _gauge("estimate", "An estimate, a bound or a probability.", "camera", "series")
    trust = _gauge("estimate_status", "1 for an estimate's status.", "camera", "target", "status")
    for camera in monitor.cameras():
        latest = monitor.latest(camera)
        numbers = [(values, latest.values)]
        for status in _STATUSES:
            statuses.add_metric([camera, status], latest.status == status)
        for target, estimate in latest.estimates.items():
            numbers.append((estimates, estimate.series(target)))
            for status in _STATUSES:
                trust.add_metric([camera, target, status], estimate.status == status)
        for gauge, named in numbers:
            for name, number in named.items():
                if number is not None:
                    gauge.add_metric([camera, name], number)
    yield from (statuses, values, estimates, trust)
