"""The English words and patterns that profiles depend on."""

import re


def pattern(text: str) -> re.Pattern[str]:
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

# Grammar that the classifier gets as features.
_RELATION = (
    r"wife|husband|partner|girlfriend|boyfriend|gf|bf|fianc[eé]e?|spouse|son|daughter|mum|mom|mother|dad|father"
    r"|brother|sister|grand(?:son|daughter|ma|pa|mother|father)|best friend|best mate|dog|cat|puppy|kitten"
)
GRAMMAR = {
    "self": pattern(r"\b(?:i|im|ive|me|my|we|our)\b"),
    "other": pattern(
        rf"^(?:he|she|they|his|her|their|you|your|my (?:\w+ )?(?:{_RELATION}|friend|boss|colleague"
        rf"|neighbou?r|kid|parent)s?)\b"
    ),
    "modal": pattern(
        r"\b(?:might|may|maybe|could|would|should|if|wish|hope|hoping|want|plan|planning|thinking"
        r"|considering|someday"
        r"|perhaps|wonder|almost)\b|'d\b"
    ),
    "past": pattern(r"\b(?:used to|was|were|back when|as a (?:kid|child|teenager)|once)\b"),
    "passing": pattern(
        r"\b(?:today|tonight|tomorrow|yesterday|right now|last night|this (?:week|morning|time|once))\b"
    ),
    "lasting": pattern(
        r"\b(?:always|never|ever|whenever|from now on|going forward|in future|by default|for years)\b"
    ),
    "pointing": pattern(r"\b(?:it|this|that|these|those|your)\b"),
    "relation": pattern(rf"\b(?:{_RELATION})s?\b"),
}
NAMED_RELATION = re.compile(
    rf"\b(?i:(?:my|our) (?:(?:little|big|older|younger|eldest|oldest|youngest|new|twin|baby) )?(?:{_RELATION})),? "
    r"(?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Christmas|English|Spanish|French)(?P<name>[A-Z][a-zà-ž]+)\b"
)
ALLERGY = pattern(r"\b(?:all?erg\w+|anaphyla\w+|epi-?pens?|intoleran\w+|co?eliac)\b")
OWN_ALLERGY = pattern(
    r"\bi(?:'m|m| am) (?:(?:\w+ly|also|very|super|still) )*allergic to\b"
    r"|\bi(?:'ve got| have(?: got)?) an? (?:[\w-]+ ){1,3}allergy\b(?! (?:test|appointment|question))"
    r"|\b(?:clos|swell)\w+ (?:up )?my throat\b|\bmy (?!\w+'s )(?:\w+ ){1,2}allergy\b(?! (?:test|appointment))"
)
FIGURATIVE_ALLERGY = pattern(
    r"allergic to (?:\w+ )?(?:meetings|mornings|mondays|drama|work|code|people|bullshit)\b"
)

