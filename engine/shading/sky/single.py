"""Light that air and aerosols scatter once (Nishita et al. 1993, "Display of the Earth Taking into Account
Atmospheric Scattering"). The numbers of steps are those of Cycles, since they show near the horizon."""

import numpy as np

from ..spectra import OBSERVER, OZONE_CROSS_SECTIONS, TABLE_STEP
from . import atmosphere as shell
from .atmosphere import Array, Atmosphere

GROUND, TOP = 6360.0, 6420.0
VIEW_STEPS, SUN_STEPS = 32, 8
AEROSOL_SCATTERING, AEROSOL_EXTINCTION, AEROSOL_ANISOTROPY = 0.02, 0.0222, 0.76
OZONE_COLUMN = 300 * 2.687e20  # molecules over a square metre: 300 Dobson units
WAVELENGTH_STEP = 20  # nm
WAVELENGTHS = np.arange(380.0, 781.0, WAVELENGTH_STEP)
TABLE_ROWS = slice(None, None, WAVELENGTH_STEP // TABLE_STEP)


def _sunlight_colors() -> Array:
    """(wavelengths, XYZ) in W/m²: a black body at 5778 K, seen by the standard observer."""
    metres = WAVELENGTHS * 1e-9
    radiance = 1.191043e-16 / metres**5 / np.expm1(1.438777e-2 / (metres * 5778)) * 1e-9
    solid_angle = np.pi * (695_500 / 149_600_000) ** 2
    return np.asarray(OBSERVER[TABLE_ROWS] * (radiance * solid_angle * WAVELENGTH_STEP)[:, None])


SUNLIGHT = _sunlight_colors()
AIR_SCATTERING = 0.01236144 * (550 / WAVELENGTHS) ** 4
OZONE_ABSORPTION = OZONE_CROSS_SECTIONS[TABLE_ROWS] * OZONE_COLUMN / 15  # the layer is 15 km thick at half its peak
EXTINCTIONS = np.array([AIR_SCATTERING, np.full_like(WAVELENGTHS, AEROSOL_EXTINCTION), OZONE_ABSORPTION])


def _densities(radius: Array) -> Array:
    """(air, aerosols and ozone, ...)"""
    height = np.maximum(radius - GROUND, 0).astype(np.float32)
    return np.stack([np.exp(height / -8), np.exp(height / -1.2), np.maximum(1 - np.abs(height - 25) / 15, 0)])


def _columns(radius: Array, cosine: Array) -> Array:
    """The densities integrated out to space, by Gauss-Laguerre quadrature over 25 scale heights."""
    nodes, weights = np.polynomial.laguerre.laggauss(SUN_STEPS)  # type: ignore[no-untyped-call, unused-ignore]
    scale = shell.distance_out(radius, cosine, TOP) / 25
    total = sum(
        _densities(shell.radius_along(radius, cosine, scale * node)) * np.float32(weight * np.exp(node))
        for node, weight in zip(nodes, weights, strict=True)
    )
    return np.asarray(total * scale, np.float32)


def _viewer_radius(atmosphere: Atmosphere) -> float:
    return float(np.clip(GROUND + atmosphere.altitude, GROUND + 0.001, TOP - 0.001))


def sun_irradiance(atmosphere: Atmosphere, elevations: Array) -> Array:
    """(elevations, XYZ). In Cycles, ozone leaves the disc alone."""
    columns = _columns(np.array(_viewer_radius(atmosphere)), np.sin(np.maximum(elevations, 0)))
    depths = (columns.T * (atmosphere.air, atmosphere.aerosols, 0)) @ EXTINCTIONS
    return np.asarray(np.exp(-depths) @ SUNLIGHT * (elevations.max() > 0))


def sky_map(atmosphere: Atmosphere, sun_elevation: float) -> Array:
    """Below the horizon it fades to black."""
    below, elevations = np.split(shell.row_elevations(0), 2)
    viewer, sines = _viewer_radius(atmosphere), np.sin(elevations)[:, None]
    amounts = np.array([atmosphere.air, atmosphere.aerosols, atmosphere.ozone], np.float32)
    step = shell.distance_out(viewer, sines, TOP) / VIEW_STEPS
    distances = step * (np.arange(VIEW_STEPS) + 0.5)
    radii = shell.radius_along(viewer, sines, distances)
    matter = (_densities(radii) * step * amounts[:, None, None]).astype(np.float32)[:, :, None]

    sun_cosines = shell.sun_heights(viewer, elevations, distances, sun_elevation) / radii[:, None]
    lit = (sun_elevation >= 0) | (radii[:, None] ** 2 * (1 - sun_cosines**2) > GROUND**2)
    columns = _columns(radii[:, None], sun_cosines) * amounts[:, None, None, None] + matter.cumsum(-1)
    arriving = np.exp(np.moveaxis(columns, 0, -1) @ -EXTINCTIONS.astype(np.float32))
    by_air, by_aerosols = ((matter[kind] * lit)[:, :, None] @ arriving for kind in range(2))

    azimuths = shell.column_azimuths(1)
    widen = shell.interpolation_weights(azimuths, shell.MARCHED_AZIMUTHS)
    cosines = shell.cosines_to_sun(elevations, azimuths, sun_elevation)[..., None]
    sky = shell.rayleigh_phase(cosines) * (widen @ (by_air[:, :, 0] * AIR_SCATTERING @ SUNLIGHT))
    sky += _cornette_shanks_phase(cosines) * (widen @ (by_aerosols[:, :, 0] * AEROSOL_SCATTERING @ SUNLIGHT))
    fade = np.maximum(1 + 2.5 * np.sin(below), 0) ** 3
    return np.concatenate([fade[:, None, None] * sky[0], sky])


def _cornette_shanks_phase(cosine: Array) -> Array:
    lobe = shell.henyey_greenstein_phase(cosine, AEROSOL_ANISOTROPY)
    return np.asarray(lobe * 1.5 * (1 + cosine**2) / (2 + AEROSOL_ANISOTROPY**2))
