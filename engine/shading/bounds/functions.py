"""The kernels' operators and functions, over intervals. One that is not here is unbounded."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .interval import (
    ONE,
    UNBOUNDED,
    UNIT,
    ZERO,
    Affine,
    Array,
    Interval,
    between,
    exactly,
    hull,
    spanning,
    stacked,
    where,
)

TURN = 2 * np.pi
MAX_PERLIN = 1.05  # the noise is scaled to reach about 1


def minimum(a: Interval, b: Interval) -> Interval:
    return Interval(np.minimum(a.low, b.low), np.minimum(a.high, b.high))


def maximum(a: Interval, b: Interval) -> Interval:
    return Interval(np.maximum(a.low, b.low), np.maximum(a.high, b.high))


def non_negative(x: Interval) -> Interval:
    return maximum(x, ZERO)


def _less(a: Interval, b: Interval) -> Interval:
    return between(a.high < b.low, a.low < b.high)


def _equal(a: Interval, b: Interval) -> Interval:
    return between((a.low == b.high) & (a.high == b.low), (a.low <= b.high) & (b.low <= a.high))


def _choice(condition: Interval, chosen: Interval, other: Interval) -> Interval:
    false = _equal(condition, ZERO)
    return where(false.high == 0, chosen, where(false.low == 1, other, hull(chosen, other)))


def _mix(a: Interval, b: Interval, factor: Interval) -> Interval:
    """It is linear in the factor, so the factor's ends give the extremes."""
    ends = (a * exactly(1 - each) + b * exactly(each) for each in (factor.low, factor.high))
    return where(np.isfinite(factor.high - factor.low), hull(*ends), a + (b - a) * factor)


def _saturate(x: Interval) -> Interval:
    return x.rising(lambda each: each.clip(0, 1))


def _root(x: Interval) -> Interval:
    return non_negative(x).rising(np.sqrt)


def _length(x: Interval) -> Interval:
    return _root((x * x).summed())


def _normalized(x: Interval) -> Interval:
    return (x / _length(x)).rising(lambda each: each.clip(-1, 1))


def _cross(a: Interval, b: Interval) -> Interval:
    return stacked(*(a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))))


def _log(x: Interval) -> Interval:
    return non_negative(x).rising(np.log)


def _or_zero(possible: Any, certain: Any, x: Interval) -> Interval:
    return where(certain, ZERO, where(possible, hull(x, ZERO), x))


def _power(base: Interval, exponent: Interval) -> Interval:
    size = abs(base)
    magnitude = spanning(*(a**b for a in (size.low, size.high) for b in exponent.ends))
    fixed = exponent.low == exponent.high
    even, odd = fixed & (exponent.low % 2 == 0), fixed & (exponent.low % 2 == 1)
    of_negative = where(even, magnitude, where(odd, -magnitude, where(fixed, ZERO, hull(magnitude, -magnitude))))
    result = where(base.low >= 0, magnitude, where(base.high < 0, of_negative, hull(magnitude, of_negative)))
    return _or_zero((size.low == 0) & (exponent.low < 0), False, result)


def _gamma(x: Interval, gamma: Interval) -> Interval:
    powered = _power(non_negative(x), gamma)
    return _choice(gamma, _choice(_less(ZERO, x), powered, minimum(x, ZERO)), ONE)


def _fraction(x: Interval) -> Interval:
    whole = np.floor(x.low)
    return where(x.high - whole < 1, x - exactly(whole), UNIT)


def _floored_modulo(a: Interval, b: Interval) -> Interval:
    return _fraction(a / b) * b


def _truncated_modulo(a: Interval, b: Interval) -> Interval:
    size = _floored_modulo(abs(a), abs(b))
    return where(a.low >= 0, size, where(a.high <= 0, -size, hull(size, -size)))


def _cosine(x: Interval) -> Interval:
    def reaches(angle: float) -> Any:
        return np.ceil((x.low - angle) / TURN) <= np.floor((x.high - angle) / TURN)

    ends = spanning(np.cos(x.low), np.cos(x.high))
    return between(np.where(reaches(np.pi), -1, ends.low), np.where(reaches(0), 1, ends.high))


def _sine(x: Interval) -> Interval:
    return _cosine(x - exactly(np.pi / 2))


def _polar_angle(y: Interval, x: Interval) -> Interval:
    on_cut = (x.low <= 0) & (y.low <= 0) & (y.high >= 0)
    return where(on_cut, between(-np.pi, np.pi), spanning(*(np.arctan2(b, a) for a in x.ends for b in y.ends)))


