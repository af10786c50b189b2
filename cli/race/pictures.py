"""Whether two engines gave the same picture, and how noisy each is. A pair is two renders with different seeds."""

import numpy as np

BLOCK = 4  # pixels; the means of blocks this wide are compared
BLOCK_TOLERANCE = 0.05  # of the block's brightness, beyond the noise
WRONG_BLOCKS = 0.01  # share of blocks that may still differ
GROSS_TOLERANCE, GROSS_BLOCKS = 0.5, 0.002  # the same two, for a small thing that is plainly wrong
MEAN_TOLERANCE = 0.02  # of the whole picture's brightness, in each channel


def blocks(picture: np.ndarray) -> np.ndarray:
    side = min(BLOCK, *picture.shape[:2])  # a cropped border can be narrower
    height, width = (n // side for n in picture.shape[:2])
    return picture[: height * side, : width * side].reshape(height, side, width, side, -1).mean((1, 3))


def _block_variance(pair: np.ndarray, denoised: bool) -> np.ndarray:
    """Of the means of the pair's blocks."""
    difference = pair[0] - pair[1]
    variance: np.ndarray = blocks(difference**2) / (4 * BLOCK**2)
    if denoised:  # neighbouring pixels then err together, so a block's mean does not average their noise away
        variance = np.maximum(variance, blocks_blurred(blocks(difference) ** 2) / 4)
    return variance


def compare(ours: np.ndarray, theirs: np.ndarray, denoised: bool = False) -> tuple[bool, str, np.ndarray]:
    """Compare two pairs of renders; the difference inside each pair tells how much is noise."""
    if ours.shape != theirs.shape or not np.isfinite(ours).all():
        return False, "wrong size, or NaN or infinite pixels", np.ones(1, bool)
    mean, reference = (blocks(pair.mean(0)) for pair in (ours, theirs))
    variance, reference_variance = (_block_variance(pair, denoised) for pair in (ours, theirs))
    full_variance = variance + reference_variance
    # Being much noisier than Cycles earns no wider margin.
    variance = reference_variance + np.minimum(variance, 4 * reference_variance + 4 * reference_variance.mean((0, 1)))
    brightness = np.abs(reference).copy()
    brightness[..., :3] = brightness[..., :3].mean(-1, keepdims=True)
    floor = 0.1 * np.minimum(brightness.mean((0, 1)), 1) + 1e-4
    wrong = (np.abs(mean - reference) > BLOCK_TOLERANCE * (brightness + floor) + 4 * np.sqrt(variance)).any(-1)
    weight = 1 / (blocks_blurred(brightness) + floor)[..., :3]  # a few bright pixels must not decide the mean
    gross = (np.abs(mean - reference) > GROSS_TOLERANCE * (brightness + floor) + 8 * np.sqrt(full_variance)).any(-1)
    shift = ((mean - reference)[..., :3] * weight).mean((0, 1))
    shift_noise = np.sqrt((variance[..., :3] * weight**2).mean((0, 1)) / wrong.size)
    same = (
        wrong.mean() <= WRONG_BLOCKS
        and gross.mean() <= GROSS_BLOCKS
        and (np.abs(shift) <= MEAN_TOLERANCE + 3 * shift_noise).all()
    )
    tint = " ".join(f"{channel:+.1%}" for channel in shift)
    return bool(same), f"{wrong.mean():6.1%} of blocks differ, {gross.sum()} grossly; RGB {tint}", wrong


def blocks_blurred(picture: np.ndarray) -> np.ndarray:
    padded = np.pad(picture, ((2, 2), (2, 2), (0, 0)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1)).mean((-2, -1))


def noise(pair: np.ndarray) -> float:
    """Relative variance per pixel, without the worst 0.1%, which a single firefly would decide."""
    relative = ((pair[0] - pair[1]) ** 2 / 2 / (pair.mean(0) ** 2 + 0.01))[..., :3].mean(-1)
    return float(np.sort(relative, axis=None)[: max(int(relative.size * 0.999), 1)].mean())


def noises(pair: np.ndarray) -> dict[str, float]:
    return {"noise": noise(pair), "block_noise": noise(np.stack([blocks(picture) for picture in pair]))}
