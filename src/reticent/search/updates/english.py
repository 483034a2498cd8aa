"""The English words and patterns that show a change. The patterns match lowercased text without apostrophes."""

import re


def _any(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about actually after all am an and any are as at back be because been before being btw but by can cant
    could did didnt do does doesnt doing dont for from get go going goes gone got had has have he her here hers
    hes hey hi him his how i id if ill im in into is isnt it its ive just let lets like lol me much my no not of
    off oh ok okay on one only or our out over please really she shes should so some sorry than thanks that thats
    the their them then there theres these they theyre this those to up us very was wasnt we well went were weve
    what when where which while who why will with wont would wow yeah yes you your youre
    awesome bye cool good great know make nice see sounds sure thing things think
""")

# Single words, by what they signal.
CUE_WORDS = {
    "replaces": _words("""
        instead switched swapped changed replaced replaces replacing moved moves relocated rescheduled rebooked
        postponed delayed slipped pushed pushing shifted shifts extended shortened raised upped increased lowered
        reduced decreased dropped cut revised updated upgraded downgraded migrated transferred reassigned renamed
        reset rotated supersedes superseding superseded promoted traded change update correction emigrated
    """),
    "ends": _words("""
        anymore quit stopped stop cancelled canceled ended left sold died resigned retired graduated finished
        closed revoked removed remove withdrawn ditched dumped divorced divorce separated returned healed
        recovered resolved cleared unblocked done delivered signed fired sober rehome rehomed expired lifted
    """),
    "now": _words("now nowadays current currently latest become became turned"),
    "begins": _words("new started starting joined accepted hired finally bought took officially"),
    "resumes": _words("again resumed"),
    "adds": _words("also too another second additional plus add added both"),
    "stays": _words("still remains remain stays stay unchanged continue continues same keep since"),
    "negates": _words("not no never dont doesnt isnt arent cant wont without"),
    "passing": _words(
        "today tonight yesterday visiting holiday vacation weekend spent ate watched ran walked"
    ),
    "past": _words("ago teenager childhood grew"),
}
CUE_PHRASES = {
    "replaces": r"rather than|(?:taking|took|taken|takes) over|(?:up|down) to|goes up|went up|going up"
    r"|from now on|going forward",
    "ends": r"no longer|no more|any more|g[ai]ven? up|broken? up|split up|laid off|called off|fell through"
    r"|passed away|(?:is|am|im|come|came|gone) off|got rid|lost interest|used to|ruled out|my notice",
    "now": r"these days|as of|from (?:today|next|now)|after all",
    "adds": r"as well",
    "denies": r"(?:no|not|nothing|never|dont|doesnt|wont|cant)(?: \w+)? "
    r"(?:changed?|changes|shifted|moved?|quit|stop|give up|replaced?|cancell?ed)",
    "stays": r"for \w+ years",
    "passing": r"this (?:morning|afternoon|evening)|last night",
    "past": r"when i was|back in|years ago|last year",
}
CUE_PHRASE = re.compile("|".join(rf"\b(?P<{name}>{pattern})\b" for name, pattern in CUE_PHRASES.items()))

# Idioms in which a word of change signals none.
IDIOMS = re.compile(
    r"\b(?:signed (?:up|off|in)|stopped (?:at|by|for)|(?:pushed|pushing|moved|moves) (?:me|you)"
    r"|left (?=(?:it|my \w+) (?:at|on|in)\b)|for now|well done|mother tongue)",
    re.IGNORECASE,
)

# Words that state a topic outright. One vector blurs a message that states several things.
_STATES_TOPIC = {
    "home": r"(?:live|lives|living|based) (?:in|at)|(?:i|we|ive|weve)(?: \w+)? (?:moved|relocated) to|address is",
    "work": r"(?:work|works|working) (?:as|for)|(?:i|now) work at|works at|new job|my job is"
    r"|accepted (?:an?|the) (?:offer|job)",
    "diet": r"(?:im|am|is|gone|went)(?: an?)? (?:vegetarian|vegan|pescatarian)|(?:eat|eats|eating) meat",
    "partner": r"my (?:boyfriend|girlfriend|partner) is|(?:im|am) (?:single|dating|married to)|broke up|split up",
    "car": r"i drive an?|my car is an?",
    "manager": r"report to|my (?:manager|boss|supervisor) is|new (?:manager|boss|supervisor)",
    "doctor": r"my (?:new )?(?:doctor|gp|physician) is",
    "name": r"my name is|i go by",
}
STATES_TOPIC = re.compile("|".join(rf"\b(?P<{name}>{pattern})\b" for name, pattern in _STATES_TOPIC.items()))

QUESTION_START = re.compile(
    r"(?:(?:and|but|so|ok|wait) )?(?:whats?|hows?|why|wheres?|who|which|when (?:is|are|do|does|did|will|should)|any"
    r"|(?:is|are|am|was|were|do|does|did|can|could|should|would|will|shall|has|have) "
    r"(?:i|you|we|it|he|she|they|there|the|my|that|this))\b"
)
UNREAL = _any(
    "if|might|maybe|perhaps|would|could|should|ought|id|wish|hope|hoping|wonder|wondering|suppose|imagine|pretend"
    "|considering|consider|tempted|someday|one day|thinking (?:of|about)|(?:want|wants|trying) to|dream|(?:i|we) may"
    "|almost|nearly|decided (?:not|against)|turned down|didnt (?:get|take|move|accept)|interview|applied|applying"
)
QUOTED_SPEECH = re.compile(r'["“][^"“”]*\b(?:I|[Ww]e|[Mm]y)\b[^"“”]*["”]')

FIRST_PERSON = _words("i im ive we weve me my our us")
FIRST_PERSON_SUBJECT = _words("i im ive we weve")
SPEAKER_AS_OBJECT = _any("me|us|mine|ours")
# "It's going up to 660" does not say what is.
UNNAMED_SUBJECT = _any("it|its|they|us|everything")
THIRD_PERSON = _words("he hes she shes")
SOMEONE_ELSE = _any("he|she|him|his|her")
# Each word for a relation, and the word that stands for its synonyms.
_RELATIONS = _words("""
    mother/mum/mom/mums/moms/mothers father/dad/dads/fathers parents brother/brothers sister/sisters son/sons
    daughter/daughters wife/wifes husband/husbands partner/partners girlfriend boyfriend friend/friends/mate
    cousin/cousins aunt uncle niece nephew grandma/grandmother grandpa/grandfather neighbour/neighbor/neighbours
    colleague/coworker flatmate/roommate boss/manager/supervisor ex
""")
RELATIONS = {word: group.split("/")[0] for group in _RELATIONS for word in group.split("/")}
PARTNERS_AND_MANAGERS = _words("wife husband partner girlfriend boyfriend boss")
RELATIVES = frozenset(RELATIONS.values()) - PARTNERS_AND_MANAGERS
# After a name, these make it the subject: "Tom has", "Tom lives".
VERB = re.compile(
    r"is|has|was|got|left|quit|took|went|bought|just|now|and|[a-z]{2,}ed|lives|works|drives|owns"
)

MONTHS = _words("january february march april may june july august september october november december")
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
# "Mar", "sat" and "sun" are left out, being words too.
ABBREVIATIONS = {
    short: next(name for name in MONTHS | WEEKDAYS if name.startswith(short))
    for short in _words("jan feb apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri")
}
NUMBERS = {
    word: str(number)
    for number, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
MONEY = _words("usd eur gbp dollars euros pounds")
CLOCK = _words("am pm")
# Two values are not of the same thing for having one of these in common.
UNITS = _words("mg mcg ml kg km usd eur gbp dollar euro pound pm")
NO_UNITS = STOP_WORDS | MONEY | CLOCK | MONTHS
# Beside one of these, a weekday says when something is, and not which thing is meant.
BEFORE_A_DATE = _words("is its on to for by until from next this now")
AFTER_A_DATE = _words("morning afternoon evening night noon lunchtime mar")
# A number after one of these only counts the entries of a list.
ENUMERATED = _words("item step option point question")
ORDINAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th)")
FORMER = _words("earlier old previous")
# A value after one of these is the one that is given up: "from Monday", "instead of 8", "not 204".
BEFORE_OLD_VALUE = FORMER | _words("from not of than replaces replacing was off")

# A change of diet or of habits does not end these, however alike the two sound.
LASTING = re.compile("allerg|intoleran|anaphyla|epipen|co?eliac")
# Nothing that happens later changes these.
BYGONE = _any(
    r"born|grew up|raised in|childhood|as a (?:child|kid|teenager)|when i was|year abroad"
    r"|(?:my|our|the) first (?:ever )?(?:car|house|home|flat|job)"
)

CORRECTS = re.compile(
    r"^\*[^*\s][^*]*$|^[^*]+\*$|\b(?:i meant|scratch that|correction|typo|my bad|my mistake|on second thoughts?"
    r"|(?:wait|actually|sorry),? no|no,? (?:wait|sorry)|(?:thats|that is) (?:wrong|not right)"
    r"|mis(?:spoke|read|typed|remembered)|(?:got|read|had) (?:\w+ ){1,2}wrong|mixed (?:\w+ )?up)\b"
)
MAY_CORRECT = re.compile(
    r"^(?:\w+,? )?(?:no|nope|wait|wrong|hang on)\b(?! (?:idea|way|rush|worries|problem|need))"
    r"|\b(?:sorry(?! (?:for|to|about|im|i cant))|apologies|pardon|oo?ps|whoops|actually|i mean|i lied?|rather"
    r"|make (?:that|it)|should (?:be|say|have said))\b"
)
NO_CORRECTION = _any("late|busy|also|too")
# A correction may swap one of these for another of its group.
ALTERNATIVES = [
    _words(group)
    for group in (
        "left right",
        "morning afternoon evening night",
        "today tomorrow yesterday",
        "north south east west",
        "red orange yellow green blue teal purple pink brown grey gray black white",
        "small medium large",
        "older younger",
    )
]
# These are matched as search terms, before any text is read. Refit after changing them or CUE_WORDS.
CORRECTION_TERMS = _words("""
    sorry apologies pardon oops ops whoops wait actually meant correction typo scratch wrong mistake misspoke
    misread mistyped misremembered nope
""")

ASKS_PRESENT = _any("now|current|currently|latest|still|these days|nowadays|anymore|at the moment")
ASKS_PAST = _any("did|was|were|had")
ASKS_EARLIER = _any(
    "previous|previously|formerly|former|used? to|original|originally|initial|initially|(?:my|our|his|her|the) old"
    "|(?:did|was|were|had) .*(?:before|earlier|at first|prior)"
    r"|(?<!have )(?<!has )(?<!have i )(?<!have we )\b[a-z]{3,}ed (?:\w+ ){0,4}before(?=\W*$)"
)


def stem(word: str) -> str:
    """A rough stem. It only has to make the forms of a word agree within a pair of texts."""
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) > len(ending) + 2:
            word = word.removesuffix(ending)
            break
    return word.rstrip("e")[:7]
