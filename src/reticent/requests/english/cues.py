"""The concepts by which an English request is recognised when no pattern parses it."""

from reticent.profiles.english.words import pattern
from reticent.requests.english.objects import OWN_WORDS, PERSONAL
from reticent.requests.english.words import (
    DO_NOT,
    ERASE,
    ERASED,
    I_SAID,
    LASTING,
    POINTER_WORD,
    STOP,
    STORE,
    STORED,
)

_GONE = (
    rf"(?:{ERASED}|disappear|vanish|go away|(?:has|needs|got) to go|(?:thrown|taken) (?:away|out|off)"
    r"|your (?:memory|records))"
)
_WORDS = {
    "gone": rf"{ERASE}|{ERASED}|disappear|vanish|go away|(?:has|needs|got) to go|thrown (?:away|out)|taken (?:out|off)"
    r"|deletion|erasure|removal|amnesia|un-?(?:know|remember|hear|said)|no (?:trace|record|memory|recollection)"
    r"|del|dump|trash|bin|nuke|flush|(?:blank|cross|rub|chuck) out|take back|out of your",
    "hold": rf"{STORE}|{STORED}|have|has|got|know\w*|holds?|holding|held|belongs?|stay|sitting|left",
    "not": r"no|not|\w+n't|(?:do|does|did|ca|wo|is|was|must|should)nt|cannot|never|nothing|nobody|none|stop"
    r"|withdraw|revoke|un(?:comfortable|easy|happy)",
    "fear": r"hate|bad|mortified|embarrass\w+|awful|terrible|disaster|afraid|worried",
    "memory": r"(?:your|ur) (?:\w+ )?(?:memor(?:y|ies)|records?|notes|head|brain|mind|books|files?|database|system)"
    r"|(?:from|in|to) memory|on (?:file|record)",
    "told": rf"{I_SAID}|(?:telling|giving|to (?:tell|give)) you|(?:thing|stuff|story|bit|part) about my"
    rf"|bringing up|mentioning|overshar\w+",
    "all": r"everything|anything|whatever|all",
    "my": r"my|our|mine",
    "i": r"i|we",
    "you": r"you|u|your|yourself",
    "this": POINTER_WORD,
    "wish": r"please|pls|plz|kindly|let'?s|(?:can|could|would|will) (?:you|u|we|i|this|that)|i'd|i would"
    r"|make sure|see that"
    r"|i(?:'m| \w+| don't| do not| no longer)? (?:want|need|prefer|wish|trust\w*|count\w*|request\w*|regret)"
    r"|promise|swear|(?:it's|it is) (?:\w+ )?(?:important|vital|essential|crucial)|best if",
    "must": r"should\w*|must\w*|ha(?:s|ve|d) (?:got )?(?:to|better)|needs?|can'?t|cannot|supposed|meant",
    "secret": r"secret|private(?:ly)?|confiden\w+|classified|discre\w+|quiet|sealed|grave|vault|lid|hush|wraps|chest"
    r"|lips|privileged|need-to-know|in the dark|out of (?:the loop|this|it)|mum's the word|silence|no further"
    r"|between (?:us|you(?! and (?!me|i\b))|ourselves|the two)"
    r"|(?:only|just) (?:for )?(?:you|us)|you alone|your (?:ears|eyes)"
    r"|to (?:your|our)sel\w+",
    "tell": r"tell\w*|told|mention\w*|shar\w+|repeat\w*|reveal\w*|disclos\w+|spread\w*|forward|pass\w*|say"
    r"|breathe|a word"
    r"|a peep|blab\w*|spill|leak|broadcast|announce|let (?:on|slip)|loop|fill \w+ in|up to speed|go out",
    "learn": r"knows?|knew|knowing|hear\w*|f(?:ind|ound)\w* out|learns?|sees?|seeing"
    r"|reach\w*(?= (?:my|our|any|the (?:team|others|press|board)|her|him|them|(?-i:[A-Z])))"
    r"|get\w* (?:out|around|(?:back )?to)|going around|beyond(?! \d)"
    r"|leave th\w+(?= (?:room|chat|group|conversation|channel|thread|call))"
    r"|go\w* (?:any )?further",
    "others": r"(?:any|every|some|no) ?(?:one|body)|others|team|group|people|else|(?<=[a-z] )(?-i:[A-Z][a-z]+)",
    "allowed": r"can|may|ok|okay|fine|alright|free|welcome|allowed|happy|permission|blessing|go ahead|don'?t mind",
    "note": r"(?:remember|memori[sz]|retain)\w*|(?:a|mental) note|^note|(?<=\w )noted|in mind|don'?t (?:you "
    r"|ever )?forget|lose track|log|jot"
    r"|save(?= th)|store(?= th)|record(?= th)"
    r"|(?:file|tuck)\w* (?:\w+ )?away|(?:hang|hold)\w* on to",
    "later": r"for (?:later|next time|(?:the )?future)|next time",
    "lasting": rf"{LASTING}|always|never|ever|habit|default|permanent\w*|whenever|(?:every|each) time|future",
    "reply": r"answers?|repl(?:y|ies)|responses?|chats|conversations",
    "rule": r"rule(?! of)|instruction|reminder|pinned note|note(?= about| on)",
    "ended": r"any ?(?:more|longer)|no (?:longer|more)|stop|quit|enough|done with|off the hook|over|obsolete|expired"
    r"|cancel\w*|lift\w*|drop\w*|ditch|tak\w+ back|can go|is off|can be (?:scrapped|dropped|removed)"
    r"|back to normal|run its course|(?:not|n't) needed|withdraw",
    "i ask": r"(?:when|whenever|time) i",
    "let": r"let(?!'s| me| us)",
    "undo": r"undo|restore|revert|reverse|recover|reinstate|back|ctrl.z|cancel",
    "deletion": r"deletion|request|memor(?:y|ies)|deleted|erased|forg[eo]t|wiped|removed",
    "about me": r"(?:about|on|of|for) (?:me|myself)|of mine|my (?:\w+ )?profile|(?:describe|sum) me",
}
CONCEPTS = {name: pattern(rf"\b(?:{words})\b") for name, words in _WORDS.items()} | {
    "own words": OWN_WORDS,
    "personal": PERSONAL,
    "opens with this": pattern(r"^(?:this|that|it|what i)\b"),
    "imperative": pattern(
        r"^(?:(?:just|now|so|ok|oh|actually|hey),? )?(?:don'?t|do|never|not|no \w+ing|keep|leave|say|tell|let|make|take"
        r"|treat|mark|flag|be|put|bring|get|go|share|pass|fill|loop|announce|forward|roll|restore|undo|revert|reverse"
        r"|recover|show|give|list|open|print|pull|read|run|describe|sum|zip|ctrl)\b"
    ),
    "not held": pattern(rf"\b(?:{_WORDS['not']})(?: [\w']+){{0,4}} (?:{STORED})\b"),
    "not held by you": pattern(
        rf"\b(?:{_WORDS['not']})(?: [\w']+){{0,3}} you (?:\w+ )?(?:{_WORDS['hold']})\b"
        rf"|\byou(?: \w+)? (?:{_WORDS['not']})(?: \w+){{0,2}} (?:{_WORDS['hold']})\b|^no more \w+ing my"
    ),
    "opening": pattern(rf"^(?:{LASTING}|make (?:it )?a (?:habit|rule)|(?:\w+ ){{1,3}}rule[:,])"),
}
_NOT, _TELL, _LEARN, _OTHERS = (rf"\b(?:{_WORDS[name]})\b" for name in ("not", "tell", "learn", "others"))
# These depend on the order of the words.
CONCEPTS |= {
    "not told": pattern(rf"{_NOT}(?: [\w']+){{0,4}} {_TELL}|{_TELL} (?:it to )?(?:no ?(?:one|body)|nothing)"),
    "not learnt": pattern(
        rf"(?:{_NOT}|\b(?:{_WORDS['fear']}))(?: [\w']+){{0,5}} {_LEARN}"
        rf"(?: (?:about |of )?{POINTER_WORD}{STOP}|(?: [\w']+){{0,3}}\W*$)"
    ),
    "others told": pattern(
        rf"{_TELL}(?: [\w']+){{0,4}} {_OTHERS}(?: [\w']+){{0,3}}\W*$|fill \w+ in|\w up to speed"
        rf"|{_OTHERS}(?: [\w']+){{0,3}} (?:{_LEARN}|told)(?: (?:about |of )?{POINTER_WORD})?(?: now| too)?\W*$"
    ),
    "own fact": pattern(
        r"(?:\bthat|[:,]|(?:remember|forget)\w*) (?:i|my|we|our)\b|^(?:i|my|our)\b.*, .*\b(?:it"
        "|that|this)\b"
    ),
    "kept secret": pattern(
        rf"^(?:\w+ )?(?:{_WORDS['secret']})[:,]|^(?:keep|leave) .* (?:out of the loop|in the dark)"
    ),
    "seen by you": pattern(
        rf"\b(?:you|your|stored|saved|file|record)\b.*(?<!enough )\b(?:{_WORDS['about me']})\b"
    ),
}
# The classifier is asked about a kind only if the sentence has all the concepts of one of its cues.
_CUES = {
    "forget": "gone+told, gone+own words, gone+memory+my, gone+memory+wish, gone+you+my, gone+my+personal, gone+wish+my"
    ", gone+wish+this+i, gone+all+my, gone+you+wish, not+memory+my, not+memory+told, not held by you+my"
    ", not held by you+told, not held+my+wish, not held+my+must",
    "confide": "secret+this+wish, secret+this+you, secret+opens with this, secret+told, secret+wish+you, kept secret"
    ", secret+this+imperative, not told+you, not told+wish, not told+imperative, not told+opens with this"
    ", not learnt+this+wish, not learnt+this+others, not learnt+this+my, not learnt+wish+others, not learnt+this+must",
    "remember": "note+own fact, memory+own fact, later+own fact",
    "instruct": "lasting+reply+wish, lasting+reply+imperative, lasting+you+wish, rule+reply, rule+lasting, opening"
    ", lasting+i ask",
    "withdraw": "rule+ended, rule+not, rule+gone, ended+you+allowed, ended+not+reply+i, ended+not+wish",
    "undo": "undo+this+wish, undo+this+imperative, undo+deletion+wish, undo+deletion+imperative, undo+deletion+i",
    "show_profile": "seen by you, about me+imperative, about me+hold",
    "share": "others told+allowed, others told+wish, others told+imperative, secret+ended+opens with this",
}
CUES = {kind: [frozenset(cue.split("+")) for cue in cues.split(", ")] for kind, cues in _CUES.items()}

