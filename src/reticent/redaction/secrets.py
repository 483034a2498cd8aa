"""Finds keys, tokens and passwords: by their format, or by the label before them.

Unbounded repeats are possessive or anchored, so matching takes linear time.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from reticent.redaction.contacts import Span

_PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        rtk_[A-Za-z0-9]{8,}+
        | (?:sk-(?:proj|ant|or|svcacct|admin)-|[sr]k_(?:live|test)_|whsec_|github_pat_|gl(?:pat|rt|dt)-|xox[abeprs]-
            |xapp-|GOCSPX-|pypi-Ag|dckr_pat_|sb_secret_|lin_api_|hvs\.|ya29\.|AGE-SECRET-KEY-)[\w-]{16,}+(?:\.[\w-]++)*+
        | (?:sk-|gh[pousr]_|hf_|npm_|gsk_|xai-|pplx-|r8_|sbp_|do[opr]_v1_|shp(?:at|ss|ca)_|ntn_|dapi|tvly-)
            [A-Za-z0-9]{20,}+
        | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])
        | AIza[\w-]{35,}+
        | SK[0-9a-f]{32}
        | SG\.[\w-]{16,32}+\.[\w-]{16,}+
        | (?:bot)?\d{8,10}:AA[\w-]{30,}+
        | eyJ[\w-]{10,}+(?:\.[\w-]*+(?=\.[\w-])|\.[\w-]++){0,4}
    )""",
    re.VERBOSE | re.ASCII,
)
# A block that was cut short is hidden to the end of the text.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)", re.DOTALL
)
_LABEL = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd|[_-]pass|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private|account|signing|encryption)[ _-]?key)"
)
_SECRET_KEY = re.compile(rf"{_LABEL}\Z", re.IGNORECASE)
_SCHEME = r"(?:bearer|basic|token) "
_QUOTED = r""""((?:[^"\\\n]|\\.)++)|'((?:[^'\\\n]|\\.)++)"""
_LABELLED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # Up to the last @, since people leave one in a password unescaped.
        r"://[^\s:/]{0,256}+:([^\s/]+)@",
        r"://[^\s:/@]{1,256}+:(?!\d{1,5}/)([^\s@]{1,128}+)@",
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]++)",
        r"[?&](?:key|sig|signature|x-amz-signature)=([^\s&\"']{8,}+)",
        r"(?<![a-z])bearer ((?=[a-z]{0,19}+[\d_~+/=-]|[a-z]{20})[\w.~+/=-]{8,}+)",
        r"cookie: ?([^\s=]{1,64}+=[^\r\n]++)",
        rf"""{_LABEL}\\?["']? {{0,3}}(?:=>|[:=]) {{0,3}}(?:\\"([^"\\\n]++)|{_QUOTED}"""
        rf"""|(?:{_SCHEME})?+(?!(?:null|none|true|false)\b)([^\s"'&\[{{]\S*+))""",
        rf"--[a-z-]{{0,20}}(?:password|token|api-key|secret) (?:{_QUOTED}|([^\s-]\S*+))",
        rf"(?:password|passphrase|passcode|api key) (?:is |was )?(?:{_QUOTED}|((?=\S{{0,30}}\d)\S{{4,}}+))",
    )
]
_LONG_RUN = re.compile(r"[A-Za-z0-9]{32,}+")


def secrets(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _PREFIXED.finditer(text))
    yield from (match.span() for match in _PRIVATE_KEY.finditer(text))
    for pattern in _LABELLED:
        yield from (match.span(match.lastindex or 0) for match in pattern.finditer(text))
    yield from (match.span() for match in _LONG_RUN.finditer(text) if _looks_random(match[0]))


def is_secret_label(key: str) -> bool:
    return _SECRET_KEY.search(key) is not None


def _looks_random(run: str) -> bool:
    """Require digits, both cases, and frequent changes among them. That spares words, trace ids and hex digests."""
    classes = [0 if char.isdigit() else 1 if char.islower() else 2 for char in run]
    return len(set(classes)) == 3 and sum(a != b for a, b in pairwise(classes)) > 0.45 * len(run)
