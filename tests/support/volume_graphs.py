"""Terse builders of the graphs and the domains of varying volumes, as plain data."""

import numpy as np

from support.plain import Output, Shape

POSITION = Output("NewGeometry", "Position")
OBJECT = Output("TexCoord", "Object")
CUBE = Shape(
    np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]),
    np.array(
        [
            triangle
            for a, b, c, d in ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
            for triangle in ((a, b, c), (a, c, d))
        ]
    ),
)


def math(operation, *operands):
    inputs = dict(zip(("Value", "Value_001", "Value_002"), operands, strict=False))
    return Output("Math", "Value", inputs, {"operation": operation, "use_clamp": False})


def vector_math(operation, *operands, **others):
    inputs = dict(zip(("Vector", "Vector_001", "Vector_002"), operands, strict=False)) | others
    socket = "Value" if operation in ("DOT_PRODUCT", "DISTANCE", "LENGTH") else "Vector"
    return Output("VectorMath", socket, inputs, {"operation": operation})


def along(direction, vector=POSITION):
    return vector_math("DOT_PRODUCT", vector, tuple(direction))


def noise(vector, scale, detail=0.0, normalize=True):
    inputs = {"Vector": vector, "Scale": scale, "Detail": detail, "Roughness": 0.5, "Lacunarity": 2.0}
    return Output("TexNoise", "Fac", inputs, {"normalize": normalize})


def absorbing(density):
    return Output("VolumeAbsorption", "Volume", {"Color": (0.0, 0.0, 0.0), "Density": density})
