"""Learnt roulette and splitting: the AUTO integrator."""
