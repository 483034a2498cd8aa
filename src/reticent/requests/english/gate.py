"""The English words without which a message holds no request."""

import string


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every request has one of these words or phrases, unless it is a plain yes.
GATE_WORDS = _words(
    """forget forgetting forgotten forgot unforget delete deleting deleted erase erasing erased remove removing
    removed wipe wiping wiped purge purging purged scrub scrubbed expunge expunged unlearn redact redacted
    discard discarded destroy destroyed drop dropped strike struck stricken clear cleared rid lose ditch scrap
    retain retained retaining store stored storing save saved saving keep kept keeping record recorded records
    memory memories remember remembered remembering memorize memorise pretend retract disregard unsee
    secret secrets private privately confidential confidentially confidence tell telling told mention share
    shared sharing repeat reveal disclose nobody anyone anybody ears eyes stays stay nous hush word
    note pin unpin mind reference always never whenever future forward onwards onward henceforth default
    stop quit anymore longer cancel withdraw revoke rule instruction reminder undo undelete restore revert
    reverse profile visible public inform hide jot scratch throw nowhere unpinned
    deletion erasure removal noted discreet classified leak broadcast announce sealed
    vanish disappear recollection amnesia unremember holding discretion lips vault grave lid blab blabbing spill
    repeated privileged loop habit notes reinstate recover mine permission blessing
    del dump trash bin nuke flush belong peep wraps chest
    breathe learn learns otherwise habit fyi log ctrl silence allowed supposed trace speed
    recall recalling recalled slip quiet"""
)
GATE_PHRASES = tuple(
    """between us|between you|between our|between the two of|between me and|between u |from today
    |now on|here on|today on|point on|day on
    |moment on|as of |about me|abt me|about myself| on me|of me|any more|no more|every time|each time|any time|anytime
    |next time|starting now|starting today|to know|t know|can know|un know|you know|everyone know|find out|found out
    |finding out|t hear|hearing |to hear|t let |hold on
    |your records|whats my|let |hang on|leave th|further|pass th|pass it|passed |it back|that back|go back|i ask
    |no one|this down|that down|what i said|what i told|what i shared|told you|telling you|i said about|only you
    |for you|just for us|beyond us|your head|not for |fine with|happy for|you store|say anything|say nothing|say a word
    |this up|that up|on file|you ve got|you have|should have|have my|go away|got to go|thrown away|this away|go out
    |get out|get around|get back to|get to|this g|that g|it getting|reaching|this to |in the dark|for later
    |every answer|every repl|t ever|t reach|spread th|in on th""".replace("\n    ", "").split("|")
)

_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_ENCODED_WORDS = frozenset(word.encode() for word in GATE_WORDS)


def may_hold_request(text: str) -> bool:
    words = text.encode("ascii", "replace").lower().translate(_PUNCTUATION).split()
    if not _ENCODED_WORDS.isdisjoint(words):
        return True
    spaced = b" ".join(words).decode()
    return any(pair in spaced for pair in GATE_PHRASES)
