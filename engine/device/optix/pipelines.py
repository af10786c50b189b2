"""Has the driver compile and link a module of OptiX's programs.

Each kernel is a ray generation program, with an any-hit program of the same name. It has two hit groups: one for
triangles, and one for boxes, whose primitives the module's one intersection program tests.
"""

import ctypes
import re
from contextlib import ExitStack
from typing import Any

from ..toolchain.cache import Binary
from ..toolchain.compiler import OptixLinkage
from ..toolchain.resources import KernelResources
from . import abi
from .context import OptixContext

PAYLOAD_WORDS, ATTRIBUTE_WORDS = 2, 2  # see kernels/optix/calls.cuh
PTX_VERSION = b".version 8.0"  # a driver refuses PTX that is marked as newer than itself, whatever is in it


class Pipelines:
    """A pipeline for each stream, since one cannot run two launches at once. Any thread may make them."""

    def __init__(self, optix: OptixContext, binary: Binary, linkage: OptixLinkage) -> None:
        self._optix, self._log, self._made = optix, "", ExitStack()
        self._options = abi.PipelineOptions(
            motion=linkage.motion,
            graphs=abi.ANY_GRAPH if linkage.motion else abi.ONE_LEVEL_OF_INSTANCES,
            payload_words=PAYLOAD_WORDS,
            attribute_words=ATTRIBUTE_WORDS,
            parameters=b"globals",
            primitives=abi.TRIANGLE_PRIMITIVES | abi.CUSTOM_PRIMITIVES * linkage.boxes,
        )
        with self._made:
            code = re.sub(rb"^\.version \S+", PTX_VERSION, binary.code, flags=re.MULTILINE)
            settings = ctypes.byref(abi.ModuleOptions(debugging=abi.NO_DEBUGGING)), ctypes.byref(self._options)
            self._module = self._create("Module", *settings, code, len(code))
            miss = self._group(abi.Group(abi.MISS))
            groups = {kernel: self._groups(kernel, linkage.boxes) for kernel in linkage.kernels}
            linked = [miss, *(group for each in groups.values() for group in each)]
            self.handles = [self._link(linked, levels=2 + linkage.motion) for _ in range(linkage.streams)]
            # Of each kernel's records: ray generation, miss, and then the hit groups.
            self.headers = {
                name: list(map(self._header, (main, miss, *hits))) for name, (main, *hits) in groups.items()
            }
            self.resources = {kernel: self._figures(kernel, each) for kernel, each in groups.items()}
            self._made = self._made.pop_all()

    def destroy(self) -> None:
        self._made.close()

    def _create(self, kind: str, *arguments: object) -> ctypes.c_void_p:
        optix, made = self._optix, ctypes.c_void_p()
        messages = optix.call(f"{kind}Create", optix.handle, *arguments, None, None, ctypes.byref(made))
        self._log += "".join(f"{text}\n" for _, text in messages)
        self._made.callback(optix.call, f"{kind}Destroy", made)
        return made

    def _group(self, group: Any) -> ctypes.c_void_p:
        return self._create("ProgramGroup", ctypes.byref(group), 1, ctypes.byref(abi.GroupOptions()))

    def _groups(self, kernel: str, boxes: bool) -> list[ctypes.c_void_p]:
        def program(name: str) -> Any:
            return abi.Program(self._module, name.encode())

        any_hit, tests = program(f"__anyhit__{kernel}"), [abi.Program(), *[program("__intersection__box")] * boxes]
        hits = [abi.Group(abi.HIT_GROUP, any_hit=any_hit, intersection=test) for test in tests]
        return list(map(self._group, [abi.Group(abi.RAY_GENERATION, main=program(f"__raygen__{kernel}")), *hits]))

    def _link(self, groups: list[ctypes.c_void_p], levels: int) -> ctypes.c_void_p:
        settings = ctypes.byref(self._options), ctypes.byref(abi.LinkOptions(trace_depth=1))
        pipeline = self._create("Pipeline", *settings, (ctypes.c_void_p * len(groups))(*groups), len(groups))
        self._optix.call("PipelineSetStackSize", pipeline, 0, 0, self._stack(groups, pipeline), levels)
        return pipeline

    def _stack(self, groups: list[ctypes.c_void_p], pipeline: ctypes.c_void_p) -> int:
        """The bytes of continuation stack that a ray takes: ray generation's, under those of a hit."""
        sizes = [abi.StackSizes() for _ in groups]
        for group, size in zip(groups, sizes, strict=True):
            self._optix.call("ProgramGroupGetStackSize", group, ctypes.byref(size), pipeline)
        return int(max(each.generation for each in sizes) + max(each.any_hit + each.intersection for each in sizes))

    def _header(self, group: ctypes.c_void_p) -> bytes:
        header = ctypes.create_string_buffer(abi.RECORD_HEADER)
        self._optix.call("SbtRecordPackHeader", group, header)
        return header.raw

    def _figures(self, kernel: str, groups: list[ctypes.c_void_p]) -> KernelResources:
        """Its compiler logs them, unless the module comes from the driver's cache. Then only the stack is known."""
        logged = re.search(rf"Function properties for __raygen__{kernel}\w*((?:\s+[a-z ()]+:\s+\d+)+)", self._log)
        figures = {
            name: int(value) for name, value in re.findall(r"(\w[\w ]*\w)[^:]*:\s+(\d+)", logged[1] if logged else "")
        }
        stack = self._stack(groups, self.handles[0]) + figures.get("direct stack size", 0)
        return KernelResources(
            figures.get("register count", 0), stack, figures.get("direct spills"), figures.get("direct spills")
        )