def _smooth_minimum(a: Interval, b: Interval, width: Interval) -> Interval:
    overlap = _saturate(non_negative(width - abs(a - b)) / width)
    return minimum(a, b) - overlap * overlap * overlap * width * exactly(1 / 6)


def _checker(place: Interval) -> Interval:
    cell = place.rising(lambda each: np.floor((each + 1e-6) * 0.999999))
    return where((cell.low == cell.high).all(0, keepdims=True), exactly(cell.summed().low % 2), UNIT)


def _table(rows: Array, place: Interval, stepped: bool = False) -> Interval:
    """`rows` is (rows, channels), and `place` counts rows."""
    steps = np.arange(len(rows))
    first, last = (np.floor(each) if stepped else each for each in (place.low[0], place.high[0]))
    first, last = np.broadcast_arrays(first.clip(0, steps[-1]), last.clip(0, steps[-1]))
    ends = spanning(*(np.array([np.interp(each, steps, column) for column in rows.T]) for each in (first, last)))
    # The extremes from each row to each later one.
    onwards = np.where((steps[:, None] <= steps)[..., None], rows, np.nan)
    inside = np.ceil(first).astype(int), last.astype(int)
    low, high = (extreme.accumulate(onwards, 1)[inside].T for extreme in (np.fmin, np.fmax))
    return Interval(np.fmin(ends.low, low), np.fmax(ends.high, high))


class _Curves:
    """Three sampled curves side by side."""

    def __init__(self, rows: Array, intervals: Interval, start: Interval, end: Interval, extrapolate: Interval) -> None:
        self._rows, self._start, self._scale = rows.reshape(-1, 3), start, intervals / (end - start)
        self._intervals, self._extrapolate = intervals, extrapolate

    def at(self, x: Interval, channel: Interval) -> Interval:
        rows, place = self._rows[:, [int(channel.low.item())]], (x - self._start) * self._scale
        before = minimum(place, ZERO) * exactly(rows[1] - rows[0])
        after = non_negative(place - self._intervals) * exactly(rows[-1] - rows[-2])
        return _table(rows, place) + (before + after) * self._extrapolate


def _euler_frame(angles: Interval) -> Affine:
    """Its rows are the turned axes."""
    s, c = _sine(angles), _cosine(angles)
    side, up = stacked(-s[2], c[2], ZERO), stacked(s[1] * c[2], s[1] * s[2], c[1])
    return Affine((stacked(c[1] * c[2], c[1] * s[2], -s[1]), side * c[0] + up * s[0], up * c[0] - side * s[0]))


def _scaled_frame(angles: Interval, scale: Interval) -> Affine:
    return Affine(tuple(row * scale[axis] for axis, row in enumerate(_euler_frame(angles).rows)))


def _texture_transform(shift: Interval, angles: Interval, inverse_scale: Interval) -> Affine:
    frame = _scaled_frame(angles, inverse_scale)
    return Affine(frame.rows, -frame.direction(shift))


def _turned(x: Interval, axis: Interval, angle: Interval) -> Interval:
    unit = _normalized(axis)
    along = unit * (unit * x).summed()
    turned = along * (ONE - _cosine(angle)) + x * _cosine(angle) + _cross(unit, x) * _sine(angle)
    return where(_length(axis).low > 0, turned, hull(turned, x))


def _fbm(_place: object, octaves: tuple[Interval, ...], normalize: Interval) -> Interval:
    detail, roughness = octaves[0].high.clip(0, 15), octaves[1].high.clip(0)
    amplitude = sum(roughness**octave * (detail + 1 - octave).clip(0, 1) for octave in range(16)) * MAX_PERLIN
    return _choice(normalize, between(0.5 - MAX_PERLIN / 2, 0.5 + MAX_PERLIN / 2), between(-amplitude, amplitude))


def _blackbody_radiance(kelvin: Interval, intensity: Interval) -> Interval:
    glow = _mix(ONE, non_negative(kelvin).rising(lambda each: each**4), non_negative(intensity))
    return _less(ZERO, intensity) * non_negative(glow) * exactly(5.670373e-14 / np.pi)


def _rising(function: Callable[[Array], Any]) -> Callable[[Interval], Interval]:
    return lambda x: x.rising(function)


def _first(value: Any, *_: object) -> Any:
    return value


