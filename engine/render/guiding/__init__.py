"""Path guiding: learns where light is found, before a frame is sampled."""
