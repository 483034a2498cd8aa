"""English patterns that split a message into clauses, and tell which of them the writer asserts."""

import re

from reticent.profiles.english.words import pattern

ABBREVIATION = pattern(r"\b(?:dr|mr|mrs|ms|prof|st|mt|vs|e\.g|i\.e)\.$")
_ASKING = (
    r"(?:what|where|when|why|who|which|how)(?:'?s)?|(?:is|are|does|did|should|shall|can|could|would|will) "
    r"(?:i|we|you|u|it|there|that|this|he|she|they|the|a|my)|(?:do|have) (?:i|we|you|u)|am i|any"
)
_OPENING = (
    rf"(?:i|im|ive|my|we|our|he|she|they|always|never|please|pls|don'?t|from now on|call me|if|{_ASKING})\b"
)
_CONJUNCTION = r"(?:and|but|so|because|cause|cos|since|plus|also|though|although|btw|as)"
CLAUSE_BREAK = pattern(
    rf"(?:[,;:]\s|\s[-\u2013\u2014]{{1,2}}\s|\u2014|(?=\s{_CONJUNCTION}\s))\s{{0,4}}"
    rf"(?:{_CONJUNCTION},?\s){{0,3}}(?=(?:now |remember |note that )?{_OPENING})"
)
# "I live in Leeds and work at Asda" has two clauses with one subject.
SHARED_SUBJECT = pattern(
    r"(?:,\s+and|,|\s+and|\s+but)\s+(?:also\s+)?"
    r"(?:(?=(?:live|work|teach|have|am|love|hate|prefer|take|moved)\s)|(?P<be>(?=(?:\w+ly )?allergic|based in)))"
)
INTRODUCTION = pattern(r"(?:i'?m|i am|my name is) (?-i:[A-Z])\w+(?=, (?:an? |\w+ \w+ at ))")
JOINT_SUBJECT = pattern(r"^(?:my (?:(?!is )\w+ ){0,2})?\w+ and (?=i\b(?!'m))")
FIRST_PERSON = pattern(r"^(?:i|im|ive|we)\b")
QUESTION = pattern(rf"^(?:{_ASKING})\b")
# These have the form of a question, and may be standing instructions.
REQUEST = pattern(r"^(?:(?:can|could|would|will) (?:you|u)|when(?:ever)? (?:i|you))\b")
# A task, such as "Add retries to the job queue", says nothing about whoever sets it.
TASK = pattern(
    r"^(?:(?:please|pls|now|then|let'?s) )*(?:add|build|cancel|change|check|create|debug|delete|deploy|disable"
    r"|enable|fix|implement|install|kill|make|merge|migrate|move|refactor|remove|rename|replace|rerun|restart"
    r"|retry|revert|run|schedule|set|start|stop|switch|test|update|write) (?!.*\b(?:i|im|ive|me|my|our)\b)"
    r"(?:an?|the|this|that|these|those|all|another|every|\w+ (?:to|for|in|of))\b"
)
FILLER = pattern(
    r"^(?:(?:oh|ok|okay|yo|hiya|so|well|hi|hey|hello|also|and|but|btw|fyi|ps|anyway|actually|yeah|yes|um"
    r"|one (?:more )?thing"
    r"|by the way|just so you know|for context|(?:please )?(?:remember|note|keep in mind|don'?t forget)(?: that)?)"
    r"(?:[,:!]\s*|\s+))+"
)

# Words that are not the writer's own, or not meant.
QUOTATION = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]+`|\"(?=[^\"\s]*\s)[^\"]*\"|\u201c(?=[^\u201c\u201d\s]*\s)[^\u201c\u201d]*\u201d"
    r"|\u00ab[^\u00ab\u00bb]*\u00bb|^>[^\n]*|<\w[^<>]{0,200}>[^<]*</"
    r"|(?<!\w)['\u2018](?=\w)(?:[^'\u2019\n]|(?<=\w)['\u2019](?=\w)){8,300}['\u2019](?!\w)",
    re.DOTALL | re.MULTILINE,
)
# What follows one of these, to the end of the message, is pasted or made up.
BORROWED_TEXT = pattern(
    r"\b(?:(?:translat|summari[sz]|proofread|rewrit|rephras|paraphras)\w*|edit|fix|(?<!to )check|review|reply to"
    r"|write|draft"
    r"|says|(?<!i )said|wrote|writes|reads|texted|sent me|asked|forwarded|fwd|quote|example|transcript"
    r"|the following"
    r"|(?:this|the|an?|his|her|their) (?:\w+ )?(?:e-?mail|message|text|letter|document|article|post|page"
    r"|story|bio))"
    r"\b[^.!?:\n]{0,80}(?::(?!\d|//)|\b(?:this|these|following|below)\b[^.!?:\n]{0,40}[.?]? ?\r?\n)"
    r"|\b(?:pretend|role-?play\w*|hypothetically|let'?s (?:say|play|imagine)|in (?:my|this|the) (?:novel"
    r"|story|game|dream))\b"
    r"|(?:^|(?<=[.!?,] ))(?:imagine|suppose|act as)\b|\n(?:from|subject|dear)\b:?|--- ?(?:forwarded|original)"
)
# What follows one of these, to the end of the sentence, is reported or supposed.
UNASSERTED = pattern(
    r"\b(?:(?<!i )(?<!doctor )(?<!tests )(?:said|says|told me|wrote|texted|claims?|thinks|song goes)"
    r"|people think|how (?:do you|to) say"
    r"|what if|if (?:i|we) (?:were|was|had|lived|worked|moved|got|ever)|i wish|dreamt|dreamed|translate"
    r"|for example|assuming|whether|yeah right)\b|^say\b"
)
JOKE = pattern(r"\b(?:just kidding|jk|only joking|as a joke)\b|\s/s$")
SPEAKER_LINE = re.compile(r"^(?:\[[^\]\n]{1,30}\] ?)?[A-Z][\w ]{0,20}: (?=.*\b(?:I|[Mm]y)\b)", re.MULTILINE)

# A note about its owner, in the third person or without a subject.
OWNER = r"(?:the )?(?:user|speaker)"
SUBJECTLESS = pattern(
    r"^(?:is|has|lives|works|likes|loves|hates|dislikes|prefers|enjoys|wants|takes|eats|avoids|follows|owns|studies"
    r"|teaches|plays|runs|goes|does|doesn't|cannot|can't|uses)\b"
)
FIRST_PERSON_VERBS = {
    "is": "am",
    "has": "have",
    "does": "do",
    "doesn't": "don't",
    "goes": "go",
    "studies": "study",
    "teaches": "teach",
}
CORRECTION = pattern(
    r"^(?:(?:oh|oops|wait|no|sorry)\W+)*(?:i meant?|correction|typo|scratch that|just kidding|jk)\b"
    r"|^(?:(?:oh|oops|wait|no)\W+)*(?:sorry|wait|oops)\W+(?:no|it'?s|not|make that)\b"
)
FORGET_REQUEST = pattern(
    r"(?:^|\bplease |\b(?:can|could) you )forget (?:about my|that (?:i|my)|what i|everything|my)\b"
)
ABOUT_SELF = pattern(
    r"\b(?:know|remember|learned|learnt|stored|tell me|have)(?: \w+){0,2} (?:about|on) (?:me|myself)\b"
    r"|\bwho am i\b|\bmy profile\b|\bdescribe me\b"
)
