"""A small neural network that adjusts the weighted sums of the best candidates.

A sum gives each signal one weight, whatever is asked. The network learns how they combine: that neighbours say less
about "my" questions, for example, or that a later number matters when the question is about the present.
"""

from typing import NamedTuple

import numpy as np

from reticent.search.candidates import Flag
from reticent.search.ranking.layout import KINDS, Floats, Indices
from reticent.search.ranking.query import ASKS
from reticent.search.ranking.signals import Signals

# How many candidates are adjusted. The others follow them, in the order of their sums.
DEPTH = 100
_FLAGS = np.array([Flag.NUMBER, Flag.ADDRESSING, Flag.DURATION])
_KINDS = np.arange(len(KINDS))[:, None]
_FURTHEST_BEHIND = 15


class Network(NamedTuple):
    """One hidden layer of rectified units. The last row of `hidden` holds their biases."""

    hidden: Floats
    output: Floats

    def adjustments(self, inputs: Floats) -> Floats:
        # Rounded, because a matrix product's last digits depend on a row's position, which would break ties by chance.
        result: Floats = (np.maximum(inputs @ self.hidden[:-1] + self.hidden[-1], 0) @ self.output).round(3)
        return result


def inputs_of(signals: Signals, best: Indices, sums: Floats) -> Floats:
    """Return a row for each of the best candidates. None of the inputs tells one user or data set from another."""
    layout, words, asks = signals.layout, signals.words, signals.query.asks
    behind = np.minimum(sums.max() - sums, _FURTHEST_BEHIND)
    share = np.exp(-behind / 1.5)
    share /= share.sum()
    # Each candidate's place in time among these, and how much of the match comes after it and before it.
    said = layout.said[best]
    order = said.argsort(kind="stable")
    before, up_to = said[order].searchsorted(said), said[order].searchsorted(said, "right")
    shares = np.concatenate(([0], share[order].cumsum()))
    has_word = words.exact[:, best]
    mentions = np.concatenate((np.zeros((len(has_word), 1)), has_word[:, order].cumsum(axis=1)), axis=1)
    of_candidate = [
        behind,
        np.log(1.01 - shares[up_to]),
        np.log(0.01 + shares[before]),
        before / len(best),
        # Whether it is the last, or the first, to have the query's words.
        words.weights @ (has_word / np.sqrt(1 + mentions[:, -1:] - mentions[:, up_to])),
        words.weights @ (has_word / np.sqrt(1 + mentions[:, before])),
    ]
    of_query = np.array([*(ask in asks for ask in ASKS), signals.query.days is not None])
    return np.concatenate(
        (
            signals.rows[:, best],
            layout.flags[_FLAGS[:, None], best],
            layout.kinds[best] == _KINDS,
            of_candidate,
            np.broadcast_to(of_query[:, None], (len(of_query), len(best))),
        ),
        dtype=np.float32,
    ).T
