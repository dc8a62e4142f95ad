"""What a diagnosis found, as it is stored and drawn."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LayerTrace:
    layer: str
    shape: tuple[int | None, ...]
    distinct: int


@dataclass(frozen=True)
class Diagnosis:
    verdict: str
    cause: str
    remedy: str | None = None
    layer: str | None = None
    evidence: dict[str, float | None] = field(default_factory=dict)
    trace: tuple[LayerTrace, ...] = ()

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("healthy", "no-signal")
