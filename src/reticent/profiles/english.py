"""The English words and patterns that profiles depend on."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


CONTRACTIONS = {
    **dict.fromkeys(("i'm", "im"), "i am"),
    **dict.fromkeys(("i've", "ive"), "i have"),
    **dict.fromkeys(("don't", "dont"), "do not"),
    **dict.fromkeys(("doesn't", "doesnt"), "does not"),
    **dict.fromkeys(("didn't", "didnt"), "did not"),
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("it's", "its"), "it is"),
    **dict.fromkeys(("pls", "plz"), "please"),
    **{f"{subject}'s": f"{subject} is" for subject in ("he", "she", "that", "name", "what")},
    **{f"{subject}'re": f"{subject} are" for subject in ("we", "you", "they")},
    **{f"{subject}'d": f"{subject} would" for subject in ("i", "we")},
    **{f"{subject}'ll": f"{subject} will" for subject in ("i", "we")},
    "we've": "we have",
    "favorite": "favourite",
    "fav": "favourite",
    "color": "colour",
}

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about absolutely actually after again all also always am an and any anymore are as at be because been
        being bit btw but by can days did do does for from get go going gone got had has have he her here him his i
        in is it just know lol me more much my never no not now of off oh ok on one or our over please quite really
        remember she so some still than that the their them these they thing things this to too up us used user
        very was way we were what when which will with would you your""",
    )
)

# Splitting a message into clauses.
ABBREVIATION = _pattern(r"\b(?:dr|mr|mrs|ms|prof|st|mt|vs|e\.g|i\.e)\.$")
_ASKING = (
    r"(?:what|where|when|why|who|which|how)(?:'?s)?|(?:is|are|does|did|should|shall|can|could|would|will) "
    r"(?:i|we|you|u|it|there|that|this|he|she|they|the|a|my)|(?:do|have) (?:i|we|you|u)|am i|any"
)
_OPENING = (
    rf"(?:i|im|ive|my|we|our|he|she|they|always|never|please|pls|don'?t|from now on|call me|if|{_ASKING})\b"
)
_CONJUNCTION = r"(?:and|but|so|because|cause|cos|since|plus|also|though|although|btw|as)"
CLAUSE_BREAK = _pattern(
    rf"(?:\s*[,;:]\s+|\s+[-\u2013\u2014]+\s+|\u2014|(?=\s+{_CONJUNCTION}\s))\s*"
    rf"(?:{_CONJUNCTION},?\s+)*(?=(?:now |remember |note that )?{_OPENING})"
)
# "I live in Leeds and work at Asda" has two clauses with one subject.
SHARED_SUBJECT = _pattern(
    r"(?:,\s+and|,|\s+and|\s+but)\s+(?:also\s+)?"
    r"(?:(?=(?:live|work|teach|have|am|love|hate|prefer|take|moved)\s)|(?P<be>(?=(?:\w+ly )?allergic|based in)))"
)
JOINT_SUBJECT = _pattern(r"^(?:my (?:\w+ ){0,2})?\w+ and (?=i\b)")
FIRST_PERSON = _pattern(r"^(?:i|im|ive|we)\b")
QUESTION = _pattern(rf"^(?:{_ASKING})\b")
# These have the form of a question, and may be standing instructions.
REQUEST = _pattern(r"^(?:(?:can|could|would|will) (?:you|u)|when(?:ever)? (?:i|you))\b")
FILLER = _pattern(
    r"^(?:(?:oh|ok|okay|so|well|hi|hey|hello|also|and|but|btw|fyi|ps|anyway|actually|yeah|yes|um|one (?:more )?thing"
    r"|by the way|just so you know|for context|(?:please )?(?:remember|note|keep in mind|don'?t forget)(?: that)?)"
    r"(?:[,:!]\s*|\s+))+"
)

