"""Reading Blender's data: arrays, hashes and Cycles' settings."""
