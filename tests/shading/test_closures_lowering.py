"""What the closure nodes tell the rest of the renderer."""

import pytest

from support.plain import material, principled
from warpath.engine.scene.graph import Graph, Link, Node
from warpath.engine.scene.material import Material
from warpath.engine.shading.closure import Scattering
from warpath.engine.shading.program import compile_material, required_attributes


@pytest.mark.parametrize(("transmission", "scale", "compiled"), [(1, 1, True), (0, 1, False), (1, 0, False)])
def test_dispersion_is_compiled_only_where_it_would_show(transmission, scale, compiled):
    surface = principled(Transmission_Weight=transmission, Transmission_Dispersion_Scale=scale)
    assert (Scattering.DISPERSION in compile_material(material(surface)).surface.function.scattering) == compiled


def test_a_film_of_no_thickness_is_not_compiled():
    def scattering(thickness):
        return compile_material(material(principled(Thin_Film_Thickness=thickness))).surface.function.scattering

    assert scattering(300) - scattering(0) == {Scattering.THIN_FILM}


def test_a_principled_volume_varies_only_through_the_grids_that_it_names():
    inputs = {"Density": 1.0, "Blackbody Intensity": 1.0, "Temperature": 1000.0}
    names = {"Density Attribute": "soot", "Color Attribute": "", "Temperature Attribute": "heat"}
    smoke = Material("Smoke", Graph((Node("VolumePrincipled", "Smoke", inputs, names),), volume=Link(0, "Volume")))
    assert {key.name for key in required_attributes(smoke)} == {"soot", "heat"}
    assert not compile_material(smoke).volume_varies
