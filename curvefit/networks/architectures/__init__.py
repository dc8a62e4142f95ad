"""Every network by name: where it is defined, and the keys of `model` that shape it.

A definition is imported when it is used, so that listing the names needs no TensorFlow.
"""

_STACKED = ("units", "depth", "dropout")
ARCHITECTURES: dict[str, tuple[str, tuple[str, ...]]] = {
    "dense": (f"{__name__}.dense:ARCHITECTURE", _STACKED),
    "lstm": (f"{__name__}.recurrent:LSTM", (*_STACKED, "patch")),
    "gru": (f"{__name__}.recurrent:GRU", (*_STACKED, "patch")),
    "embedding": (f"{__name__}.embedding:EMBEDDING", (*_STACKED, "patch", "levels")),
    "binned": (f"{__name__}.embedding:BINNED", (*_STACKED, "patch", "levels")),
    "nested": (f"{__name__}.nested:ARCHITECTURE", _STACKED),
    "custom": (f"{__name__}.custom:ARCHITECTURE", ("layers",)),
}
