"""English patterns for a request that names a later time."""

from reticent.profiles.english.words import pattern
from reticent.requests.english.words import I_SAID, NOT

# When a request is to be carried out. A day may also belong to its topic: "forget that I fly tomorrow".
_AFTERWARDS = (
    r"(?:(?:after|following|at the end of|by the end of) (?:(?:the|this|our|my|your|today's) \w+|lunch|dinner|today)"
    r"|(?:when|once|after|as soon as) (?:(?:i|we|you)(?:'m|'re|'ve|'ll| am| are| have| get| finish| hang| leave"
    r"| say| tell| log| arrive| move| pay| sign| check)|(?:it|this|that)(?:'s| is| ends| expires)|(?:the|this|my|our)"
    r"(?: \w+){1,2} (?:is|are|has|have|ends|expires|finishes|arrives|leaves|closes))"
    r"|(?:in|after) (?:an?|half an|a few|a couple of|\d+|one|two|three|five|ten) (?:minute|hour|day|week|month)s?"
    r"|afterwards?|later(?= on| today|\W*$|,))\b"
)
_HOUR = r"(?:at|after|by) \d\d?(?::\d\d)?(?: ?[ap]m|(?<=:\d\d))"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = (
    r"(?:(?:by |after )?(?:tomorrow|tonight)|(?:after )?next (?:week|month|year|\w+day)"
    r"|(?:on|by|after) (?:mon|tues|wednes|thurs|fri"
    r"|satur|sun)day|at (?:midnight|noon)|after (?:"
    + _MONTH
    + r" \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? (?:of )?"
    + _MONTH
    + "))"
    rf"(?: (?:morning|afternoon|evening|night))?(?: {_HOUR}| at (?:midnight|noon))?\b(?!')"
)
LATER_FIRST = pattern(
    rf"(?P<when>{_AFTERWARDS}(?:(?! (?:i|we) )[^,;]){{0,40}}|{_DAY}(?: is \w+)?|{_HOUR}(?: {_DAY})?|later),? "
    r"(?:please |(?:can|could|would) you )*"
    r"(?:forget|delete|erase|remove|wipe|purge|you (?:can|should|may))\b"
)
LATER_NEXT = pattern(
    rf",? (?:but )?(?:only |not until )?(?P<when>{_AFTERWARDS}|{_DAY}|{_HOUR}(?: {_DAY})?)(?![^.!?]*\b(?:i'll|i will))"
)
LATER_LAST = pattern(
    rf"(?: only)? (?P<when>{_AFTERWARDS}(?: [\w']+){{0,5}}"
    rf"|(?:(?<=\d{{3}} )|(?<= it )|(?<=that )|(?<=this )){_HOUR}(?: {_DAY})?)$"
)
NEVER_AGAIN = pattern(rf"\b{NOT}\b.* (?:later|afterwards?)\b")
DAY_LAST = pattern(rf"(?<! for)(?<! from)(?<! of) (?P<when>{_DAY})$")
HAS_OWN_TIME = pattern(rf"\b(?:about|that (?:i|my|we)|{I_SAID})\b")
