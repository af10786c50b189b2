"""The structs, numbers and functions of OptiX's binary interface, at version 87 (OptiX 8.0)."""

import ctypes
from ctypes import c_char_p as TEXT
from ctypes import c_float as F32
from ctypes import c_int32 as I32
from ctypes import c_size_t as SIZE
from ctypes import c_uint16 as U16
from ctypes import c_uint32 as U32
from ctypes import c_uint64 as U64
from ctypes import c_void_p as POINTER
from typing import Any

VERSION, TABLE_LENGTH, FIRST_DRIVER = 87, 48, 535
# The place of each in the table, and its arguments. All but the first return a status.
FUNCTIONS: dict[str, tuple[int, list[Any]]] = {
    "GetErrorString": (1, [I32]),
    "DeviceContextCreate": (2, [POINTER] * 3),
    "DeviceContextGetProperty": (4, [POINTER, U32, POINTER, SIZE]),
    "ModuleCreate": (12, [POINTER, POINTER, POINTER, POINTER, SIZE, POINTER, POINTER, POINTER]),
    "ModuleDestroy": (15, [POINTER]),
    "ProgramGroupCreate": (18, [POINTER, POINTER, U32, POINTER, POINTER, POINTER, POINTER]),
    "ProgramGroupDestroy": (19, [POINTER]),
    "ProgramGroupGetStackSize": (20, [POINTER] * 3),
    "PipelineCreate": (21, [POINTER, POINTER, POINTER, POINTER, U32, POINTER, POINTER, POINTER]),
    "PipelineDestroy": (22, [POINTER]),
    "PipelineSetStackSize": (23, [POINTER, U32, U32, U32, U32]),
    "AccelComputeMemoryUsage": (24, [POINTER, POINTER, POINTER, U32, POINTER]),
    "AccelBuild": (25, [POINTER, POINTER, POINTER, POINTER, U32, U64, SIZE, U64, SIZE, POINTER, POINTER, U32]),
    "AccelCompact": (29, [POINTER, POINTER, U64, U64, SIZE, POINTER]),
    "ConvertPointerToTraversableHandle": (31, [POINTER, U64, U32, POINTER]),
    "SbtRecordPackHeader": (38, [POINTER] * 2),
    "Launch": (39, [POINTER, POINTER, U64, SIZE, POINTER, U32, U32, U32]),
}

UNSUPPORTED_VERSION = 7801
RT_CORE_VERSION = 0x2005  # a context's property
TRIANGLES, BOXES, INSTANCES = 0x2141, 0x2142, 0x2143
FLOAT3, BUILD, COMPACTED_SIZE, MATRIX_MOTION = 0x2121, 0x2161, 0x2181, 0x21C2
ALLOW_COMPACTION, PREFER_FAST_TRACE = 2, 4
RAY_GENERATION, MISS, HIT_GROUP = 0x2421, 0x2422, 0x2424
ANY_GRAPH, ONE_LEVEL_OF_INSTANCES = 0, 2
CUSTOM_PRIMITIVES, TRIANGLE_PRIMITIVES = 1, 1 << 31
NO_DEBUGGING = 0x2350
RECORD_HEADER, RECORD_ALIGNMENT, TREE_ALIGNMENT = 32, 16, 128  # bytes
BUILD_INPUT_SIZE = 8 + 1024  # its kind, and a union

LogCallback = ctypes.CFUNCTYPE(None, U32, TEXT, TEXT, POINTER)


def _struct(name: str, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


def _build_input(name: str, **fields: Any) -> Any:
    head = {"kind": U32, "_gap": U32, **fields}
    return _struct(name, **head, _rest=ctypes.c_char * (BUILD_INPUT_SIZE - ctypes.sizeof(_struct(name, **head))))


_RECORDS = {"flags": POINTER, "records": U32, "record_of": U64, "record_size": U32, "record_stride": U32, "first": U32}
TriangleInput = _build_input(
    "TriangleInput",
    keys=POINTER,
    vertices=U32,
    vertex_format=U32,
    vertex_stride=U32,
    indices=U64,
    triangles=U32,
    index_format=U32,
    index_stride=U32,
    transform=U64,
    **_RECORDS,
    transform_format=U32,
)
BoxInput = _build_input("BoxInput", keys=POINTER, count=U32, stride=U32, **_RECORDS, _pad=U32)
InstanceInput = _build_input("InstanceInput", instances=U64, count=U32, stride=U32)
BuildOptions = _struct("BuildOptions", flags=U32, operation=U32, keys=U16, motion_flags=U16, begin=F32, end=F32)
BufferSizes = _struct("BufferSizes", output=SIZE, scratch=SIZE, update_scratch=SIZE)
EmittedProperty = _struct("EmittedProperty", address=U64, kind=U32)

ContextOptions = _struct("ContextOptions", log=LogCallback, log_data=POINTER, log_level=I32, validation=U32)
ModuleOptions = _struct(
    "ModuleOptions",
    registers=I32,
    optimisation=U32,
    debugging=U32,
    bound_values=POINTER,
    bound_value_count=U32,
    payload_type_count=U32,
    payload_types=POINTER,
)
PipelineOptions = _struct(
    "PipelineOptions",
    motion=I32,
    graphs=U32,
    payload_words=I32,
    attribute_words=I32,
    exceptions=U32,
    parameters=TEXT,
    primitives=U32,
    micromaps=I32,
)
LinkOptions = _struct("LinkOptions", trace_depth=U32)
Program = _struct("Program", module=POINTER, entry=TEXT)
# `main` is the only program of its group, or a hit group's closest hit.
Group = _struct("Group", kind=U32, flags=U32, main=Program, any_hit=Program, intersection=Program)
GroupOptions = _struct("GroupOptions", payload_type=POINTER)
StackSizes = _struct(
    "StackSizes", generation=U32, miss=U32, closest=U32, any_hit=U32, intersection=U32, continuation=U32, direct=U32
)
Records = _struct("Records", address=U64, stride=U32, count=U32)
BindingTable = _struct("BindingTable", generation=U64, exception=U64, misses=Records, hits=Records, callables=Records)
