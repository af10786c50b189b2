"""The compiled materials of a scene, and the tables that they read."""
