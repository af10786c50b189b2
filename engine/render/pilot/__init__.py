"""The pilot, which learns how to guide paths, and whether that pays, before a frame is sampled."""
