"""Chronos-2's forward pass.

A series is standardised, squashed by asinh and cut into patches, each of which is a token. A
separator token follows the past, and then come the patches to forecast. Each block attends along
time, then across the series of a group (a target and its inputs), then applies an MLP.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from curvefit.data.arrays import Bools, Floats

# Enough for the matrix products to run at full speed, in about 100 MB.
BATCH_TOKENS = 2048
# The attention scores that are held at once.
MOST_SCORES = 4_000_000
# The spread that the makers give an input that never changed.
FLAT_SPREAD = 1e-5
MASKED = np.float32(-1e30)


@dataclass(frozen=True)
class Encoder:
    """`config` and `weights` are as published: config.json, and the tensors by name."""

    config: Mapping[str, Any]
    weights: Mapping[str, Floats]

    @property
    def sizes(self) -> Mapping[str, Any]:
        return self.config["chronos_config"]

    def quantiles(self, groups: Sequence[Floats], horizon: int) -> Iterator[tuple[int, Floats]]:
        """Each group's place in `groups` and its `(horizon, quantiles)`, a batch at a time.

        A group is `(series, past + horizon)`, its target first, and NaN where nothing is known.
        """
        patch = self.sizes["input_patch_size"]
        shapes = [(-(-(one.shape[1] - horizon) // patch), len(one)) for one in groups]
        order = sorted(range(len(groups)), key=shapes.__getitem__)
        tokens = np.cumsum([(shapes[i][0] + 2 + horizon // patch) * shapes[i][1] for i in order])
        batches = np.split(order, np.flatnonzero(np.diff(tokens // BATCH_TOKENS)) + 1)
        for batch in batches if order else ():
            stacks = [
                self._patched([groups[i] for i in alike], patches * patch, horizon)
                for (patches, _), alike in groupby(batch, shapes.__getitem__)
            ]
            steps = self._forward(stacks, -(-horizon // patch))[:, :horizon].astype(float)
            centre, spread = np.concatenate([one.scale for one in stacks]).T[..., None, None]
            yield from zip(batch.tolist(), centre + spread * np.sinh(steps), strict=True)

    def _patched(self, groups: Sequence[Floats], past: int, horizon: int) -> "_Stack":
        patch = self.sizes["input_patch_size"]
        values = np.full((len(groups), len(groups[0]), past + horizon + -horizon % patch), np.nan)
        for padded, group in zip(values, groups, strict=True):
            padded[:, past + horizon - group.shape[1] : past + horizon] = group
        seen = ~np.isnan(values)
        centre, spread = _moments(values[..., :past])
        squashed = np.arcsinh((values - centre) / np.where(spread > 0, spread, FLAT_SPREAD))
        time = (np.arange(values.shape[-1]) - past) / self.sizes["time_encoding_scale"]
        parts = np.broadcast_arrays(time, np.where(seen, squashed, 0), seen)
        cut = [part.reshape(*values.shape[:2], -1, patch) for part in parts]
        present = np.count_nonzero(cut[2], axis=-1) > 0
        present[..., past // patch :] = True
        # The separator's row is a stand-in, until its embedding takes its place.
        patches = np.insert(np.concatenate(cut, axis=-1, dtype=np.float32), past // patch, 0, 2)
        scale = np.hstack([centre[:, 0], spread[:, 0]])
        return _Stack(patches, np.insert(present, past // patch, True, axis=2), scale)

    def _forward(self, stacks: Sequence["_Stack"], ahead: int) -> Floats:
        """`(groups, steps, quantiles)`. All tokens lie in one matrix, so none is padding."""
        ends = np.cumsum([one.present.size for one in stacks])
        places = [
            np.arange(end - one.present.size, end).reshape(one.present.shape)
            for one, end in zip(stacks, ends, strict=True)
        ]
        rows = [one.patches.reshape(one.present.size, -1) for one in stacks]
        x = self._residual_block("input_patch_embedding", np.concatenate(rows))
        separators = np.concatenate([one[..., -ahead - 1].ravel() for one in places])
        x[separators] = self.weights["shared.weight"][self.config["reg_token_id"]]
        wanted = np.concatenate([one[:, 0, -ahead:].ravel() for one in places])

        blocks = self.config["num_layers"]
        for block in range(blocks):
            layer = f"encoder.block.{block}.layer"
            x += self._attention(f"{layer}.0", x, stacks, along_time=True)
            x += self._attention(f"{layer}.1", x, stacks, along_time=False)
            if block == blocks - 1:
                x = x[wanted]
            hidden = self._normed(f"{layer}.2.layer_norm", x) @ self._matrix(f"{layer}.2.mlp.wi")
            x += np.maximum(hidden, 0, out=hidden) @ self._matrix(f"{layer}.2.mlp.wo")

        x = self._normed("encoder.final_layer_norm", x)
        levels, patch = len(self.sizes["quantiles"]), self.sizes["output_patch_size"]
        steps = self._residual_block("output_patch_embedding", x).reshape(-1, ahead, levels, patch)
        return steps.swapaxes(2, 3).reshape(len(steps), -1, levels)

    def _attention(
        self, layer: str, x: Floats, stacks: Sequence["_Stack"], along_time: bool
    ) -> Floats:
        x = self._normed(f"{layer}.layer_norm", x)
        q, k, v, o = (self._matrix(f"{layer}.self_attention.{part}") for part in "qkvo")
        if not along_time and all(one.present.shape[1] == 1 for one in stacks):
            # A lone series attends to itself alone, whatever its queries and keys are.
            return np.linalg.multi_dot([x, v, o])
        projected, done = (x @ q, x @ k, x @ v), 0
        # To (groups, series, heads, tokens, width), or to (groups, tokens, heads, series, width).
        axes = (0, 1, 3, 2, 4) if along_time else (0, 2, 3, 1, 4)
        for stack in stacks:
            rows = slice(done, done := done + stack.present.size)
            shape = (*stack.present.shape, self.config["num_heads"], -1)
            heads: list[Floats] = [one[rows].reshape(shape).transpose(axes) for one in projected]
            queries, keys, values = heads
            if along_time:
                queries, keys = _rotated(self.config["rope_theta"], queries, keys)
            present = stack.present if along_time else stack.present.swapaxes(1, 2)
            _attend(queries, keys, values, present)
        return projected[2] @ o

    def _residual_block(self, name: str, x: Floats) -> Floats:
        def dense(layer: str, x: Floats) -> Floats:
            return x @ self._matrix(f"{name}.{layer}") + self.weights[f"{name}.{layer}.bias"]

        hidden = np.maximum(dense("hidden_layer", x), 0)
        return dense("output_layer", hidden) + dense("residual_layer", x)

    def _normed(self, name: str, x: Floats) -> Floats:
        square = np.einsum("ij,ij->i", x, x)[:, None] / x.shape[1]
        normed = x / np.sqrt(square + self.config["layer_norm_epsilon"])
        normed *= self.weights[f"{name}.weight"]
        return normed

    def _matrix(self, name: str) -> Floats:
        return self.weights[f"{name}.weight"].T


@dataclass(frozen=True)
class _Stack:
    """Groups of one shape. `present` is `(groups, series, tokens)`, and `patches` has an axis more.

    `scale` is each target's mean and standard deviation.
    """

    patches: Floats
    present: Bools
    scale: Floats


def _moments(past: Floats) -> tuple[Floats, Floats]:
    """The mean and the standard deviation, with no square that could overflow or vanish."""
    low, high = (each.reduce(past, axis=-1, keepdims=True) for each in (np.fmin, np.fmax))
    reach = np.where(high > low, high - low, 1)
    within = (past - low) / reach
    mean, deviation = (each(within, axis=-1, keepdims=True) for each in (np.nanmean, np.nanstd))
    return low + reach * mean, reach * deviation


def _rotated(base: float, *arrays: Floats) -> list[Floats]:
    """Rotary positions: the two halves of each vector turn as pairs, by the token's place."""
    tokens, half = arrays[0].shape[-2], arrays[0].shape[-1] // 2
    angles = np.outer(np.arange(tokens), base ** (-np.arange(half) / half))
    cos = np.tile(np.cos(angles), 2).astype(np.float32)
    sin = np.hstack([-np.sin(angles), np.sin(angles)]).astype(np.float32)
    return [one * cos + np.roll(one, half, axis=-1) * sin for one in arrays]


def _attend(queries: Floats, keys: Floats, values: Floats, present: Bools) -> None:
    """Overwrite `values` with what attention makes of them. As in T5, scores are not scaled."""
    size = max(MOST_SCORES // (queries[0, ..., 0].size * keys.shape[-2]), 1)
    for start in range(0, len(queries), size):
        part = slice(start, start + size)
        scores = queries[part] @ keys[part].swapaxes(-1, -2)
        if not present[part].all():
            scores += ~present[part, :, None, None] * MASKED
        scores -= scores.max(axis=-1, keepdims=True)
        # Anything smaller counts for nothing, and would be slow as a subnormal number.
        np.exp(np.maximum(scores, -60, out=scores), out=scores)
        values[part] = scores @ values[part] / scores.sum(axis=-1, keepdims=True)
