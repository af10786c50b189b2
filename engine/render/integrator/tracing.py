"""Sends the split scheduler's rays to the tracer that is chosen, which may change from one batch to the next."""

from collections.abc import Mapping

from ...device.base import Device
from ...device.errors import OptixError, OutOfMemoryError
from ..monitor import Monitor
from ..upload.tracer_choice import TracerChoice
from .tracers import OptixTracer, Pool, Race, SoftwareTracer, Stage, Tracer


class Tracing:
    """The Tracer of one set of pools."""

    def __init__(
        self, device: Device, choice: TracerChoice, pools: int, paths: int, shadows: int, monitor: Monitor
    ) -> None:
        self._device, self._choice, self._monitor = device, choice, monitor
        self._shape, self._arena = (pools, paths, shadows), device.inner_arena()
        self._optix: OptixTracer | None = None
        self._software = SoftwareTracer({})
        self._tracer: Tracer = self._software

    def bind(self, stages: Mapping[str, Stage]) -> None:
        self._software = SoftwareTracer(stages)
        if self._choice.optix and not self._optix:
            try:
                with self._arena:
                    self._optix = OptixTracer(self._device, self._choice.optix, *self._shape)
            except OutOfMemoryError as error:
                self._choice.failed(error, self._monitor)
        self._choose()

    def finish_batch(self, seconds: float) -> None:
        self._choice.sampled(seconds)
        if isinstance(self._tracer, Race) and (result := self._tracer.result()):
            self._choice.raced(result)
            self._choose()

    def trace(self, pool: Pool, stream: int) -> None:
        self._run("trace", pool, stream)

    def shadow(self, pool: Pool, stream: int) -> None:
        self._run("shadow", pool, stream)

    def _run(self, stage: str, pool: Pool, stream: int) -> None:
        try:
            getattr(self._tracer, stage)(pool, stream)
        except OptixError as error:  # a launch that is refused has changed nothing
            self._choice.failed(error, self._monitor)
            self._choose()
            self._run(stage, pool, stream)

    def _choose(self) -> None:
        if not (self._choice.optix and self._optix):
            self._tracer, self._optix = self._software, None
            self._arena.free()
        elif self._choice.is_racing:
            self._tracer = Race(self._device, self._software.alone(), self._optix)
        else:
            self._tracer = self._optix
