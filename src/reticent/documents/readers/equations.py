"""Writes the equations of Word, PowerPoint (OMML) and web pages (MathML) on one line."""

from typing import Any

from reticent.documents.readers.inline import fraction, grouped

OMML = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
# The kind of each MathML element, and what its children are, by OMML's names.
MATHML = {
    "mfrac": ("f", "num den"),
    "msup": ("sSup", "e sup"),
    "msub": ("sSub", "e sub"),
    "msubsup": ("sSubSup", "e sub sup"),
    "munder": ("sSub", "e sub"),
    "mover": ("sSup", "e sup"),
    "munderover": ("sSubSup", "e sub sup"),
    "mroot": ("rad", "e deg"),
}


def omml_text(element: Any) -> str:
    kind = _name(element)
    if kind == "t":
        return str(element.text or "")
    if kind in ("del", "moveFrom") or kind.endswith("Pr"):
        return ""
    children = [(_name(child), omml_text(child)) for child in element]
    texts = [text for _, text in children if text]

    def option(name: str, default: str) -> str:
        found = element.find(f"{OMML}{kind}Pr/{OMML}{name}")
        return default if found is None else str(found.get(OMML + "val", ""))

    match kind:
        case "f" if option("type", "bar") == "noBar":
            return " choose ".join(texts)
        case "f" | "rad" | "sSup" | "sSub" | "sSubSup":
            return _compose(kind, dict(children))
        case "nary" | "sPre":
            sign = option("chr", "∫") if kind == "nary" else ""
            return _compose(kind, dict(children) | {"e": sign}) + dict(children).get("e", "")
        case "d":
            return option("begChr", "(") + option("sepChr", "|").join(texts) + option("endChr", ")")
        case "acc" | "bar":
            return "".join(texts) + option("chr", "\u0302" if kind == "acc" else "\u0305")
        case "oMath":
            return " ".join("".join(texts).split())
    separators = {"m": "; ", "mr": ", ", "eqArr": "; ", "func": " ", "limLow": " ", "limUpp": " "}
    return separators.get(kind, "").join(texts)


def mathml_text(tag: str, children: list[str]) -> str:
    children = [child for child in children if child.strip()]
    if tag in MATHML:
        kind, names = MATHML[tag]
        return _compose(kind, dict(zip(names.split(), children, strict=False)))
    text = {"mtable": "; ", "mtr": ", "}.get(tag, "").join(children)
    return _compose("rad", {"e": text}) if tag == "msqrt" else text


def _compose(kind: str, parts: dict[str, str]) -> str:
    base, below, above, degree = (grouped(parts.get(name, "")) for name in ("e", "sub", "sup", "deg"))
    if kind == "f":
        return fraction(parts.get("num", ""), parts.get("den", ""))
    if kind == "rad":
        return f"({base})^(1/{degree}) " if degree else f"√{base} "
    return f"{parts.get('e', '').strip()}{below and '_' + below}{above and '^' + above} "


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
