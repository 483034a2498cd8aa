"""What a message's wording says about its place in a conversation. The word lists are English."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n+")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
# Scripts without spaces count by pairs of characters.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[\w']+")
# The same, and three times as fast.
_ASCII_WORD = re.compile(r"[0-9A-Za-z_']+")
_QUESTION_START = re.compile(
    r"(?i)(?:(?:what|where|who|which)(?:'?s| is| are| was| were| do| does| did| should)|how (?:do|does|did|long|much"
    r"|many|old|can|should)|(?:when|why) (?:is|are|was|do|does|did)|(?:do|did|can|could|should|have) (?:i|you|we)"
    r"|remind me|tell me)\b[^,]*$"
)
_TALK = r"(?:talk|chat|discuss|speak|spoke|work|cover|say|said|tell|told|ask|do|decid|agree|mention)\w*"
_EARLIER = r"(?:before|earlier|previously|recently|lately|last|just now|so far|the other day|yesterday|today)"
_RECAP = re.compile(
    r"(?i)\b(?:(?:last|previous|earlier|recent|prior|past) (?:conversation|chat|session|discussion|talk)s?"
    r"|(?<!the )last time|last time we (?:spoke|talked|chatted)"
    r"|where (?:were|was) (?:we|i)(?=\W*$| again)|where (?:did |had )?(?:we|i) (?:leave|left|stop\w*|get to|got to)"
    r"|catch me up|as i was saying|(?:recap|continue|carry on|resume|go on|keep going)(?=(?: please)?\W*$)"
    rf"|what (?:\w+ ){{0,2}}(?:we|i|you) (?:\w+ ){{0,2}}{_TALK}(?: (?:about|on|you|me|to))*(?=\W*$| {_EARLIER}| again))"
    r"|^\W*(?:(?:hi|hello|hey)\W+)?(?:(?:hi|hello|hey|me) again|i'?m back)\W*$"
)
_RECAP_WORDS = re.compile(
    rf"(?i)\b(?:{_TALK}|{_EARLIER}|what|were|about|time|again|please|remind|summari[sz]e|hello|sorry|okay)\b"
)
_CONTINUES = re.compile(r"(?i)\W*(?:and|but|so|or|also|then|what about|how about|what else|same)\b")
_REFERS_BACK = re.compile(
    r"(?i)\b(?:he|him|his|she|her|hers|they|them|their|those|(?<!is )(?<!are )there(?! (?:is|are|was|were))"
    r"|(?<!time is )it(?! \w+ to\b)|its|(?:that|this|these)(?= (?:one|place|again|is|was)|\W*$)"
    r"|(?:is|was|did|does|about) that|(?:the|which) (?:\w+ )?ones?|the same|the other)\b"
)
_COURTESY = re.compile(
    r"(?i)(?:\W*(?:hi|hello|hey|good (?:morning|evening|night)|thanks|thank you|thx|ty|cheers|bye|great|cool)\b)+\W*"
)
_ABOUT_SELF = re.compile(r"(?i)\b(?:i|my|me)\b")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]")
_FRAGMENT_WORDS, _SHORT_REPLY_WORDS, _QUESTION_WORDS = 3, 12, 25


def is_only_question(text: str) -> bool:
    """Whether a message asks something and tells nothing."""
    return _is_within(text, _QUESTION_WORDS) and all(map(_is_question, _sentences(text)))


def last_question(text: str) -> str | None:
    return next(filter(_is_question, reversed(_sentences(text[-1000:]))), None)


def is_short_reply(text: str) -> bool:
    """Whether a message may be too short to understand without the one before it."""
    return _is_within(text, _SHORT_REPLY_WORDS)


def is_bare_reply(text: str) -> bool:
    """Whether a message, such as "yes please", means something else after each question."""
    return _is_within(text, _FRAGMENT_WORDS)


def asks_for_recap(query: str) -> bool:
    """Whether it asks about the last conversations as such, which no search by subject would find."""
    return _RECAP.search(" ".join(query[-300:].replace("\u2019", "'").split())) is not None


def asks_only_for_recap(query: str) -> bool:
    """Whether it also names no subject, as "what did you recommend last time?" does."""
    if not (_is_within(query, _SHORT_REPLY_WORDS) and asks_for_recap(query)):
        return False
    return all(len(word) <= 3 for word in _WORD.findall(_RECAP_WORDS.sub("", _RECAP.sub("", query))))


def is_courtesy(query: str) -> bool:
    """Whether it is only a greeting or thanks."""
    return _is_within(query, _SHORT_REPLY_WORDS) and _COURTESY.fullmatch(query) is not None


def is_follow_up(query: str) -> bool:
    """Whether it leans on the turns before it. A pronoun after a name is taken to mean that name."""
    if not _is_within(query, _QUESTION_WORDS) or is_courtesy(query):
        return False
    pronoun = _REFERS_BACK.search(query)
    refers_back = pronoun is not None and not _NAME.search(query[: pronoun.start()])
    is_fragment = _is_within(query, _FRAGMENT_WORDS) and not _ABOUT_SELF.search(query)
    return refers_back or is_fragment or _CONTINUES.match(query) is not None


def _is_question(sentence: str) -> bool:
    return sentence.endswith(_QUESTION_MARKS) or _QUESTION_START.match(sentence) is not None


def _is_within(text: str, most_words: int) -> bool:
    words = _ASCII_WORD if text.isascii() else _WORD
    return len(text) <= 20 * most_words and len(words.findall(text)) <= most_words


def _sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]
