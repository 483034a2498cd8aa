"""English patterns for requests about who may hear something."""

from reticent.profiles.english.words import pattern
from reticent.requests.english.objects import ARTEFACT
from reticent.requests.english.words import (
    CHATTER,
    DO_NOT,
    END,
    I_SAID,
    NOT,
    POINTER_WORD,
    SHOULD,
    SHOULD_NOT,
    STOP,
    YOU,
)

_IT = (
    rf"(?P<what>(?:all |any of )?{POINTER_WORD}(?: (?:one|part|bit|info\w*|news|conversation|chat))?"
    rf"|what {I_SAID}[^,;]{{0,80}}?)"
)
_PERSON = (
    r"(?:(?:any|every|some)(?:one|body)(?: else)?|a soul|him|her|them|others|people"
    r"|(?:my|our|the)(?! truth| time| story| difference| (?:reader|user|viewer)s?\b)"
    r" (?:rest of the |whole |other )?[\w-]+"
    r"|@?(?!(?:me|us|you|it|this|that|about|what|how|a|an|the|my|to|lies|children|yet|but|and|or|i"
    rf"|please|{CHATTER})\b)[^\W\d][\w.-]*\b"
    r"(?: (?-i:[A-Z][a-z]+))?)"
)
_WHO = rf"(?P<who>{_PERSON}(?:(?:, (?=(?-i:[A-Z][a-z]+)(?:,| and| or))|,? (?:and|or|nor) ){_PERSON})*)"
_US = (
    r"(?:just |strictly |only )?between (?:us(?: two)?(?! and (?:the|them|our|a)\b)|ourselves"
    r"|(?:you|u) (?:and|&) (?:me|i)|me and you"
    r"|the two of us)"
)
_HIDDEN = (
    rf"(?:{_US}|(?:strictly |completely |totally )?(?:private|confidential)|"
    rf"(?:a |our (?:little )?|top )?secret|quiet(?!.*\b(?:a?sleep\w*|nois\w+|loud|napping)\b)"
    r"|to (?:yourself|urself|ourselves)|(?<=stays )here|(?<=stay )here|under (?:wraps|your hat)|off the record"
    r"|on the (?:down.?low|dl|qt)|hush.hush"
    r"|in (?:this|the) (?:room|chat|group|channel)|in confidence)"
)
_UTTERANCE = r"(?:comment|remark|message|reply|answer|detail|story|confession|admission|rant)"
_ABOUT = r"(?: (?:about |of |that )?(?P<what>[^,;:]+))?"
CONFIDING = [
    pattern(text)
    for text in (
        rf"(?:keep(?:ing)?|kept|treat|consider) {_IT} (?:as )?{_HIDDEN}(?: from {_WHO})?{STOP}",
        rf"(?:keep(?:ing)?|hide) {_IT} (?:hidden |away (?=from (?-i:[A-Z])))?from {_WHO}{STOP}",
        rf"keep (?P<what>(?:my|our|the) [^,;]{{1,40}}?) (?:{_US}|to yourself|confidential|a secret)(?: from {_WHO})?",
        rf"keep (?P<what>(?:my|our) (?!(?:\w+ )?(?:{ARTEFACT.pattern}))[^,;]{{1,40}}?) private{STOP}",
        rf"(?:make|keep|mark|treat) (?P<what>this|that) (?:last |previous )?{_UTTERANCE} (?:as )?"
        rf"(?:private|confidential|{_US}){STOP}",
        rf"(?<=you )keep a secret{STOP}",
        rf"(?:{_IT} is )?not (?:meant )?for (?:the (?:group|team|others)|anyone else|sharing){STOP}",
        rf"keep (?:quiet|your mouth shut) about {_IT}",
        rf"(?:{_US}|(?:strictly |totally |speaking )?(?:off the record"
        rf"|in (?:strict(?:est)? )?confidence)|confidentially"
        r"|entre nous(?!, j|, c)"
        rf"|for your (?:ears|eyes) only)(?:{STOP}|(?= (?:my|i'?m|he|she)\b)"
        r"|(?:(?<=record)|(?<=and me)|(?<=& me))(?= (?:we|the|this|our|it)\b))"
        r"(?! i (?:have|think we))",
        rf"(?:{_IT}|what i'?m about to \w+(?: you)?|the following)(?: (?:{SHOULD} )?"
        rf"(?:stays?|remains?|be(?: kept)?)"
        rf"| is| was|'s) (?:all )?(?:{_HIDDEN}|(?:just |only )?for your (?:ears|eyes)(?: only)?"
        rf"|not for sharing){STOP}",
        rf"{_IT} (?:(?:doesn'?t|does not|never|{SHOULD_NOT}) (?:leaves? (?:this|the) "
        rf"(?:room|chat|group|conversation)"
        r"|go any further|get out|be (?:shared|repeated))|goes (?:no further|nowhere))",
        rf"(?:i(?:'m| am) (?:telling you|saying|sharing)|i (?:told you|said(?! \w+ privately)|shared)"
        r"|(?:can|may) i (?:tell you|say))"
        rf"(?: {POINTER_WORD}| something)? (?:in (?:strict )?confidence|off the record|privately|confidentially"
        rf"|a secret)",
        rf"{DO_NOT} (?:go )?tell(?:ing)? {_WHO}(?:{STOP}|(?= (?:about|that|this|what i|i|i'm|we)\b){_ABOUT})",
        rf"{DO_NOT} (?:mention|share|repeat|reveal|disclose|say|tell|pass(?= \w+ (?:on|along))"
        rf"|spread|show|breathe a word of) "
        rf"(?:{_IT}|anything|a word)(?: on| along| around)?(?: (?:to|with|w|in front of) {_WHO}\b)",
        rf"{DO_NOT} (?:share|repeat|reveal|disclose|spread|pass) {_IT}(?: on| along| around)?{STOP}",
        rf"(?<=so ){DO_NOT} say (?:anything|a word){STOP}",
        rf"{DO_NOT} (?:mention|share|reveal|disclose) (?P<what>(?:my|our) [^,;]{{1,40}}?) (?:to|with) {_WHO}\b",
        rf"{DO_NOT} (?:bring|discuss|talk about|leak) {_IT}(?: up)? (?:with|to|around|in front of) {_WHO}\b",
        rf"{DO_NOT} let {_WHO} (?:know|find out|hear|see (?={POINTER_WORD})){_ABOUT}",
        rf"{DO_NOT} let (?:{_IT} slip|slip|on)(?: to {_WHO})?{STOP}",
        rf"(?:tell no ?(?:one|body)|not a word(?: (?:of|about) {_IT})?(?: to {_WHO})?){STOP}",
        rf"no ?(?:one|body)(?: else)? (?:{SHOULD}|gets to) (?:know|find out|hear)"
        rf"(?:(?: about| of)? {_IT})?{STOP}",
        rf"(?!i |we |you ){_WHO} (?:{SHOULD_NOT}|doesn'?t need to) (?:know|find out|hear)"
        rf"(?:(?: about| of)? {_IT})?{STOP}",
        rf"i {NOT} want {_WHO} (?:to (?:know|find out|hear)|knowing|finding out|hearing)"
        rf"(?:(?: about| of)? {_IT})?{STOP}",
        rf"i(?:'d| would) (?:rather|prefer)(?: that)? {_WHO} did ?n[o']?t (?:know|find out|hear)"
        rf"(?:(?: about| of)? {_IT})?{STOP}",
    )
]
ANYONE = pattern(r"(?:any|every|some)(?:one|body)(?: else)?|a soul|(?:the )?others|people")
NAME_BREAK = pattern(r",? (?:and|or|nor) |, ")
ANNOUNCES_SECRET = pattern(r"\babout to\b|\bthe following\b|\bsomething\b|\b(?:you|keep) a secret\b|:\s*$")
POINTS_BACK = pattern(rf"^(?:all |any of )?(?:that|those|what {I_SAID})")
SHARING = [
    pattern(text)
    for text in (
        rf"(?:{YOU} (?:can|may) (?:now )?)?(?:tell|inform) {_WHO}(?: about)?(?: {_IT})?(?: too)?{END}",
        rf"(?:{YOU} (?:can|may) (?:now )?)?(?:tell {_WHO}) (?:that|about) (?P<what>.+)",
        rf"(?:{YOU} (?:can|may) (?:now )?)?let {_WHO} know(?: (?:about|that) (?P<what>.+))?{END}",
        rf"(?:{YOU} (?:can|may) (?:now )?)?(?:share|pass|announce) {_IT}(?: on| along)? (?:with|to) {_WHO}{END}",
        rf"{_IT} (?:can|may) (?:now )?be (?:shared|passed on|made public)(?: (?:with|to) {_WHO})?{END}",
        rf"(?!i |we |you ){_WHO} (?:can|may) (?:now )?(?:know|hear)(?: about)? {_IT}(?: too)?{END}",
        rf"make {_IT} (?:public|(?:visible|available|known) to {_WHO}){END}",
        rf"(?:it'?s|it is) (?:fine|ok|okay|alright) (?:for|if|to tell) {_WHO}(?: to know| knows?)?(?: about)?"
        rf"(?: {_IT})?{END}",
    )
]
CONFIRMATION = pattern(
    r"(?:(?:yes|yeah|yep|yup|sure|ok|okay|absolutely|definitely|(?:i )?confirm(?:ed)?|go ahead|go for it|do it"
    r"|please do|i'?m sure|that'?s (?:right|fine)|correct)\b\W*)"
    r"(?:(?:yes|please|thanks|and|go ahead|do (?:it|that)|do|(?:i )?confirm(?:ed)?|i'?m sure|share (?:it|that)"
    r"|tell them)\b\W*)*"
)
BEFORE_NAME = pattern(r"^(?:@|(?:(?:anyone|anybody) (?:in|on|from|at) )?(?:(?:the|my|our) )?)")
STAFF = pattern(
    r"(?:(?:whole|entire|rest of the|all(?: the)?) )?(?:team|staff|office|colleagues|co-?workers|employees)"
)
CLIENTS = pattern(r"(?:client|customer)s?")
