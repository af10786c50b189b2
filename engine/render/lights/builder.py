"""Uploads the lights, measures their graphs on the device, and puts them all in one tree."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...scene.light import LampKind, Lamps
from ...scene.material import Material
from ...scene.scene import Scene
from ..codegen.features import Feature
from ..materials.materials import MaterialSet
from ..mis import first_flat_bounce
from ..monitor import Monitor, run_cancellable
from ..structs.general import Measurement
from ..structs.lights import LIGHTS
from .bounds import LightBounds
from .flat_choice import as_sampled_by_cycles, flat_chances
from .lamps import lamp_attributes, lamp_bounds, lamp_records, lamp_spaces, usable_lamps
from .mesh_lights import Emitters, emitter_bounds
from .meter import LightMeter
from .tree import Triangles, build_light_tree
from .world import Moments, prepare_world_sampling, world_bounds, world_record


@dataclass(frozen=True, eq=False)
class UploadedEmitters:
    """The emissive triangles on the device."""

    records: NDArray[np.void]
    addresses: dict[str, int]  # for the globals
    triangles: Triangles
    shaders: list[Material]  # as their emission is sampled


@dataclass(frozen=True, eq=False)
class ShiningLamps:
    """The lamps that are no portals, in the order of their records."""

    lamps: Lamps
    records: NDArray[np.void]

    @staticmethod
    def of(lamps: Lamps) -> "ShiningLamps":
        shining = usable_lamps(lamps.only(~lamps.are(LampKind.PORTAL)))
        return ShiningLamps(shining, lamp_records(shining))


class LightBuilder:
    """Uploads a scene's lights and their tree, in steps that can each be kept for the next scene."""

    def __init__(
        self, meter: LightMeter, scene: Scene, materials: MaterialSet, features: frozenset[Feature], monitor: Monitor
    ) -> None:
        self.meter, self._scene, self._materials, self._features = meter, scene, materials, features
        self._monitor = monitor

    def emitters(self, emitters: Emitters) -> UploadedEmitters:
        meter, shaders = self.meter, list(self._scene.materials)
        addresses = {
            "emitters": meter.upload(emitters.records, "emitters").address,
            "emitter_ranks": meter.upload(emitters.ranks, "emitter ranks").address,
        }
        meter.globals["lights"] = LIGHTS(**addresses)
        sides = meter.measure(Measurement.EMITTERS, 2 * len(emitters.records)).reshape(-1, 2)
        for index in self._materials.emitting if Feature.FLAT_LIGHT_CHOICE in self._features else ():
            shaders[index] = as_sampled_by_cycles(shaders[index])
        triangles = run_cancellable(
            lambda: Triangles(emitter_bounds(emitters, sides, shaders)), len(sides), self._monitor
        )
        return UploadedEmitters(emitters.records, addresses, triangles, shaders)

    def world(self, has_rivals: bool) -> Moments:
        """Fills in the `world` of the globals, but for its node."""
        scene = self._scene
        self.meter.globals["world"] = world_record(scene.world)
        if not (scene.world and Feature.WORLD_MAP in self._features):
            return np.zeros(4)
        return prepare_world_sampling(self.meter, scene, scene.world, self._materials, has_rivals=has_rivals)

    def tree(self, shining: ShiningLamps, emitters: UploadedEmitters, world_light: Moments) -> int:
        """Fills in the `lights` of the globals, and returns the world's node."""
        meter, features, lamps = self.meter, self._features, shining.records.copy()
        lamp_buffer, suns = meter.upload(lamps, "lamps"), (lamps["kind"] == LampKind.SUN).sum()
        meter.globals["lights"] = LIGHTS(
            lamps=lamp_buffer.address, lamp_count=len(lamps), suns=suns, **emitters.addresses
        )
        radiances = np.abs(lamps["radiance"]).mean(1, dtype=np.float64)
        if Feature.LAMP_GRAPHS in features and len(lamps):
            # A graph may be dark wherever it was probed, and a lamp outside the tree would give no light at all.
            measured = self._measure_lamp_graphs(shining.lamps, self._materials)
            radiances = np.where(measured > 0, measured, radiances)
        others = LightBounds.join([world_bounds(world_light), lamp_bounds(lamps, radiances)])
        work = partial(build_light_tree, others, emitters.triangles)
        tree = run_cancellable(work, len(lamps) + len(emitters.records), self._monitor)

        lamps["node"] = tree.leaves[1 : 1 + len(lamps)]
        meter.device.write(lamp_buffer, lamps)
        lights = meter.globals["lights"]
        lights["hedged"], lights["distant_weight"] = tree.is_vague, tree.distant_weight
        lights["nodes"] = meter.upload(tree.nodes, "light tree").address
        lights["parents"] = meter.upload(tree.parents, "light tree").address
        lights["powers"] = meter.upload(tree.powers, "light tree").address
        lights["emitter_nodes"] = meter.upload(tree.leaves[1 + len(lamps) :], "light tree").address
        if Feature.FLAT_LIGHT_CHOICE in features:
            chances = flat_chances(tree, Feature.WORLD_MAP in features, lamps, emitters.records, emitters.shaders)
            lights["flat_chances"] = meter.upload(chances, "light tree").address
            lights["first_flat_bounce"] = first_flat_bounce(self._scene)
        return int(tree.leaves[0])

    def _measure_lamp_graphs(self, lamps: Lamps, materials: MaterialSet) -> NDArray[np.float32]:
        meter, lights = self.meter, self.meter.globals["lights"]
        lights["lamp_spaces"] = meter.upload(lamp_spaces(lamps), "lamps").address
        lights["lamp_attributes"] = meter.upload(lamp_attributes(lamps, materials.attributes), "lamps").address
        return meter.measure(Measurement.LAMPS, len(lamps))
