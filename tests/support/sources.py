"""The modules that a scene would compile, without a device."""

from support.plain import SCHEDULERS
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.modules import ModuleWriter, builder_unit
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options


def analysed(scene):
    """Instances share their trees."""
    return Analysis.of(scene, 0, Monitor())


def units_of(scene, schedulers=SCHEDULERS, **options):
    analysis = analysed(scene)
    writer = ModuleWriter(analysis, Options(**options))
    integrators = [unit for scheduler in schedulers for unit in getattr(writer, scheduler.lower())()]
    return [builder_unit(), *writer.measure(), *integrators]
