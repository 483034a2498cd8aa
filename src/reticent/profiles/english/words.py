"""Contractions and stop words, and the compiling of patterns."""

import re


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


CONTRACTIONS = {
    **dict.fromkeys(("i'm", "im"), "i am"),
    **dict.fromkeys(("i've", "ive"), "i have"),
    **dict.fromkeys(("don't", "dont"), "do not"),
    **dict.fromkeys(("doesn't", "doesnt"), "does not"),
    **dict.fromkeys(("didn't", "didnt"), "did not"),
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("it's", "its"), "it is"),
    **dict.fromkeys(("pls", "plz"), "please"),
    **{f"{subject}'s": f"{subject} is" for subject in ("he", "she", "that", "name", "what")},
    **{f"{subject}'re": f"{subject} are" for subject in ("we", "you", "they")},
    **{f"{subject}'d": f"{subject} would" for subject in ("i", "we")},
    **{f"{subject}'ll": f"{subject} will" for subject in ("i", "we")},
    "we've": "we have",
    "favorite": "favourite",
    "fav": "favourite",
    "color": "colour",
}

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about absolutely actually after again all also always am an and any anymore are as at be because been
        being bit btw but by can days did do does for from get go going gone got had has have he her here him his i
        in is it just know lol me more much my never no not now of off oh ok on one or our over please quite really
        remember she so some still than that the their them these they thing things this to too up us used user
        very was way we were what when which will with would you your""",
    )
)
