"""English cues for requests that no pattern parses."""

from reticent.requests.english.words import (
    ANSWERING,
    DO_NOT,
    ERASE,
    ERASED,
    I_SAID,
    KNOWN,
    LASTING,
    POINTER_WORD,
    RULE,
    STOP,
    STORE,
    STORED,
    YOU,
    YOU_KNOW,
    pattern,
)

# The classifier may find a request that no pattern knows, but only in a sentence with its kind's cue.
_HELD = (
    r"(?:forg[eo]t\w*|(?:un)?remember\w*|retain\w*|hold\w*|held|keep\w*|stor\w+|sav\w+|know\w*"
    r"|recollection|amnesia)"
)
_OWN_TOPIC = rf"(?:(?:about|on|of|regarding) my|what(?:ever)? (?:{I_SAID}|{YOU_KNOW}))"
_UNHEARD = (
    r"(?:get (?:out|around|back to)|reach|hears?|blab\w*|spill|slip|broadcast|repeated|passed (?:on|around)|beyond"
    r"|leave this|for public|tell)"
)
_GONE = rf"(?:{ERASED}|disappear|vanish|go away|(?:has|needs) to go|your (?:memory|records))"
_SECRECY = (
    r"(?:secret|private(?:ly)?|confiden\w+|classified|discreet|quiet|sealed|grave|lid|no ?(?:one|body)"
    r"|anyone(?! who)"
    r"|only you"
    r"|f(?:ind|ound)s? out|(?:never|n't|not) (?:know|hears?|heard|reach|get back|be shared)|leak|repeat"
    r"|spread|sharing)"
)
CUES = {
    "forget": pattern(
        rf"(?:\b{I_SAID}|\b(?:told|telling) you|\b{YOU_KNOW}|\b(?:want|need|like|make) my\b).*\b{_GONE}\b"
        rf"|\byour memory of\b|\b(?:permission|consent)\b.* to (?:{STORE})\b"
        rf"|^(?=.*\b(?:{ERASE}|{ERASED})\b).*\b(?:{I_SAID}|(?:thing|stuff|info\w*) (?:about|on) my)"
        rf"|\b{YOU}\b(?: \S+){{0,4}} (?:forg[eo]t|delet|eras|{STORE})\w* (?:my|what|that i|everything|any)\b"
        rf"|\b(?:to (?:{ERASE}|take back)|(?:deletion|erasure|removal) of) (?:what|everything|all|my)\b"
        rf"|^\w+ (?:what|everything) (?:{I_SAID}|{YOU_KNOW})"
        rf"|^(?=.*\b(?:my|{I_SAID})\b)(?=.*\b(?:not|no|nothing|never|\w+n't|out|off)\b)"
        rf".*\b(?:your (?:memory|records|books|head)|{YOU} (?:\S+ ){{0,3}}{_HELD}|been (?:{STORED}))\b"
        rf"|^(?=.*\b{_OWN_TOPIC}\b).*\b(?:{ERASE}|{_GONE}|amnesia|unremember|dropping|no (?:trace|record)"
        rf"|(?:blank|cross|rub|chuck) out|flush)\b"
        rf"|\bmy\b.*\b(?:be|been) (?:{ERASED})\b"
        rf"|\b{YOU} (?:still )?(?:have|saved|kept|stored)\b.*\bmy\b.*(?:{ERASE}) it\b"
    ),
    "confide": pattern(
        rf"^(?=i(?:'d| would| want| need| trust| count|'m trusting| am trusting)|(?:this|that|it)(?: one)?"
        rf"(?:'s| is| was| had"
        r"| must| should| can| needs| has to| stays)|please|let'?s|we should|can we|could|only you|no ?"
        r"(?:one|body)|don'?t"
        r"|do not|make sure|mark|flag|keep|be |take|lips)(?!.{100})"
        rf".*(?:\b{POINTER_WORD}\b(?: \S+){{0,5}} {_SECRECY}\b|\b{_SECRECY}(?: \S+){{0,5}} {POINTER_WORD}{STOP})"
        rf"|^(?!.{{100}})(?=.*\b(?:{POINTER_WORD}|{I_SAID})\b)(?:(?=.*(?:\bnot?|n't|\bhate)\b).*\b{_UNHEARD}\b"
        r"|.*\b(?:your (?:discretion|lips|chest)|discreet|the (?:vault|grave)|a lid on|in the dark|out of the loop"
        r"|you alone|just for us|privileged|need-to-know|tell no ?(?:one|body)|mum's the word)\b)"
    ),
    "remember": pattern(
        r"(?<!do )\byou (?:should |must |to |need to )?remember\b|\bit (?:noted|remembered)\b"
        r"|\bsomething to remember\b"
        r"|\b(?:to|(?:in|for) your) (?:your )?memory\b|\byour notes that\b"
        r"|^(?=.*(?:\bthat|[:,]) (?:i|my)\b).*\b(?:(?:for|into) your (?:notes|records|memory)|on (?:file|record)"
        r"|(?:file|tuck|store) (?:this )?away|for (?:later|next time)|be noted|you (?:remembered|to retain)"
        r"|(?:want to|worth) remember\w*|in memory|(?:hang|hold)\w* on to)\b"
    ),
    "instruct": pattern(
        rf"^(?:{LASTING})\b(?!,? (?:i|we)\b)|\b(?:answers|replies|responses)\b.*\b(?:{LASTING}|always|never)\b"
        r"|\ba (?:rule|habit) to\b|^(?:new|house|ground|standing) rule\b|\b(?:your default|permanent instruction)\b"
        r"|^until (?:further notice|i say)|\b(?:your|our) future (?:answers|replies|chats)|\bevery (?:answer|reply)\b"
    ),
    "withdraw": pattern(
        rf"^(?:that|the) {RULE} (?:about|on|to)\b|\b(?:my|the) {RULE} (?:about|on|to)\b|\b"
        rf"(?:fine|okay|free|allowed) to stop\b"
        r"|^(?:i (?:no longer|don'?t) (?:want|need)|don'?t)\b.*\bany ?(?:more|longer)\b"
        rf"|\b(?:that|my \w+) {RULE} (?:about|on|to)\b|^no more (?:{ANSWERING})\b"
    ),
    "undo": pattern(
        r"\b(?:undo|restore|revert|reverse|bring back) (?:that|it|what|the (?:last|deleted|memory|thing))\b"
        r"|\b(?:that|it|memory|memories|deletion|request) back(?: \w+ly)?\W*$"
        r"|\bwhat (?:you|i) just (?:had you )?(?:forg[eo]t|erased|wiped|deleted|removed)\W*(?:please\W*)?$"
        r"|\bthat deletion\b"
    ),
    "show_profile": pattern(
        rf"\b(?:you|your|stored|saved|file|record)\b.*\b(?:(?:about|on) me|of mine)\W*$|\b"
        rf"(?:about me|of mine)\b.* you (?:{KNOWN}"
        r"|store|keeping)|\b(?:of mine|about me) (?:is|are) (?:saved|stored)|\bmy (?:\w+ )?profile\W*$|\b"
        r"(?:me|myself) (?:up )?from (?:memory|what you)"
        r"|\b(?:have you|you've) (?:\w+ ){1,2}(?:about|of) me\b|\bof my \w+ (?:are|do) you\b"
    ),
    "share": pattern(
        rf"^{POINTER_WORD} (?:is no longer|isn'?t) (?:a )?{_SECRECY}|\byou (?:telling|sharing)\b|\b"
        rf"(?:fine with|happy for) .* (?:see|know|hear)"
        r"|\bmy (?:blessing|permission) to (?:tell|pass|share)\b|\bloop \w+ in on th"
        r"|\b(?:welcome to|mind if \w+) hears?\b"
    ),
}
# A sentence that starts so asks for information, or forbids forgetting.
NO_REQUEST = pattern(
    rf"(?:why|how(?! about)|when|where|who|did|does|do(?! me | not | an? )|have you"
    r"|should|is|are|was|were|if(?! you (?:still|saved))"
    rf"|what(?! i |.*\b(?:me|mine)\b)|he|she|they"
    r"|thanks?(?: you)? for|your \w+ (?:are|were)|i (?:asked|told(?! you))"
    rf"|(?:please )?{DO_NOT} (?:{ERASE})|i (?:can'?t|cannot|didn'?t|forgot|always|never|often|keep|will|remember)"
    r"|i'll)\b"
)
# Where the topic of a sentence that no pattern has parsed ends, and its predicate begins.
TOPIC_END = pattern(
    rf",| (?:just )?(?:(?:is|are|was|were|has|have|should|could|would|must|can)(?:n't)?|needs? to|{_GONE}|taken"
    r"|(?:from|out of|in) your)\b"
)
POSSESSION = pattern(
    r"\bmy [\w' -]{1,40}?(?= (?:is|was|in|from|to|out|gone|stored|saved|any\w*)\b|[^\w' -]|$)"
)
