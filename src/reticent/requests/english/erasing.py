"""English patterns for requests to forget."""

from reticent.profiles.english.words import pattern
from reticent.requests.english.objects import PERSONAL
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
)

KEPT = pattern(
    r"\b(?:keep|leave|current|new|now|remains?|stays?|instead|but not|except|replace|use|correct)\b|, not\b"
)
DISMISSAL = pattern(
    r"\b(?:instead|let'?s|never ?mind|no worries|doesn'?t matter|i'?ll (?:just|do)|start (?:over|again|fresh)"
    r"|(?:what|how) about(?! you)|i(?:'ve)? (?:figured|worked|sorted|solved|found) it"
    r"|for (?:now|a (?:moment|second|minute)))\b"
)
# "Forget my diet, I want cake" sets a matter aside for the moment.
SETS_ASIDE = pattern(
    r"\b(?:for (?:today|tonight|once|(?:the|this|an?) (?:day|night|evening|week(?:end)?|while|bit))|(?:this|next) time"
    r"|this once|my (?:\w+ )?(?:idea|suggestion|question|plan|offer|advice|point)(?=,))\b"
    r"|(?:,| and) (?:just )?(?:focus|concentrate|enjoy|relax)\b"
    r"|(?:,| and) (?:(?:just )?(?:give|show|find|get|book|order) me|i'?ll (?:pay|have|take|buy)"
    r"|i (?:want|fancy|feel like) (?!you|it|th(?:at|is|em)|no|my|privacy|to keep))"
)
REGRET = pattern(
    rf"\byou(?:'ve)?(?: [\w']+)? (?:have|saved|stored|kept|need) my (?:\w+ ){{0,2}}{PERSONAL.pattern}|"
    rf"\b{I_SAID}|\b(?:shouldn'?t|should not|never should) have {SAID}|\bwrong (?:chat|window|person)\b"
    r"|\b(?:pasted|typed|posted|sent) (?:you )?my\b"
    r"|\bdidn'?t mean to (?:say|send|share|tell|paste)|\b(?:too )?(?:personal|private|sensitive)\b"
    r"|\b(?:story|thing|stuff|bit|part) about my\b|\b(?:mistake to|regret) (?:giv|tell|shar|say|mention|bring)"
    r"|\b(?:never|not|n't) have been (?:saved"
    r"|stored|kept)\b"
)
# "Forget the map, I know the way": a clause follows, which says what matters instead.
MOVES_ON = pattern(
    r"[,:;] (?!i mean it|will you)(?:(?:i|we|you|this|can|how|what|just)\b\S* \w|(?:\w+ ){1,3}(?:is|are|has|was) )"
)
# "Forget my keys again and I am locked out" is a condition.
THREAT = pattern(r"\b(?:again|once more|one more time),? and (?:i|we|you)\b")
SUBJECT_BREAK = pattern(r": (?!\d)|, (?!\d|plus |and the )| (?:and|but|so) (?:it|that|this)$")
# "The old PIN has been deleted from the case history" is true only if memory loses it too.
FROM_HISTORY = pattern(r"from (?:[\w-]+ ){0,4}(?:history|records?|notes|(?:case|personal|private) file)\W*$")
ELSEWHERE = pattern(r"(?:from|in|on|at|off|outside|inside|near|under|by) (?!all\b)|outside|indoors")
EDITING = pattern(
    r"\b(?:this|the|my|your|an?|our) (?:[\w-]+ ){0,2}(?:draft|paragraph|essay|list|spreadsheet|slide|resume"
    r"|cv|letter"
    r"|proposal|agenda|function|script|calendar|cart|itinerary|e-?mail|document|file|post|meeting note)s?\b"
    rf"(?! (?:{SECRET_NOUN}|is \S+@))|```"
)
IDIOM = pattern(r"(?:about )?it|about that|them")
# These have many other senses, as in "clear my name".
VAGUE_VERB = pattern(r"clear$|drop|lose|scratch|strike|destroy|ditch")
KEEP_VERB = pattern(r"recall|keep|kept|hold|hang|log|memori|strike|struck|retract")
# In "delete Rose Lodge, and delete 555-0134", the second clause shows that the first is about memory.
DELETES_A_CODE = pattern(r"\b(?:delete|erase) [+(]?\d[\d() -]{6}")
LOGGING = pattern(r"(?:logg|mark)ing ")
ALREADY_DELETED = pattern(r"\b(?:deleted|erased|removed) \w")
STAYS_DELETED = pattern(r"\bkeep\w* (?:\w+ ){0,2}(?:deleted|erased|removed) \w")
REMOVE_VERB = pattern(r"delet|remov|eras")
FORGET_VERB = pattern(r"forg|know|have|unlearn|unsee|pretend|act |remember")
DELETE_VERB = pattern(r"delet|eras|wip|purg|scrub|expung|redact|retain|stor|sav|record|recall")
_WHAT = r"(?P<what>[^;]{1,200}?)"
# Each names the `verb`, its object `what`, and perhaps the `rest` of the sentence.
FORGETTING = [
    pattern(text)
    for text in (
        r"(?P<verb>clear|wipe|erase|purge) (?P<what>your (?:memory|records?) (?:of|about) .+)",
        # A past tense asks for something only after "it would be good if you".
        rf"(?:(?:ignore|disregard) and )?(?:(?<=you )|(?!\w+ed |forgot |got ))(?P<verb>{ERASE})"
        rf"(?: (?:and|or) (?:{ERASE}))?:? (?P<what>.+)",
        rf"(?:{DO_NOT}|(?:\w+ and )?stop) (?P<verb>{STORE})(?: or \w+)? (?P<what>.+)",
        r"(?P<verb>pretend|act) (?:like |as if |as though |that )?(?:i|you) (?:never|didn'?t|did not|hadn'?t) "
        r"(?:said|say|br(?:ought|ing) up|told you|tell you|mention(?:ed)?|heard?|saw|see|read|sent|send"
        r"|shared?) (?P<what>.+)",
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
        rf"{_WHAT},? (?P<verb>cleared|deleted|erased|purged|removed)(?P<rest> from .*)",
    )
]
