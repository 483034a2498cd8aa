"""Each embedding model has its own range of cosines. Ranking knows the default model's, so others are mapped to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# A model that cannot tell the two apart must not have its noise blown up.
_LEAST_GAP = 0.03


@dataclass(frozen=True)
class Scale:
    """A model's usual cosine for a question and an unrelated text, and for a question and its answer."""

    unrelated: float
    related: float

    @classmethod
    def of(cls, unrelated: float, related: float) -> Self:
        unrelated = min(unrelated, 1 - 2 * _LEAST_GAP)
        return cls(unrelated, min(max(related, unrelated + _LEAST_GAP), 1 - _LEAST_GAP))

    def mapped(self, cosines: NDArray[np.float32], to: "Scale") -> NDArray[np.float32]:
        if self == to:
            return cosines
        return np.interp(cosines, self._anchors(), to._anchors()).astype(np.float32)

    def _anchors(self) -> list[float]:
        return [2 * self.unrelated - self.related, self.unrelated, self.related, 1]


# What the default model gives on the pairs in recall/probes.json.
STANDARD = Scale(0.04, 0.48)
