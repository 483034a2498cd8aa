"""Each embedding model has its own range of cosines. Ranking maps them all to the default model's range."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# Without a minimum, a model that cannot tell related from unrelated would have its noise amplified.
_MIN_GAP = 0.03


@dataclass(frozen=True)
class Scale:
    """A model's usual cosine for a question and an unrelated text, and for a question and its answer."""

    unrelated: float
    related: float

    @classmethod
    def of(cls, unrelated: float, related: float) -> Self:
        unrelated = min(unrelated, 1 - 2 * _MIN_GAP)
        return cls(unrelated, min(max(related, unrelated + _MIN_GAP), 1 - _MIN_GAP))

    def convert(self, cosines: NDArray[np.float32], to: "Scale") -> NDArray[np.float32]:
        if self == to:
            return cosines
        return np.interp(cosines, self._anchors(), to._anchors()).astype(np.float32)

    def _anchors(self) -> list[float]:
        return [2 * self.unrelated - self.related, self.unrelated, self.related, 1]


# The default model's scale, measured on probes.json.
STANDARD = Scale(0.04, 0.48)
# Between the multilingual model's scales on probes.json (0.02, 0.43), on model-written pairs in six other languages
# (0.13, 0.50) and on XQuAD (0.06, 0.59).
MULTILINGUAL = Scale(0.07, 0.52)
