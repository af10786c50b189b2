"""Uploads the lights, measures their graphs on the device, and puts them all in one tree."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...scene.light import LampKind, Lamps
from ...scene.scene import Scene
from ..codegen.features import Feature
from ..materials.evaluator import Evaluator
from ..materials.materials import MaterialSet
from ..mis import first_flat_bounce
from ..monitor import Monitor, run_cancellable
from ..structs.general import Measurement
from ..structs.lights import LIGHTS
from .flat_choice import as_sampled_by_cycles, flat_chances
from .lamps import lamp_attributes, lamp_bounds, lamp_records, lamp_spaces, usable_lamps
from .mesh_lights import Emitters, emitter_bounds
from .meter import LightMeter
from .tree import LightBounds, build_light_tree
from .world import prepare_world_sampling, world_bounds, world_record


class LightBuilder:
    """Uploads a scene's lights and their tree, into the `lights` and `world` of the globals."""

    def __init__(self, device: Device, measure: Evaluator | None, globals_: NDArray[np.void], monitor: Monitor) -> None:
        self.meter, self._monitor = LightMeter(device, measure, globals_), monitor

    def build(
        self,
        scene: Scene,
        materials: MaterialSet,
        features: frozenset[Feature],
        emitters: Emitters,
        mirrored: NDArray[np.uint32],
    ) -> None:
        meter = self.meter
        shining = usable_lamps(scene.lamps.only(~scene.lamps.are(LampKind.PORTAL)))
        lamps = lamp_records(shining)
        lamp_buffer = meter.upload(lamps, "lamps")
        meter.globals["world"] = world_record(scene.world)
        meter.globals["lights"] = LIGHTS(
            lamps=lamp_buffer.address,
            lamp_count=len(lamps),
            suns=(lamps["kind"] == LampKind.SUN).sum(),
            emitters=meter.upload(emitters.records, "emitters").address,
            emitter_ranks=meter.upload(emitters.ranks, "emitter ranks").address,
        )

        lamp_radiances = np.abs(lamps["radiance"]).mean(1, dtype=np.float64)
        if Feature.LAMP_GRAPHS in features and shining:
            # A graph may be dark wherever it was probed, and a lamp outside the tree would give no light at all.
            measured = self._measure_lamp_graphs(shining, materials)
            lamp_radiances = np.where(measured > 0, measured, lamp_radiances)
        sides = meter.measure(Measurement.EMITTERS, 2 * len(emitters.records)).reshape(-1, 2)
        shaders = list(scene.materials)
        for index in materials.emitting if Feature.FLAT_LIGHT_CHOICE in features else ():
            shaders[index] = as_sampled_by_cycles(shaders[index])
        others = [
            lamp_bounds(lamps, lamp_radiances),
            run_cancellable(
                partial(emitter_bounds, emitters.records, sides, mirrored, shaders), len(sides), self._monitor
            ),
        ]
        world_light = np.zeros(4)
        if scene.world and Feature.WORLD_MAP in features:
            has_rivals = any(each.intensity.any() for each in others)
            world_light = prepare_world_sampling(meter, scene, scene.world, materials, has_rivals=has_rivals)
        bounds = LightBounds.join([world_bounds(world_light), *others])
        tree = run_cancellable(partial(build_light_tree, bounds), len(bounds.link), self._monitor)

        meter.globals["world"]["node"], lamps["node"] = tree.leaves[0], tree.leaves[1 : 1 + len(lamps)]
        meter.device.write(lamp_buffer, lamps)
        lights = meter.globals["lights"]
        lights["hedged"], lights["distant_weight"] = tree.is_vague, tree.distant_weight
        lights["nodes"] = meter.upload(tree.nodes, "light tree").address
        lights["parents"] = meter.upload(tree.parents, "light tree").address
        lights["powers"] = meter.upload(tree.powers, "light tree").address
        lights["emitter_nodes"] = meter.upload(tree.leaves[1 + len(lamps) :], "light tree").address
        if Feature.FLAT_LIGHT_CHOICE in features:
            chances = flat_chances(tree, Feature.WORLD_MAP in features, lamps, emitters.records, shaders)
            lights["flat_chances"] = meter.upload(chances, "light tree").address
            lights["first_flat_bounce"] = first_flat_bounce(scene)

    def _measure_lamp_graphs(self, lamps: Lamps, materials: MaterialSet) -> NDArray[np.float32]:
        meter, lights = self.meter, self.meter.globals["lights"]
        lights["lamp_spaces"] = meter.upload(lamp_spaces(lamps), "lamps").address
        lights["lamp_attributes"] = meter.upload(lamp_attributes(lamps, materials.attributes), "lamps").address
        return meter.measure(Measurement.LAMPS, len(lamps))