# Their bounds close in on the value as a box shrinks.
CONVERGING: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": _less,
    ">": lambda a, b: _less(b, a),
    "<=": lambda a, b: ONE - _less(b, a),
    ">=": lambda a, b: ONE - _less(a, b),
    "==": _equal,
    "!=": lambda a, b: ONE - _equal(a, b),
    "&&": lambda a, b: _choice(a, _choice(b, ONE, ZERO), ZERO),
    "||": lambda a, b: _choice(a, ONE, _choice(b, ONE, ZERO)),
    "?": _choice,
    "PI": lambda: exactly(np.pi),
    "INV_PI": lambda: exactly(1 / np.pi),
    "TWO_PI": lambda: exactly(TURN),
    **{f".{name}": operator.itemgetter(channel) for channel, name in enumerate("xyzw")},
    "xyz": operator.itemgetter(slice(3)),
    "with_w": lambda x, w: stacked(x[0], x[1], x[2], w),
    **dict.fromkeys(("make_float3", "make_float4"), stacked),
    **dict.fromkeys(("float", "splat", "make_scatterer"), _first),
    "weighted": operator.mul,
    "values": lambda: None,
    "table_at": lambda _values, rows: rows,
    "min": minimum,
    "max": maximum,
    "clamp": lambda x, low, high: minimum(maximum(x, low), high),
    "saturate": _saturate,
    "non_negative": non_negative,
    "mix": _mix,
    "fabsf": abs,
    "copysignf": lambda x, sign: _choice(_less(sign, ZERO), -abs(x), abs(x)),
    "square": lambda x: x * x,
    "safe_divide": operator.truediv,
    "reciprocal_or_zero": lambda x: ONE / x,
    "safe_sqrt": _root,
    "rsqrtf": lambda x: ONE / _root(x),
    "real_power": _power,
    "apply_gamma": _gamma,
    "logarithm": lambda x, base: _or_zero((x.low <= 0) | (base.low <= 0), x.high <= 0, _log(x) / _log(base)),
    "expf": _rising(np.exp),
    "floorf": _rising(np.floor),
    "ceilf": _rising(np.ceil),
    "truncf": _rising(np.trunc),
    "fractional": _fraction,
    "floored_modulo": _floored_modulo,
    "truncated_modulo": _truncated_modulo,
    "wide_sin": _sine,
    "wide_cos": _cosine,
    "asinf": _rising(np.arcsin),
    "acosf": lambda x: exactly(np.pi / 2) - x.rising(np.arcsin),
    "atanf": _rising(np.arctan),
    "polar_angle": _polar_angle,
    "sinhf": _rising(np.sinh),
    "coshf": lambda x: abs(x).rising(np.cosh),
    "tanhf": _rising(np.tanh),
    "smoothstep": lambda x: _saturate(x).rising(lambda t: t * t * (3 - 2 * t)),
    "quintic_step": _rising(lambda t: t**3 * (t * (6 * t - 15) + 10)),
    "smooth_minimum": _smooth_minimum,
    "sum": Interval.summed,
    "average": lambda x: x.summed() * exactly(1 / 3),
    "dot": lambda a, b: (a * b).summed(),
    "cross": _cross,
    "length": _length,
    "is_zero": lambda x: _equal(_length(x), ZERO),
    "safe_normalize": _normalized,
    "transform_direction": Affine.direction,
    "translation": operator.attrgetter("shift"),
    "euler_frame": _euler_frame,
    ".to_local": Affine.direction,
    ".to_world": lambda frame, x: frame.transposed().direction(x),
    "point_transform": lambda shift, angles, scale: Affine(_scaled_frame(angles, scale).transposed().rows, shift),
    "texture_transform": _texture_transform,
    "turned": _turned,
    "off_whole_numbers": _rising(lambda x: (x + 1e-6) * 0.999999),
    "checker": _checker,
    "ramp_blended": lambda rows, intervals, x: _table(rows.reshape(-1, 4), x * intervals),
    "ramp_stepped": lambda rows, intervals, x: _table(rows.reshape(-1, 4), x * intervals, stepped=True),
    "sampled_curve": _Curves,
    ".at": _Curves.at,
    "attribute_factor": lambda _point, _slot, color: hull(color[0], color.summed() * exactly(1 / 3)),
    "unscattered_absorption": lambda color, kept: non_negative(ONE - color) * non_negative(ONE - _root(kept)),
    "blackbody_radiance": _blackbody_radiance,
    ".bulk_share": lambda _: UNIT,
}
# Of these only the range is known, wherever the box is.
RANGES: dict[str, Callable[..., Any]] = {
    "noise_octaves": lambda *settings: settings,
    "noise_fbm": _fbm,
    "wave_turbulence": lambda _place, _scale, _detail, roughness: where(
        roughness.low >= 0, between(-MAX_PERLIN, MAX_PERLIN), UNBOUNDED
    ),
    **dict.fromkeys(("white_noise", "white_noise_color", "brick_mortar"), lambda *_: UNIT),
}
