"""The sizes of the kernels' arrays of closures and of volumes."""

from collections.abc import Iterator, Sequence

from ...shading.function import Function
from ..options import Options
from .analysis import Analysis


def max_lobes(surfaces: Sequence[Function], options: Options) -> int:
    return min(max([1, *(function.lobes for function in surfaces)]), options.closure_limit)


def volume_depth(analysis: Analysis, options: Options) -> int:
    return min(analysis.volumes.overlap, options.volume_stack_limit)


def cap_warnings(analysis: Analysis, options: Options) -> Iterator[str]:
    materials = analysis.materials
    for index in materials.on_surfaces:
        if (lobes := materials.programs[index].surface.function.lobes) > options.closure_limit:
            name = materials.materials[index].name
            yield f'"{name}" has {lobes} closures: any past the cap of {options.closure_limit} are dropped'
    if (overlap := analysis.volumes.overlap) > options.volume_stack_limit:
        cap = options.volume_stack_limit
        yield f"Up to {overlap} volumes may overlap: any past the cap of {cap} at one point are ignored"
