from dataclasses import dataclass

import numpy as np


@dataclass
class Query:
    framing: str = ""
    period: None = None


@dataclass
class Ranked:
    index: int
    score: float
    parts: dict | None


def read_query(text, now):
    return Query()


def rank(query, c, limit, explain=False):
    traits, terms = c.traits, c.terms
    size = len(traits)
    if not size:
        return []
    owner = np.repeat(np.arange(size), traits["distinct_terms"])
    words, possible = np.zeros(size), 1e-9
    for index, term in enumerate(c.query_terms):
        at = np.flatnonzero(terms["term"] == term)
        count = c.totals.term_counts[index] if c.totals else len(at)
        rarity = np.log1p(((c.totals.size if c.totals else size) - count + 0.5) / (count + 0.5))
        words[owner[at]] += rarity
        possible += rarity
    s = words / possible
    ok = s > 0 if c.cosines is None else np.ones(size, bool)
    if c.cosines is not None:
        s = np.clip(s / 2 + np.nan_to_num(c.cosines) / 2, 0, 1)
    if c.allowed is not None:
        ok &= c.allowed
    best = np.flatnonzero(ok)
    return [
        Ranked(int(i), float(s[i]), {"words": 1.0} if explain else None)
        for i in best[np.argsort(-s[best])[:limit]]
    ]