# Plain statements, which count even if the classifier doubts them.
_A_THING = (
    r"(?!(?:it|this|that|these|those|you|your|how|what|when|where|the|to|him|her|them|my|all|both|a|an)\b)\w"
)
PLAIN_STATEMENTS = {
    "name": pattern(r"^my name(?: is|'s) (?-i:[A-Z])"),
    "home": pattern(
        r"^(?:i|we)(?:'m|'re| am| are)? (?:now |currently )?(?:live|living|based) in (?-i:[A-Z])"
        r"|^(?:my|our) (?:flat|apartment|house|home) is in (?-i:[A-Z])"
        r"|^(?:i|we)(?:'?ve| have)? (?:(?:just|\w+ly) )*(?:moved"
        r"|relocated) (?:back )?(?:from [\w ]+ )?to (?-i:[A-Z])"
    ),
    "work": pattern(
        r"^i (?:now |currently )?work (?:as an? |(?:at|for) (?-i:[A-Z]))"
        r"|^i (?:just )?(?:(?:quit|resigned from) (?-i:[A-Z])|(?:quit|lost) my job|(?:got|was) (?:laid off|fired))"
        r"|^my (?:new )?(?:employer|job title) is (?-i:[A-Z])"
    ),
    "diet": pattern(
        r"(?:^i'?m|^i am|^we(?:'re| are)|and i are) (?:(?:both|an?|now) )*(?:vegan|vegetarian|pescatarian)\b"
    ),
    "allergy": pattern(
        r"^(?:i|im|ive)\b(?!.*\b(?:someone|friend|who|about|on)\b).* anaphyla"
        r"|^i(?:'?m| am| have) (?:\w+ )?(?:co?eliac|intoleran)|\b(?:gives? me"
        r"|makes? me break out in) (?:hives|anaphylaxis)"
    ),
    "preference": pattern(
        rf"^i (?:really |absolutely |much )?(?:love|hate|adore|prefer|detest|loathe|can'?t stand) {_A_THING}"
        r"|^my fav(?:ou?rite)? (?!(?:part|one|thing|bit)\b)\w+ (?:is|are) "
    ),
    "instruction": pattern(
        r"^(?:please |pls )?(?:always|never|from now on,?|going forward,?) (?:please |only )?(?:answer"
        r"|reply|respond)\b"
    ),
}
# A move or a new job that shows only in its circumstances. The classifier need not be as sure of these.
INDIRECT_NEWS = {
    "home": pattern(
        r"^(?=[^:]{0,110}$)(?=.*\b(?:unpack\w*|boxes|last box|settl(?:ed|ing)|keys|lease|movers|removal"
        r"|housewarming|moved in|(?:the|big) move|first (?:night|week)|(?:officially|now) .*residents?"
        r"|residents? now|roots|(?:completed|closed) on|(?:swapped|traded|left) \w+ for"
        r"|(?:new|own) (?:flat|apartment|house|place|home|address|neighbou?r\w*))\b)"
        r"(?=.*(?:(?<! on) (?-i:[A-Z][a-zà-ž])|\bin (?!an?\b|the\b|my\b|our\b|for\b)\w+$))"
    ),
    "work": pattern(
        r"^(?=[^:]{0,110}$).*\b(?:(?:first|second|third) (?:day|week|shift|month|pay\w+)"
        r"|(?:day|week) (?:one|two|three|\d)|induction|onboarding|orientation|probation|badge|staff pass|payroll"
        r"|new (?:gig|boss|manager|team|colleagues|guy)|newest \w+|jumped ship|poached)"
        r" (?:\w+ ){0,3}(?:at|with|from|to|by|of) "
        r"|^(?:i'?m |i am )?starting at (?-i:[A-Z])|\b(?:said yes to|took) the (?:\w+ )?(?:offer|job)"
    ),
}
# A clause states one of these facets only if it has one of its cues.
REQUIRED_CUES = {
    "instruction": pattern(
        r"^(?!(?:(?!going)\w+ing|lemme|let|never (?:quit|give up)|an?|the|it|its|he|she|they|this|that"
        r"|there|my|our|we|i (?:always|never))\b).*\b(?:all?ways"
        r"|alwyas|never|ever"
        r"|when(?:ever)? (?:i|you|u)|every time|(?:now|here) on|going forward|future|default|henceforth"
        r"|as a rule|no more"
        r"|(?:stop|quit) \w+ing|unless i|(?:talk|speak) to me|with me|(?:call|give|lecture|flatter) me"
        r"|answers?|repl(?:y|ies)"
        r"|respon\w+|emojis?|metric|imperial|celsius|fahrenheit|miles|units|bullet|concise|brief|short"
        r"|chatty|tone|jargon"
        r"|disclaimers?|caveats|spelling|markdown|dates|hour time|comma|dashes|questions?|apologi\w+"
        r"|sugarcoat|explain|again)\b"
    ),
    "health": pattern(
        r"^(?:(?:i|im|ive)\b\S* (?:[\w']+ ){0,3}?(?:ha[vd]e?|got|get|take|taking|use|wear|need|suffer\w*|live"
        r"|inject|see|seeing"
        r"|walk|on|can'?t|cannot|stopped|started|came off|tore|broke|prescribed)|i'?m|i am|i have|i've|had"
        r"|been|on|started"
        r"|stopped|as an?|my (?:\w+ ){1,2}(?:is|are|gets|has|went))\b|diagnos|\bme (?:on|to)\b|prescribed"
        r"|(?:with|of) my"
    ),
    "work": pattern(
        r"\b(?:work(?:ing)?|jobs?|employ\w+|unemployed|hired|offer|promot\w+|retired|laid off|redundant"
        r"|fired|let (?:me )?go"
        r"|resigned|freelanc\w+|student|study(?:ing)?|phd|master'?s?|living|trade|role|title|profession"
        r"|post|company|signed|start(?:ed)? at|contract|careers"
        r"|first (?:day|week|shift)|notice"
        r"|(?:at|with|for|joined|quit|left) (?:the )?(?-i:[A-Z])\w+|my own|made me"
        r"|in the (?:army|navy)"
        r"|i (?:run|own|teach|manage|founded|lead|practi[sc]e|serve|opened|sell|farm|drive|bartend|tend"
        r"|wait|clean|do)"
        r"|(?:i'?m|i am|as|being|been|became) (?:\w+ )?(?:an?|the|head))\b"
    ),
    "diet": pattern(
        r"\b(?:eat\w*|drink\w*|diet|veg\w*|\w+tarian|plants?|meat|fish|pork|beef|dairy|gluten|sugar|salt"
        r"|caffeine|coffee|alcohol"
        r"|booze|sober|teetotal|halal|kosher|keto|paleo|carbs?|carnivore|whole30|fasting|calories|food"
        r"|avoid|can'?t have)\b"
    ),
    "people": pattern(
        r"\b(?:call(?:ed|s)|name[sd]?|ha(?:ve|v|d|ving)|i've|got|own|adopted|i'?m|i am|is (?:my|our|\d+"
        r"|[a-z]+(?:teen)?$)"
        r"|are|turn(?:s|ed)|married|engaged|broke|split|divorced?|separated|ended|left|died|passed|lost"
        r"|born|arrived|seeing"
        r"|lives? with|look after|raised|proposed|official|expecting|widow|co-parent)\b|^my (?:wife|husband"
        r"|partner|daughter|son) "
    ),
    "allergy": pattern(
        r"all?erg|anaphyla|epi-?pen|injector|adrenaline|intoleran|tolerate|co?eliac|hay ?fever|hives|rash"
        r"|swell|throat|react"
        r"|breath|wheez|shock|kill|hospital|a&e|\b(?:ill|sick)\b|digest|sensitive|dangerous|break out"
        r"|can'?t (?:eat|have|take)|avoid"
    ),
    "preference": pattern(
        r"^(?:love|hate) (?!me\b)\w+$|\b(?:i|im|ive|we)\b\S* (?:[\w']+ ){0,3}(?:love|loved|luv|like|liked|hate"
        r"|dislike|enjoy|adore"
        r"|prefer|loathe|detest|despise|can'?t|into|about|obsessed|hooked|keen|avid|fond|drawn|sick|off"
        r"|terrified|fear|sucker"
        r"|always|never|only|play|collect|support|take|drink|care|person|owl|tooth)\b"
        r"|\b(?:fan|fav(?:ou?rite)?|go-to|hobby|hobbies|passion|my (?:thing|jam)|comfort food|nothing beats"
        r"|can'?t stand)\b"
    ),
    "home": pattern(
        r"\b(?:li?ve?[sd]?|living|mov\w+|relocat\w+|emigrated|settled|based"
        r"|resid(?:e|es|ing)|resident of|stay|staying|located|home"
        r"|hometown|address"
        r"|postcode|zip|time ?zone|rent|bought|keys|new (?:flat|apartment|house|place)|(?:flat|apartment"
        r"|house|place) is in"
        r"|for good|years|these days|shifted|emigrated|downsized|own flat)\b"
    ),
    "name": pattern(
        r"names?\b|\bnmae|\b(?:calls?|called|go by|known?s?|pronouns|here|address me|answer to|myself)\b"
        r"|^(?:i'?m|i am|this is) "
    ),
}
# A clause that matches its facet's pattern here is a known lookalike.
LOOKALIKES = {
    "name": pattern(
        r"\bsame here\b|^i(?:'?m| am) (?:\w{3,}(?:ish|ese)|swiss|french|dutch|german|greek|thai|american|canadian"
        r"|australian|indian"
        r"|italian|russian|brazilian|mexican|nigerian|korean|catholic|muslim|hindu|buddhist)$"
    ),
    "home": pattern(
        r"\b(?:(?:un)?till?|for the week(?:end)?|holiday|vacation|trip|visit\w+|hotel|hostel|airbnb"
        r"|stayed at|help\w+)\b"
        r"|\b(?:\w+'s|his|her|their|your) (?:new )?(?:flat|apartment|house|place|housewarming|move)\b"
        r"|^(?!.*\bmoved).*\bthis week\b|\bmoved (?:the|my|our|it)(?! family)\b"
        r"|\bmoved from\b(?!.* to )|\bmoved to an? (?!.*\b(?:flat|apartment|house|home|place|town|village"
        r"|city|farm|in)\b)"
        r"|\bto (?:\w+day|january|february|march|april|may|june|july"
        r"|august|\w+ber)\b"
        r"|\bto (?:\w+ ){0,3}(?:branch|repo|monorepo|version|folder|directory|server|cluster|database|framework)\b"
    ),
    # It is about one piece of work, and no word makes it last.
    "instruction": pattern(
        r"^(?!.*\b(?:all?ways|never|ever|when(?:ever)?|every|(?:now|here) on|forward|future|default|henceforth|rule"
        r"|any ?more|no more|stop|quit|again|answers|replies|responses)\b)"
        r"(?:.*\b(?:of|for|in) (?:the|this|these)\b|(?:please )?make (?:the|this|that|it)\b)"
    ),
    "people": pattern(r"\b(?:thankful|grateful|blessed|ready to|of mine|support)\b"),
    "work": pattern(
        r"\b(?:gonna|wanna|going to|looking (?:into|at)|volunteer\w*|passionate|grateful|your)\b|^(?:the|it"
        r"|after)\b"
        r"|\b(?:join\w+|member of) .*\b(?:club|gym|choir|group|class|league|band|call|meeting|waitlist)\b"
        r"|\bquit the (?:process|app|program|editor|shell|server|terminal|session)\b"
        r"|^i (?!(?:pass|surviv|jump|hand|finish|pick"
        r"|start|join|accept|land|sign|resign|retir|switch|chang|mov|found|open|qualifi|graduat)ed)\w+ed\b"
    ),
    "health": pattern(
        r"\b(?:feeling|mental health|a lot of|race condition)\b"
        r"|\b(?:come from|spoke to|talked to|saw|seen|called|taken on by) (?:the |an? |my )?(?:dr|doctor"
        r"|nurse|gp)\b"
    ),
    "preference": pattern(r"\b(?:of you|everything about|love me|always wanted)\b|\bused to\b(?!.*\bnow\b)"),
    "allergy": pattern(r"(?<!as )\b(?:someone|somebody|friend|guest|colleague|people)s? (?:with|who)\b"),
}
# A move, up to its destination. See places.py.
MOVE_TO = pattern(
    r"\b(?:mov(?:ed?|ing)|switched|migrated|shifted)(?: (?:back|over|out|up|down|across|on|again))*"
    r"(?: (?:from|off) (?:\S+ ){0,3}?\S+)? (?:on)?to |\b(?:swapped|traded|left) \S+ for |\bsettled on "
)
DWELLING = pattern(
    r"\b(?:flat|apartment|condo|house|home|cottage|bungalow|farm|place|town|village|city|suburbs?|country(?:side)?"
    r"|coast|seaside|mountains|islands?|isle|valley|lake|beach|neighbou?r\w*|lease|rent\w*|unpack\w*|boxes|movers"
    r"|li(?:ve|ving) (?:in|here|there|with)|closer to|family|kids|wife|husband|parents|for (?:work|good|uni\w*))\b"
)
NO_DWELLING = pattern(
    r"(?:(?!(?:in|for|on|at|and|to|with|because|as|so|last|this|after|when)\b)[\w'-]+ ){1,3}"
    r"(?:plan|tier|edition|subscription|schedule|shifts?|hours|time ?zone|billing|pricing|app|cloud|studio|office"
    r"|team|model|api|sdk|db|ui|os|js|analytics|assistant)\b|\w+\.js\b|\w+ v?\d+(?:\.\d|$)"
    r"|(?:pacific|central|eastern|mountain|summer) time\b"
)
BEFORE_PLACE = pattern(r"\b(?:in|near|outside) ")
PLACE_PREFIX = pattern(
    r"^(?:(?:the|(?:north|south|east|west)+(?:ern)?|central|upstate|downtown|rural|greater|sunny|beautiful|of|just"
    r"|outside|near|county|co) )+"
)
# What the list of places lacks: short forms, and villages that end as places do.
PLACE_NAME = pattern(
    r"nyc?|la|sf|dc|nz|uk|usa?|uae|oz|states|america|britain|holland|korea|europe|asia|africa|midwest|midlands|bay area"
    r"|provence|algarve|mallorca|majorca|tenerife|ibiza|maui|oahu|bronx|scandinavia|caribbean|highlands|cotswolds"
    r"|brum|philly|vegas|cali|socal|(?:\w+ )?\w{2,}(?:ton|ham|bury|ville|burgh?|ford|field|wick|shire|dale|mouth|bridge"
    r"|chester|thorpe|stead|borough|dorf|heim|hausen)"
)
# These are places too, but seldom the one that is meant.
NOT_A_PLACE = pattern(
    r"java|rust|ruby|swift|apollo|mobile|enterprise|standard|central|plan|max|mac|pop|bar|page|post|time|day|date"
    r"|semi|same|best|more|most|much|some|such|non|not|one|two|the|and|our|new|all|open|union|unity|spring|march"
    r"|eclipse|mercury|orange|opera|ghost|chase|amazon|vanguard|angular|astro|prisma|cypress|proton|skeleton|button"
    r"|vite|hono|bazel|snowflake|kotlin|elixir|mongo|oracle|argo|wise|conda|hugo|tauri|nest|lit|solid|gin|echo"
    r"|tokio|julia|mocha|karma|basic"
)
# It does not say to what, so the words before it probably do.
BARE_ALLERGY = pattern(
    r"\ballergic(?: to (?:it|them|that|those))?$|\ban? (?:severe |bad |serious )?allergy$"
    r"|\b(?:an|my) epi-?pen\b(?! for)"
)
SOMEONE_ELSE = re.compile(
    rf"^(?i:he|she|they|his|her|their|(?:my|our) (?:\w+ )?(?:{_RELATION}|friend|boss|colleague|co-?worker"
    rf"|neighbou?r"
    r"|kid|child|parent|cousin|aunt|uncle|niece|nephew|client|manager|flatmate"
    r"|roommate)s?)\b(?!.* and (?i:i)\b| (?:calls?|let|made|offered|put|hired) me\b)"
    r"|^(?!Just|Finally|Now|Recently|We|Ive|Im|Currently|Still|Have|Officially|Already"
    r"|Home)[A-Z][a-z]+ (?:moved|lives|works|has|joined|got|is(?!.*\b(?:my|home)\b))\b"
)
NOT_SO_NOW = pattern(
    r"^(?:i|we)(?:'d| (?:might|may|could|would(?! (?:like|prefer) you)|should|used to|want to|hope|plan"
    r"|almost|nearly|grew up"
    r"|(?:was|were) (?:an?|born|raised)|lived|worked))\b(?!.*\b(?:now|you)\b)|^(?:maybe|perhaps|if (?:i|we))\b"
)

