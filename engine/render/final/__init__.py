"""Final renders: frames, tiles, several devices, checkpoints and parts."""
