"""Progressive rendering for the 3D view."""
