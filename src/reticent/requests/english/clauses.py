"""English patterns for where a clause starts, and what kind of clause it is."""

from reticent.profiles.english.words import pattern
from reticent.requests.english.words import CHATTER, WANT, YOU

# Where a clause may start, and what may stand before its verb.
CLAUSE_START = pattern(r"[,;:]\s+|\s[-\u2013\u2014]{1,2}\s+|\u2014|\(|\s(?=(?:but|so|and|please|pls)\s)")
BARE_AND = pattern(r"and (?!please|pls|don'?t|do not|never|keep th|from now|(?:can|could) you)")
FILLER = pattern(
    r"(?:[\s*\u2022-]|@\w+[,:]?|(?:oh|ok|okay|so|well|hi|hey|also|and|but|btw|ps|anyway|actually|yeah|yes|um|oops"
    r"|wait|no+(?=,| no| wait| undo)|sorry|now|then|just|hm+|ugh|look|listen|again|seriously|by the way"
    r"|u+m+|uh+|ah+|erm?|who+ps|yikes|omg|yo|nvm|alright|right|fyi|thanks(?=[,!]| now| also)|(?:hang|hold) on(?! ?to)"
    rf"|(?!pl[sz])(?:{CHATTER})"
    r"|on second thoughts?)\b[,:!]?)*"
)
POLITE = pattern(
    rf"(?:(?:please|pls|plz|kindly|also|just|now|go ahead and|do(?= remember| forget| keep)"
    rf"|let'?s(?= keep| pretend i)|how about {YOU}|i wish {YOU}(?:'d| would)"
    rf"|(?:can|could|would|will) {YOU}(?: (?:possibly|maybe|mind|be able to))?|(?:can|could) we(?= keep)"
    rf"|be so (?:kind|good) as to|do {YOU} (?:mind|think you could)|{WANT} (?:for )?{YOU} to|i(?:'m"
    rf"| am) (?:asking|begging) {YOU} to"
    rf"|i (?:ask|request|insist) that {YOU}|(?:is it|would it be) possible (?:for you )?to"
    rf"|(?:is there )?any (?:chance|way) {YOU} (?:can|could)|{YOU} (?:need to|have to|must|should|had better)"
    rf"|{YOU}(?:'ll| will) (?:want|need|have) to(?= remember)"
    rf"|{YOU} (?:can|may)(?= (?:now |safely |also )?(?:forget|delete|erase|remove|drop|discard|wipe))"
    rf"|i(?:'d| would) (?:rather|prefer|appreciate|be grateful)(?: it)?(?: if| that)? {YOU}(?: could| would|'d)?"
    rf"|(?:make sure|be sure|promise(?: me)?|try)(?: to| (?:that )?{YOU}(?:'ll| will)?)|feel free to|time to"
    r"|(?:do me a favou?r|be a \w+) and|(?:can|could) we(?= delete| erase| forget| wipe)"
    rf"|it(?:'d| would) be (?:great|nice|good|best) if {YOU}(?: could| would)?|is there (?:a|any) way (?:for you )?to"
    r"|permanently|completely|immediately|fully|safely),? )*"
)
NOT_A_STATEMENT = pattern(
    r"^(?:what|where|when|why|who|which|how|can you|could you|write|give|show|make|find|list|explain|translate"
    r"|tell me|help|suggest|draft|book|add)\b|^[^.!]*\?\s*$"
)
SMALL_TALK = pattern(
    r"(?:(?:ok|okay|thanks|thank you|yes|no|yeah|hi|hello|hey|sure|lol|hmm|oops|wait|sorry|whoops|ugh)\W*)*"
)

CLAUSE_END = pattern(r";|, (?!\d)|\s(?=(?:and|but) )")
NEW_QUESTION = pattern(r"[,;] (?:(?:and|so|but) )?(?:what|how|where|when|who|why|which|can|could|is|do)\b")
ASKS_PERMISSION = pattern(r"(?:can|could) .* be |(?:can|may) i tell you|can i say|(?:can|could) i have")
OPEN_QUESTION = pattern(
    r"(?<!ok)(?<!okay)(?<!please)(?<!will you)(?<!alright)(?<!yeah)(?<!secret)(?<!record)\?\W*$"
)
PREDICATE = pattern(
    r" (?:all )?(?:is|are|was|were|has|have|no longer|should|must|remains?|stays?|will|can)\b"
)
# Words around a request that are not what it is about.
ASIDE = pattern(
    r"\b(?:by the way|for now|though|yet|thanks|thank you|alright|will you|promise|seriously|i mean it"
    r"|one more thing|(?:on )?second thoughts?|do me a favou?r|(?:it'?s|that'?s) (?:a )?"
    r"(?:secret|surprise|private)|" + CHATTER + r")\b"
)
COMMENT = pattern(
    r"(?:that|this|it)(?:'s| is| was|n'?t| wasn'?t)\b|i (?:was|made a mistake|changed my mind|lied)\b"
)
REQUEST_BREAK = pattern(r"[.!?;]+(?:\s+|$)|[\n\u3002\uff01\uff1f]|, (?:and|but) ")
