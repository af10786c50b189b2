"""Export of meshes, curves, points and volumes."""
