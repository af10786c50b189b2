"""A table of functions that stands in for OptiX's on the CPU, so that Warpath's side of it runs without a GPU."""

import ctypes
import itertools
import struct
import threading
from pathlib import Path

from warpath.engine.device.cpu import CpuDevice
from warpath.engine.device.optix import abi
from warpath.engine.device.optix.context import OptixContext
from warpath.engine.render import source
from warpath.engine.render.upload import tracer_choice

CALLS = Path(__file__).resolve().parents[1] / "kernels" / "optix_calls.cuh"
REFUSED = 7001
_ERROR_TEXT = ctypes.create_string_buffer(b"Refused")


def _put(address, value):
    ctypes.c_uint64.from_address(address).value = value


class FakeOptix:
    """The function named `refusing` fails, after `granted` calls."""

    def __init__(self, folder, rt_cores=True, refusing=None, granted=0):
        self.folder, self.rt_cores, self.refusing, self.granted = folder, rt_cores, refusing, granted
        self.calls, self.objects, self._numbers = [], {}, itertools.count(1)
        self._callbacks = {
            at: ctypes.CFUNCTYPE(ctypes.c_ssize_t, *arguments)(self._function(name))
            for name, (at, arguments) in abi.FUNCTIONS.items()
        }
        self.table = {at: ctypes.cast(each, ctypes.c_void_p).value for at, each in self._callbacks.items()}

    def _function(self, name):
        def function(*arguments):
            self.calls.append(name)
            if name == self.refusing and self.calls.count(name) > self.granted:
                return REFUSED
            if name.endswith("Destroy"):
                del self.objects[arguments[0]]
            return (getattr(self, name)(*arguments) if hasattr(self, name) else None) or 0

        return function

    def _make(self, result, made):
        self.objects[number := next(self._numbers)] = made
        _put(result, number)

    def GetErrorString(self, _status):
        return ctypes.addressof(_ERROR_TEXT)

    def DeviceContextGetProperty(self, _context, _name, value, _size):
        ctypes.c_uint32.from_address(value).value = 20 * self.rt_cores

    def ModuleCreate(self, _context, _options, _pipeline, code, size, _log, _length, result):
        path = self.folder / f"{next(self._numbers)}.so"
        path.write_bytes(ctypes.string_at(code, size))
        self._make(result, ctypes.CDLL(str(path)))

    def ProgramGroupCreate(self, _context, address, _count, _options, _log, _length, result):
        group = abi.Group.from_address(address)
        programs = (group.main, group.any_hit, group.intersection)
        found = [self.objects[each.module][each.entry.decode()] if each.entry else None for each in programs]
        self._make(result, (self.objects.get(group.main.module), *found))

    def PipelineCreate(self, *arguments):
        self._make(arguments[-1], None)

    def SbtRecordPackHeader(self, group, header):
        _put(header, group)

    def _tree(self, options, address):
        """A FakeTree's head, and where its items are."""
        keys, triangles = max(abi.BuildOptions.from_address(options).keys, 1), abi.TriangleInput.from_address(address)
        if triangles.kind == abi.INSTANCES:
            top = abi.InstanceInput.from_address(address)
            return struct.pack("4I", 2, top.count, 1, 0), [top.instances], 80 * top.count
        boxes = triangles.kind == abi.BOXES
        given = abi.BoxInput.from_address(address) if boxes else triangles
        count = given.count if boxes else given.vertices // 3
        starts = (ctypes.c_uint64 * keys).from_address(given.keys)
        return struct.pack("4I", boxes, count, keys, given.first), starts, count * (24 if boxes else 36)

    def AccelComputeMemoryUsage(self, _context, options, given, _count, sizes):
        head, starts, size = self._tree(options, given)
        abi.BufferSizes.from_address(sizes).output = 2 * (len(head) + len(starts) * size)

    def AccelBuild(self, _context, _stream, options, given, _count, _work, _room, output, _size, handle, emitted, _one):
        head, starts, size = self._tree(options, given)
        tree = head + b"".join(ctypes.string_at(start, size) for start in starts)
        ctypes.memmove(output, tree, len(tree))
        _put(abi.EmittedProperty.from_address(emitted).address, len(tree))
        _put(handle, output)

    def AccelCompact(self, _context, _stream, tree, output, size, handle):
        ctypes.memmove(output, tree, size)
        ctypes.memset(tree, 0xFF, size)
        _put(handle, output)

    def ConvertPointerToTraversableHandle(self, _context, address, _kind, handle):
        _put(handle, address + 1)
        return REFUSED * bool(address % 64)

    def Launch(self, _pipeline, _stream, parameters, size, address, threads, *_):
        table = abi.BindingTable.from_address(address)
        last_hit = table.hits.address + (table.hits.count - 1) * table.hits.stride
        (library, generation, *_), (*_, any_hit, intersection) = (
            self.objects[ctypes.c_uint64.from_address(record).value] for record in (table.generation, last_hit)
        )
        ctypes.memmove(ctypes.addressof(ctypes.c_char.in_dll(library, "globals")), parameters, size)
        arguments = ctypes.c_void_p(table.generation + abi.RECORD_HEADER)
        library.fake_launch(threads, arguments, generation, any_hit, intersection)


def install(monkeypatch, folder, **behaviour):
    """Gives the CPU back end an OptiX, as if it were a card that may have RT cores."""
    fake, contexts, lock, read = FakeOptix(folder, **behaviour), [], threading.Lock(), source._read

    def optix(_device):
        with lock:
            contexts.extend([] if contexts else [OptixContext(fake.table, 0)])
        return contexts[0]

    monkeypatch.setattr(CpuDevice, "optix", optix)
    monkeypatch.setattr(tracer_choice, "may_have_rt_cores", lambda _: True)
    monkeypatch.setattr(source, "_read", lambda name: CALLS.read_text() if name == "optix/calls.cuh" else read(name))
    monkeypatch.setattr(source, "_assembled", source._assembled.__wrapped__)
    return fake
