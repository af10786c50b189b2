"""Computes the tables that closures read: python tools/albedo_tables.py

The two albedo tables are cubes indexed [z, y, x], with x = sqrt(alpha), y = sqrt(cos of the view) and
z = sqrt((eta - 1) / (eta + 1)), each from 0 to 1. Their channels are 16-bit fractions:

reflection  albedo without a Fresnel term; its cosine-weighted mean over views; the mean of
            Schlick's (1 - cos)^5; the mean of a dielectric's rise from f0 to 1
glass       albedo of reflection and refraction together on entering; its mean; both again on leaving

As in Cycles, the two Fresnel means are over the visible normals that reflect above the horizon.

fringe      the Fourier transforms of the linear Rec. 709 senses, for thin films. Its rows are the real
            and the imaginary part, its columns path differences 16 nm apart, and it holds (value + 2) / 4
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
SIZE = 32
OUTPUT = Path(__file__).resolve().parents[1] / "engine/render/materials/albedo_tables.npz"
STEPS = np.linspace(0, 1, SIZE)
REC709_FROM_XYZ = [[3.24097, -1.537383, -0.498611], [-0.969244, 1.875968, 0.041555], [0.05563, -0.203977, 1.056972]]


def visible_normals(alpha: float, view: Array, count: int) -> Array:
    """(3, views, count), by spherical caps (Dupuy and Benyoub 2023) from a Fibonacci lattice."""
    stretch = np.array([alpha, alpha, 1])[:, None, None]
    stretched = view * stretch
    stretched /= np.linalg.norm(stretched, axis=0)
    z = 1 - (np.arange(count) + 0.5) / count * (1 + stretched[2])
    angle, radius = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - z * z)
    normals: Array = (np.stack([radius * np.cos(angle), radius * np.sin(angle), z]) + stretched) * stretch
    normals /= np.linalg.norm(normals, axis=0)
    return normals


def smith_lambda(alpha: float, cosine: Array) -> Array:
    stretch: Array = np.sqrt(1 + alpha**2 * (1 / np.maximum(cosine**2, 1e-20) - 1).clip(0))
    return (stretch - 1) / 2


def fresnel(cosine: Array, eta: float) -> tuple[Array, Array]:
    """The reflectance, and eta times the cosine of the refracted ray."""
    g = np.sqrt((eta**2 - 1 + cosine**2).clip(0))
    return (((cosine - g) / (cosine + g)) ** 2 + ((eta**2 * cosine - g) / (eta**2 * cosine + g)) ** 2) / 2, g


def mean_over_views(albedo: Array) -> float:
    """With cos = y^2, the cosine-weighted measure is 4 y^3 dy."""
    fine = (np.arange(1024) + 0.5) / 1024
    return float(np.mean(np.interp(fine, STEPS, albedo) * 4 * fine**3))


def tables_at(roughness: float, count: int = 4096) -> tuple[Array, Array]:
    """The [z, y, channel] slices of both tables."""
    alpha = max(roughness, 1e-3) ** 2
    cos_view = np.maximum(STEPS**2, 1e-4)[:, None]
    view = np.stack([np.sqrt(1 - cos_view**2), 0 * cos_view, cos_view])
    normals = visible_normals(alpha, view, count)
    cosine = np.maximum((normals * view).sum(0), 1e-12)
    masking = 1 + smith_lambda(alpha, cos_view)

    def escaping(height: Array) -> Array:
        return (height > 0) * masking / (masking + smith_lambda(alpha, height))

    reflected = escaping(2 * cosine * normals[2] - cos_view)
    reflection, glass = np.empty((2, SIZE, SIZE, 4))
    reflection[..., 0] = reflected.mean(1)
    reflection[..., 1] = mean_over_views(reflected.mean(1))
    reflection[..., 2] = ((reflected > 0) * (1 - cosine) ** 5).mean(1)
    for index, z in enumerate(STEPS.clip(1e-2, 0.99)):
        entering = (1 + z * z) / (1 - z * z)
        rise = (fresnel(cosine, entering)[0] - z**4) / (1 - z**4)
        reflection[index, :, 3] = ((reflected > 0) * rise.clip(0, 1)).mean(1)
        for channel, eta in ((0, entering), (2, 1 / entering)):
            reflectance, g = fresnel(cosine, eta)
            refracted = escaping((cos_view - normals[2] * (cosine - g)) / eta)
            albedo = (reflectance * reflected + (1 - reflectance) * refracted).mean(1)
            glass[index, :, channel], glass[index, :, channel + 1] = albedo, mean_over_views(albedo)
    return reflection, glass


def fringe_table() -> Array:
    """The CIE 1931 observer is the fit of Wyman et al. 2013."""
    wavelengths = np.arange(360.0, 831)

    def lobe(peak: float, below: float, above: float) -> Array:
        return np.exp(-(((wavelengths - peak) / np.where(wavelengths < peak, below, above)) ** 2) / 2)

    observer = [
        1.056 * lobe(599.8, 37.9, 31.0) + 0.362 * lobe(442.0, 16.0, 26.7) - 0.065 * lobe(501.1, 20.4, 26.2),
        0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1),
        1.217 * lobe(437.0, 11.8, 36.0) + 0.681 * lobe(459.0, 26.0, 13.8),
    ]
    senses = np.array(REC709_FROM_XYZ) @ observer
    transforms = np.exp(-2j * np.pi * np.outer(16 * np.arange(512), 1 / wavelengths)) @ senses.T / senses.sum(1)
    table = np.zeros((1, 2, 512, 4))
    table[0, :, :, :3] = transforms.real, transforms.imag
    return (table + 2) / 4


def quantize(table: Array) -> NDArray[np.uint16]:
    steps: Array = np.rint(table.clip(0, 1) * 65535)
    return steps.astype(np.uint16)


if __name__ == "__main__":
    reflections, glasses = zip(*map(tables_at, STEPS), strict=True)
    reflection, glass = quantize(np.stack(reflections, 2)), quantize(np.stack(glasses, 2))
    np.savez_compressed(OUTPUT, reflection=reflection, glass=glass, fringe=quantize(fringe_table()))
