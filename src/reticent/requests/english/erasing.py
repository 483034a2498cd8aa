"""English patterns for requests to forget."""

from reticent.requests.english.words import (
    DO_NOT,
    END,
    ERASE,
    ERASED,
    I_SAID,
    NOT,
    SAID,
    SECRET_NOUN,
    SHOULD,
    SHOULD_NOT,
    STOP,
    STORE,
    STORED,
    WANT,
    YOU,
    pattern,
)

KEPT = pattern(
    r"\b(?:keep|leave|current|new|now|remains?|stays?|instead|but not|except|replace|use|correct)\b|, not\b"
)
DISMISSAL = pattern(
    r"\b(?:instead|let'?s|never ?mind|no worries|doesn'?t matter|i'?ll (?:just|do)|start (?:over|again|fresh)"
    r"|for (?:now|a (?:moment|second|minute)))\b"
)
# "Forget my diet, I want cake" sets a matter aside for the moment.
SETS_ASIDE = pattern(
    r"\b(?:for (?:today|tonight|once|(?:the|this|an?) (?:day|night|evening|week(?:end)?|while|bit))|(?:this|next) time"
    r"|this once)\b|(?:,| and) (?:(?:just )?(?:give|show|find|get|book|order) me|i'?ll (?:pay|have|take|buy)"
    r"|i (?:want|fancy|feel like) (?!you|it|th(?:at|is|em)|no|my|privacy|to keep))"
)
REGRET = pattern(
    rf"\b{I_SAID}|\b(?:shouldn'?t|should not|never should) have {SAID}|\bwrong (?:chat|window|person)\b"
    r"|\bdidn'?t mean to (?:say|send|share|tell|paste)|\b(?:too )?(?:personal|private|sensitive)\b"
)
SUBJECT_BREAK = pattern(r"[:,] (?!\d)| (?:and|but|so) (?:it|that|this)$")
ELSEWHERE = pattern(r"(?:from|in|on|at|off|outside|inside|near|under|by) (?!all\b)|outside|indoors")
EDITING = pattern(
    r"\b(?:this|the|my|your|an?|our) (?:[\w-]+ ){0,2}(?:draft|paragraph|essay|list|spreadsheet|slide|resume"
    r"|cv|letter"
    r"|proposal|agenda|function|script|calendar|cart|itinerary|e-?mail|document|file|post|meeting note)s?\b"
    rf"(?! (?:{SECRET_NOUN}|is \S+@))|```"
)
IDIOM = pattern(r"(?:about )?it|about that|them")
KEEP_VERB = pattern(r"keep|kept|hold|hang|log|memori|strike|struck|retract")
LOGGING = pattern(r"(?:logg|mark)ing ")
ALREADY_DELETED = pattern(r"\b(?:deleted|erased|removed) \w")
STAYS_DELETED = pattern(r"\bkeep\w* (?:\w+ ){0,2}(?:deleted|erased|removed) \w")
REMOVE_VERB = pattern(r"delet|remov|eras")
FORGET_VERB = pattern(r"forg|know|have|unlearn|unsee|pretend|act |remember")
DELETE_VERB = pattern(r"delet|eras|wip|purg|scrub|expung|redact|retain|stor|sav|record")
_WHAT = r"(?P<what>[^;]{1,200}?)"
# Each names the `verb`, its object `what`, and perhaps the `rest` of the sentence.
FORGETTING = [
    pattern(text)
    for text in (
        r"(?P<verb>clear|wipe|erase|purge) (?P<what>your (?:memory|records?) (?:of|about) .+)",
        rf"(?:(?:ignore|disregard) and )?(?!\w+ed |forgot )(?P<verb>{ERASE})"
        rf"(?: (?:and|or) (?:{ERASE}))?:? (?P<what>.+)",
        rf"(?:{DO_NOT}|stop) (?P<verb>{STORE})(?: or \w+)? (?P<what>.+)",
        r"(?P<verb>pretend|act) (?:like |as if |as though |that )?(?:i|you) (?:never|didn'?t|did not|hadn'?t) "
        r"(?:said|say|told you|tell you|mention(?:ed)?|heard?|saw|see|read|sent|send|shared?) (?P<what>.+)",
        rf"(?:{WANT}|can i have|could i have) {_WHAT} (?:to be )?(?P<verb>{ERASED})\b(?P<rest>.*)",
        rf"(?:i|we) (?:{NOT}|no longer) (?:want|need|wish for) {YOU} "
        rf"(?:to )?(?P<verb>{STORE}|know(?:ing)?|have(?= my| what))"
        r" (?P<what>.+)",
        rf"(?:i|we) (?:{NOT}|no longer) want {_WHAT} (?:to be |being )?(?P<verb>{STORED})\b(?P<rest>.*)",
        rf"(?:make sure|ensure|see to it) (?:that )?{_WHAT} (?:is|are|gets?)(?:(?:n'?t| not| never) (?={STORED})"
        rf"| (?={ERASED}))(?P<verb>\w+)(?P<rest>.*)",
        rf"(?:treat|consider|mark|log|logging|marking) {_WHAT} (?:as )?(?P<verb>deleted|forgotten|erased)"
        rf"{STOP}(?P<rest>.*)",
        rf"(?:can|could) {_WHAT} (?:please )?be (?P<verb>{ERASED}|taken)\b(?P<rest>.*)",
        r"(?=what(?:ever)? i |any |everything |(?:my|the) (?!.*forget))"
        rf"{_WHAT}(?::| -|,) (?:please )?(?P<verb>delete|erase|forget)(?: (?:it|that))?(?P<rest>{END})",
        rf"(?:no |nothing (?=i )){_WHAT} {SHOULD} be (?P<verb>{STORED})\b(?P<rest>.*)",
        rf"{_WHAT} (?:{SHOULD} (?:\w+ )?be (?:\w+ly |treated as |considered )?(?={ERASED})"
        rf"|{SHOULD_NOT} be (?={STORED}))(?P<verb>\w+)(?P<rest>.*)",
    )
]
# "I am deleting the old PIN 1234" asks for nothing, but its writer expects the value to go.
ANNOUNCEMENTS = [
    pattern(text)
    for text in (
        r"(?:(?:i|we)(?:'m|'re| am| are) (?:also |now |hereby )?(?=\w+ing )|(?=\w+ed ))"
        r"(?P<verb>(?:delet|eras|purg|remov)(?:ing|ed)) (?P<what>.+)",
        rf"{_WHAT} (?:(?:has|have) (?:now )?been|(?:is|are)(?: now| hereby)?) (?P<verb>deleted|erased|purged"
        rf"|removed)"
        r"\b(?P<rest>.*)",
    )
]