# Words that are not the writer's own, or not meant.
QUOTATION = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]+`|\"[^\"]*\s[^\"]*\"|\u201c[^\u201d]*\s[^\u201d]*\u201d|\u00ab[^\u00bb]*\u00bb|^>[^\n]*"
    r"|(?<!\w)['\u2018](?=\w)(?:[^'\u2019\n]|(?<=\w)['\u2019](?=\w)){8,300}['\u2019](?!\w)"
    r"|<(?P<tag>\w{1,30})[^<>]{0,200}>.*?(?:</(?P=tag)>|\Z)",
    re.DOTALL | re.MULTILINE,
)
# What follows one of these, to the end of the message, is pasted or made up.
BORROWED_TEXT = _pattern(
    r"\b(?:(?:translat|summari[sz]|proofread|rewrit|rephras|paraphras)\w*|edit|fix|check|review|reply to|write|draft"
    r"|says?|said|wrote|writes|reads|texted|sent me|asked|forwarded|fwd|quote|example|transcript|the following"
    r"|(?:this|the|an?|his|her|their) (?:\w+ )?(?:e-?mail|message|text|letter|document|article|post|page|note|story|bio))"
    r"\b[^.!?:\n]{0,80}(?::(?!\d|//)|[.?]?[ \t]*\n)"
    r"|\b(?:pretend|role-?play\w*|hypothetically|let'?s (?:say|play|imagine)|in (?:my|this|the) (?:novel|story|game|dream))\b"
    r"|(?:^|(?<=[.!?,] ))(?:imagine|suppose|act as)\b|\n(?:from|subject|dear)\b:?|-{3,} ?(?:forwarded|original)"
)
# What follows one of these, to the end of the sentence, is reported or supposed.
UNASSERTED = _pattern(
    r"\b(?:(?<!i )(?<!doctor )(?<!tests )(?:said|says|told me|wrote|texted|claims?|thinks|goes)|people think|how (?:do you|to) say"
    r"|what if|if (?:i|we) (?:were|was|had|lived|worked|moved|got|get|ever)|i wish|dreamt|dreamed|translate"
    r"|for example|assuming|whether|yeah right)\b|^say\b"
)
JOKE = _pattern(r"\b(?:just kidding|jk|only joking|as a joke)\b|\s/s$")
SPEAKER_LINE = re.compile(r"^(?:\[[^\]\n]{1,30}\] ?)?[A-Z][\w ]{0,20}: (?=.*\b(?:I|[Mm]y)\b)", re.MULTILINE)

# A note about its owner, in the third person or without a subject.
OWNER = r"(?:the )?(?:user|speaker)"
SUBJECTLESS = _pattern(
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
FOREIGN_SOURCE = _pattern(r"://|\.\w{2,4}$|\b(?:tool|document|file|web|e-?mail|search|assistant)\b")

# Grammar that the classifier gets as features.
_RELATION = (
    r"wife|husband|partner|girlfriend|boyfriend|gf|bf|fianc[eé]e?|spouse|son|daughter|mum|mom|mother|dad|father"
    r"|brother|sister|grand(?:son|daughter|ma|pa|mother|father)|best friend|best mate|dog|cat|puppy|kitten"
)
GRAMMAR = {
    "self": _pattern(r"\b(?:i|im|ive|me|my|we|our)\b"),
    "other": _pattern(
        rf"^(?:he|she|they|his|her|their|you|your|my (?:\w+ )?(?:{_RELATION}|friend|boss|colleague|neighbou?r|kid|parent)s?)\b"
    ),
    "modal": _pattern(
        r"\b(?:might|may|maybe|could|would|should|if|wish|hope|hoping|want|plan|planning|thinking|considering|someday"
        r"|perhaps|wonder|almost)\b|'d\b"
    ),
    "past": _pattern(r"\b(?:used to|was|were|back when|as a (?:kid|child|teenager)|once)\b"),
    "passing": _pattern(
        r"\b(?:today|tonight|tomorrow|yesterday|right now|last night|this (?:week|morning|time|once))\b"
    ),
    "lasting": _pattern(
        r"\b(?:always|never|ever|whenever|from now on|going forward|in future|by default|for years)\b"
    ),
    "pointing": _pattern(r"\b(?:it|this|that|these|those|your)\b"),
    "relation": _pattern(rf"\b(?:{_RELATION})s?\b"),
}
NAMED_RELATION = re.compile(
    rf"\b(?i:(?:my|our) (?:(?:little|big|older|younger|eldest|oldest|youngest|new|twin|baby) )?(?:{_RELATION})),? "
    r"(?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Christmas|English|Spanish|French)(?P<name>[A-Z][a-zà-ž]+)\b"
)
ALLERGY = _pattern(r"\b(?:all?erg\w+|anaphyla\w+|epi-?pens?|intoleran\w+|co?eliac)\b")
OWN_ALLERGY = _pattern(
    r"\bi(?:'m|m| am) (?:(?:\w+ly|also|very|super|still) )*allergic to\b"
    r"|\bi(?:'ve got| have(?: got)?) an? (?:[\w-]+ ){1,3}allergy\b(?! (?:test|appointment|question))"
    r"|\bmy (?!\w+'s )(?:\w+ ){1,2}allergy\b(?! (?:test|appointment))"
)
FIGURATIVE_ALLERGY = _pattern(
    r"allergic to (?:\w+ )?(?:meetings|mornings|mondays|drama|work|code|people|bullshit)\b"
)

# What a statement is about, and whether it replaces earlier ones.
CHANGE = _pattern(
    r"\b(?:now|again|any ?more|no longer|these days|stopped|quit|gave up|came off|gone off|off the|switched|healed"
    r"|recovered|cured|went (?:up|down|back)|increased|lowered|back to|sick of)\b"
)
PRONOUNS = _pattern(r"\bpronouns\b")
SURNAME = _pattern(r"\b(?:sur|last |family |nick|middle )name is\b")
NICKNAME = _pattern(r"\b(?:calls? me|go by|be called|address me|known as|know me as)\b")
FUTURE_MOVE = _pattern(r"(?:\bam|\bare|'m|'re|\bim|will be|'ll be) (?:\w+ )?(?:moving|relocating)\b")
ADDRESS = _pattern(r"\b(?:address|postcode|zip|time ?zone)\b|\blive at \d")
MOVE = _pattern(
    r"\b(?:moved?|moving|relocat\w+|emigrated|settled|new home|home now|is home|home is|now|these days)\b"
)
RESIDENCE = _pattern(
    r"\b(?:(?:live[sd]?|living|resides?|stay) (?:\w+ )?(?:in|near|outside) (?!(?:an?|the|my|our) )|based\b"
    r"|(?:live|living) .*\b(?:in|near|of) (?-i:[A-Z]))"
)
NEW_JOB = _pattern(
    r"\b(?:new (?:job|role|position)|offer|hired|joined|start(?:ed|ing)? (?:\w+ )?(?:at|as|with|for)|first (?:day|shift)"
    r"|(?:got|took|landed|accepted|started) (?:a|the) (?:\w+ )?(?:job|role|position)|signed|switched|changed (?:jobs|careers)"
    r"|gone freelance|went freelance)\b"
)
PROMOTION = _pattern(r"\bpromot(?:ed|ion)\b")
JOB_ENDED = _pattern(
    r"\b(?:quit|resigned|left|laid off|redundant|fired|let me go|lost my job|no longer|any ?more|retired|unemployed|between jobs)\b"
)
STUDY = _pattern(r"\b(?:student|study|studying|phd|degree|university|college|master'?s)\b")
EMPLOYER = _pattern(
    r"\b(?:work(?:s|ing)?|employed)\b.*\b(?:at|for|by) (?!a living|home|night)|\bemployer\b|\b(?:at|with|for) (?:the )?(?-i:[A-Z])"
)
OCCUPATION = _pattern(r"\b(?:work(?:s|ing)? as|my job is|for a living)\b")
PARTNER = _pattern(
    r"\b(?:wife|husband|partner|girlfriend|boyfriend|gf|bf|fianc[eé]e?|spouse|married|engaged|dating|single)\b"
)
BREAKUP = _pattern(
    r"\b(?:broke up|broken up|split up|divorced?|separated|single(?! (?:mum|mom|dad|parent))|left me|new (?:girl|boy)friend)\b"
)
LOSS = _pattern(r"\b(?:died|passed away|lost our|lost my)\b")
FAVOURITE = _pattern(r"\bfav(?:ou?rite)? (\w+)(?: \w+)? (?:is|are)\b")
LIKING = _pattern(
    r"\b(?:love|like|hate|dislike|enjoy|adore|prefer|loathe|detest|stand|fan|into|sick|huge|big)s?\b"
)
# Words that say nothing about which condition or medicine is meant.
GENERIC = _pattern(
    r"\b(?:tak(?:e|es|ing)|started|stopped|doctor|diagnosed|chronic|bad|left|right|daily|day|every|morning|years?|dose"
    r"|severe(?:ly)?|\d+\w*|eat(?:s|ing)?|told|said|forget|stored|want|longer)\b"
)
SUBJECTS = {
    "diet": {
        "meat": _pattern(
            r"\b(?:veg\w*|pesc[ae]tarian|flexitarian|carnivore|omnivore|plant.based|everything|(?<!red )(?<!kosher )(?<!halal )meat)\b"
        ),
        "alcohol": _pattern(r"\b(?:alcohol|teetotal|sober|booze|drink(?:ing)?(?= again| any|\W*$))\b"),
        "caffeine": _pattern(r"\b(?:caffeine|coffee)\b"),
        "carbs": _pattern(r"\b(?:keto|carbs?|paleo)\b"),
        **{
            food: _pattern(rf"\b{food}\b")
            for food in ("dairy", "gluten", "sugar", "pork", "beef", "halal", "kosher")
        },
    },
    "instruction": {
        "length": _pattern(
            r"\b(?:brief\w*|short\w*|concise\w*|long(?:er)?|detail\w*|thorough\w*|terse|verbose)\b"
        ),
        "units": _pattern(r"\b(?:metric|imperial)\b"),
        "temperature": _pattern(r"\b(?:celsius|fahrenheit)\b"),
        "distance": _pattern(r"\b(?:miles|km|kilomet\w+)\b"),
        "emoji": _pattern(r"\bemojis?\b"),
        "bullets": _pattern(r"\bbullets?\b"),
        "tone": _pattern(r"\b(?:formal|informal|casual)(?:ly)?\b"),
        "spelling": _pattern(r"\b(?:british|american) (?:english|spelling)\b"),
        "language": _pattern(
            r"\b(?:in|use|speak|to) (?:english|spanish|french|german|italian|portuguese|dutch|swedish|polish|russian"
            r"|ukrainian|turkish|arabic|hindi|chinese|mandarin|japanese|korean)\b"
        ),
    },
}
# The keys of facts that a language model extracted, such as ana.home_city.
KEY_FACETS = {
    "allergy": _pattern(r"allerg|intoleran"),
    "diet": _pattern(r"diet"),
    "health": _pattern(r"health|medic|condition|diagnos"),
    "preference": _pattern(r"favou?rite|prefer|likes|hobb"),
    "name": _pattern(r"^(?:first_|full_|preferred_)?name$"),
    "home": _pattern(r"^(?:home|current_city|city|residence|location|address|lives)"),
    "work": _pattern(r"^(?:current_)?(?:job|employer|occupation|profession|workplace|work$|company|role$)"),
    "people": _pattern(rf"^(?:{_RELATION}|children|kids|pets?)(?:_name)?$"),
}
CORRECTION = _pattern(
    r"^(?:(?:oh|oops|wait|no|sorry)\W+)*(?:i meant?|correction|typo|scratch that|just kidding|jk)\b"
    r"|^(?:(?:oh|oops|wait|no)\W+)*(?:sorry|wait|oops)\W+(?:no|it'?s|not|make that)\b"
)
FORGET_REQUEST = _pattern(
    r"(?:^|\bplease |\b(?:can|could) you )forget (?:about |that |what |everything |my )"
)