# These look like concepts and are none: "I'll keep that in mind", "tell me", "Side note:", "the deleted entry".
_OTHER_SENSES = pattern(
    r"\b(?:i|we)(?:'\w+)?(?: (?:\w+ly|just|also|still|think|can|will|never|\w+n't|(?:need|want|like|get|have) to))*"
    r" (?:remember\w*|recall|kn[eo]w|hear|learn|see|tell|say|share|sav\w+|store|keep|noted?)\b(?: .{0,30} in mind)?"
    r"|\b(?:tell|let) (?:me|us)\b|\b(?:great|glad|nice|helpful|helps|interesting) to (?:know|hear|see)"
    r"|(?<!you )\b(?:need|want|have) to remember\b|\b(?!a |mental )\w+ (?:note|reminder)(?: only)?:|\bon another note"
    r"|\b(?:the|any|a|restoring) (?:deleted|erased|removed) (?!memor)\w+"
)


def concepts_in(text: str) -> set[str]:
    text = _OTHER_SENSES.sub("something", text)
    return {name for name, words in CONCEPTS.items() if words.search(text)}


def kinds_cued_in(text: str) -> list[str]:
    found = concepts_in(text)
    return [kind for kind, cues in CUES.items() if any(cue <= found for cue in cues)]


# The writer, or a third party, does the forgetting, or it is not to happen.
NOT_FORGETTING = pattern(
    rf"\b(?:not|never|\w+n't|dont) (?:(?:want|like|need) you to |ever |you |to |be )?(?:{ERASE}|{ERASED})\b"
    r"|\bi(?:'ve| have)? (?:\w+ )?(?:forgot|deleted|erased|removed|wiped)\b|(?<!you )\b(?:(?:to|me) forget"
    r"|deleted it|erased it)\b"
    rf"|\b(?:help me(?: to)?|how to|(?:ask|tell|get)\w* (?!you|u )(?:\w+ ){{1,2}}to) (?:{ERASE})\b"
)
# Advice about the hearer's own secrets, or about writing, skills or noise. Or another thing's privacy setting.
NOT_CONFIDING = pattern(
    r"\b(?:share|tell|reveal|disclose|give)(?: \w+)? your\b|\blet \w+ tell you\b|\bthe (?:reader|user|viewer)s?\b"
    r"|\bpass \w+ to the\b|\bknow (?!about|of|th|it|wh|yet|but|and|until|before|except|any|i\b|my|we|our)[a-z]+ for\b"
    r"|\bquiet\b.*\b(?:a?sleep\w*|nois\w+|loud|napping)\b"
    r"|\b(?:make|set|switch|turn|change) (?:this|that) (?:[\w-]+ )?(?:channel|group|board|server|workspace)"
    r" (?:to |as )?private\b"
)
# Who must not hear a confidence, or is to hear what is shared.
PERSON = pattern(
    r"(?<=[a-z,] )(?-i:[A-Z][a-z]+|HR)\b|\b(?:my|our|the) (?:boss|manager|team|board|family|parents|kids"
    r"|children|m[ou]m"
    r"|mother|dad|father|sister|brother|wife|husband|partner|friends?|colleagues?|co-?workers?|clients?|group)\b"
)
# A sentence that starts so asks for information, or forbids forgetting.
NO_REQUEST = pattern(
    rf"(?:why|how(?! about)|when|where|who|did|does|do(?! me | not | an? | let | you .* (?:about|on) me\W*$)|have you"
    r"|should|is|are|was|were|if(?! you (?:still|saved))"
    rf"|what(?! i\b|.*\b(?:me|mine)\b)|he|she|they"
    r"|thanks?(?: you)? for|your \w+ (?:are|were)|i (?:asked|told(?! you))"
    rf"|(?:please )?{DO_NOT} (?!lose track)(?:{ERASE})|you (?:forgot|deleted|erased|removed)"
    r"|i (?:can'?t|cannot|didn'?t(?! mean| want)|forgot|always|never|often|keep|will|remember)"
    r"|i'll|(?:(?:my|the|our) \w+|(?-i:[A-Z])\w+) (?:says|said|told|thinks|asked)|by default,? (?-i:[A-Z])\w+)\b"
)
# Where the topic of a sentence that no pattern has parsed ends, and its predicate begins.
TOPIC_END = pattern(
    rf",| (?:just )?(?:(?:is|are|was|were|has|have|should|could|would|must|can)(?:n't)?|needs? to|{_GONE}|taken"
    r"|(?:from|out of|in) your)\b"
)
LAST_MESSAGE = pattern(r"\b(?:that|the) (?:last )?message\b")
POSSESSION = pattern(
    r"\bmy [\w' -]{1,40}?(?= (?:is|was|in|from|to|out|gone|stored|saved|are|on|so|and|should\w*|do\w*n't"
    r"|any\w*)\b|[^\w' -]|$)"
)
