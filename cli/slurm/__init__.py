"""Rendering on a Slurm cluster."""
