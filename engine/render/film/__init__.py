"""The film: render buffers, passes, tiles, adaptive sampling and denoising."""