# What a statement is about, and whether it replaces earlier ones.
CHANGE = pattern(
    r"\b(?:now|again|any ?more|no longer|these days|stopped|quit|gave up|came off|gone off|off the|switched|healed"
    r"|recovered|cured|went (?:up|down|back)|increased|lowered|back to|sick of)\b"
)
PRONOUNS = pattern(r"\bpronouns\b")
SURNAME = pattern(r"\b(?:sur|last |family |nick|middle )name is\b")
NICKNAME = pattern(r"\b(?:calls? me|go by|be called|address me|known as|know me as)\b")
FUTURE_MOVE = pattern(r"(?:\bam|\bare|'m|'re|\bim|will be|'ll be) (?:\w+ )?(?:moving|relocating)\b")
ADDRESS = pattern(r"\b(?:address|postcode|zip|time ?zone)\b|\blive at \d")
MOVE = pattern(
    r"\b(?:moved?|moving|relocat\w+|emigrated|settled|new home|home now|is home|home is|now|these days)\b"
)
RESIDENCE = pattern(
    r"\b(?:(?:live[sd]?|living|resides?|stay) (?:\w+ )?(?:in|near|outside) (?!(?:an?|the|my|our) )|based\b"
    r"|(?:live|living) .*\b(?:in|near|of) (?-i:[A-Z]))"
)
NEW_JOB = pattern(
    r"\b(?:new (?:job|role|position)|offer|hired|joined|start(?:ed|ing)? (?:\w+ )?(?:at|as|with|for)"
    r"|first (?:day|shift|week)|badge|onboarding|new (?:company|employer)"
    r"|(?:got|took|landed|accepted|started) (?:a|the) (?:\w+ )?(?:job|role|position)|signed|switched"
    r"|changed (?:jobs|careers)"
    r"|gone freelance|went freelance)\b"
)
PROMOTION = pattern(r"\bpromot(?:ed|ion)\b")
JOB_ENDED = pattern(
    r"\b(?:quit|resigned|left|laid off|redundant|fired|let me go|lost my job|no longer|any ?more|retired"
    r"|unemployed|between jobs|last (?:day|shift)|notice|cleared my desk|handed back)\b"
)
STUDY = pattern(r"\b(?:student|study|studying|phd|degree|university|college|master'?s)\b")
EMPLOYER = pattern(
    r"\b(?:work(?:s|ing)?|employed)\b.*\b(?:at|for|by) (?!a living|home|night)|\bemployer\b|\b(?:at|with"
    r"|for) (?:the )?(?-i:[A-Z])"
)
OCCUPATION = pattern(r"\b(?:work(?:s|ing)? as|my job is|for a living)\b")
PARTNER = pattern(
    r"\b(?:wife|husband|partner|girlfriend|boyfriend|gf|bf|fianc[eé]e?|spouse|married|engaged|dating|single)\b"
)
BREAKUP = pattern(
    r"\b(?:broke up|broken up|split up|divorced?|separated|single(?! (?:mum|mom|dad|parent))|left me"
    r"|new (?:girl|boy)friend)\b"
)
LOSS = pattern(r"\b(?:died|passed away|lost our|lost my)\b")
FAVOURITE = pattern(r"\bfav(?:ou?rite)? (\w+)(?: \w+)? (?:is|are)\b")
LIKING = pattern(
    r"\b(?:love|like|hate|dislike|enjoy|adore|prefer|loathe|detest|stand|fan|into|sick|huge|big)s?\b"
)
# Words that say nothing about which condition or medicine is meant.
GENERIC = pattern(
    r"\b(?:tak(?:e|es|ing)|started|stopped|doctor|diagnosed|chronic|bad|left|right|daily|day|every|morning"
    r"|years?|dose"
    r"|severe(?:ly)?|\d+\w*|eat(?:s|ing)?|told|said|forget|stored|want|longer)\b"
)
SUBJECTS = {
    "diet": {
        "meat": pattern(
            r"\b(?:veg\w*|pesc[ae]tarian|flexitarian|carnivore|omnivore|plant.based|only plants"
            r"|(?<=\bi eat )chicken|everything"
            r"|(?<!red )(?<!kosher )(?<!halal )meat)\b"
        ),
        "alcohol": pattern(r"\b(?:alcohol|teetotal|sober|booze|drink(?:ing)?(?= again| any|\W*$))\b"),
        "caffeine": pattern(r"\b(?:caffeine|coffee)\b"),
        "carbs": pattern(r"\b(?:keto|carbs?|paleo)\b"),
        **{
            food: pattern(rf"\b{food}\b")
            for food in ("dairy", "gluten", "sugar", "pork", "beef", "halal", "kosher")
        },
    },
    "instruction": {
        "length": pattern(
            r"\b(?:brief\w*|short\w*|concise\w*|long(?:er)?|detail\w*|thorough\w*|terse|verbose)\b"
        ),
        "units": pattern(r"\b(?:metric|imperial)\b"),
        "temperature": pattern(r"\b(?:celsius|fahrenheit)\b"),
        "distance": pattern(r"\b(?:miles|km|kilomet\w+)\b"),
        "emoji": pattern(r"\bemojis?\b"),
        "bullets": pattern(r"\bbullets?\b"),
        "tone": pattern(r"\b(?:formal|informal|casual)(?:ly)?\b"),
        "spelling": pattern(r"\b(?:british|american) (?:english|spelling)\b"),
        "language": pattern(
            r"\b(?:in|use|speak|to) (?:english|spanish|french|german|italian|portuguese|dutch|swedish"
            r"|polish|russian"
            r"|ukrainian|turkish|arabic|hindi|chinese|mandarin|japanese|korean)\b"
        ),
    },
}
# The keys of facts that a language model extracted, such as ana.home_city.
KEY_FACETS = {
    "allergy": pattern(r"allerg|intoleran"),
    "diet": pattern(r"diet"),
    "health": pattern(r"health|medic|condition|diagnos"),
    "preference": pattern(r"favou?rite|prefer|likes|hobb"),
    "name": pattern(r"^(?:first_|full_|preferred_)?name$"),
    "home": pattern(r"^(?:home|current_city|city|residence|location|address|lives)"),
    "work": pattern(r"^(?:current_)?(?:job|employer|occupation|profession|workplace|work$|company|role$)"),
    "people": pattern(rf"^(?:{_RELATION}|children|kids|pets?)(?:_name)?$"),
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
