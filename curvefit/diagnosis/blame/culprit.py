"""What is to blame for a fault, and its remedy."""

from dataclasses import dataclass, replace
from typing import TypeVar

from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.trace import Passage

AnyDiagnosis = TypeVar("AnyDiagnosis", bound=Diagnosis)


@dataclass(frozen=True)
class Culprit:
    """`lasting` says that no further training can cure it."""

    layer: str | None
    cause: str
    remedy: str | None = None
    lasting: bool = False

    def added_to(self, found: AnyDiagnosis) -> AnyDiagnosis:
        if not found.is_fault:
            found = replace(found, verdict="diverged", cause="Some inputs get no sound forecast.")
        cause, remedy = f"{found.cause} {self.cause}", self.remedy or found.remedy
        return replace(found, layer=self.layer, cause=cause, remedy=remedy)


def blamed(layer: Passage, cause: str, remedy: str | None = None, lasting: bool = False) -> Culprit:
    name = layer.row.layer
    return Culprit(name, f"The {layer.row.kind} '{name}' {cause}", remedy, lasting)
