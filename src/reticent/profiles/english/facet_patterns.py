"""English patterns that show which facet of a profile a clause states."""

import re

from reticent.profiles.english.words import pattern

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
        r"^(?:i |i've |ive )?(?:just )?started (?:working |work )(?:at|for) (?:the )?(?-i:[A-Z])"
        r"|^i (?:now |currently )?work (?:as an? |(?:at|for) (?-i:[A-Z]))"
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
        # No list has every word for another person or thing that can move.
        r"|^(?!.*\b(?:i|we|ive|weve|im|me|us)\b)(?:my|our|the|an?) (?!family|household|life|home|address)"
        r"(?:[\w']+ ){1,3}(?:lives|moved|relocated|made the move)\b|\bbeen moved\b|\bwants? (?:me|us) to\b"
    ),
    # It is about one piece of work, and no word makes it last.
    "instruction": pattern(
        r"^(?!.*\b(?:all?ways|never|ever|when(?:ever)?|every|(?:now|here) on|forward|future|default|henceforth|rule"
        r"|any ?more|no more|stop|quit|again|answers|replies|responses)\b)"
        r"(?:.*\b(?:of|for|in) (?:the|this|these)\b|(?:please )?make (?:the|this|that|it)\b)"
    ),
    "people": pattern(r"\b(?:thankful|grateful|blessed|ready to|of mine|support)\b"),
    "work": pattern(
        r"^(?:an?|one|two|three|some|most) (?:of )?(?:my |our )?(?:colleague|co-?worker|friend|mate)"
        r"|^(?:my|our) \w+ (?:wants|needs|is looking for) an? |\bdream\w* of\b|\bback in (?:19|20)\d\d\b(?!.*\bstill\b)"
        r"|^i left my (?!job|role|position|post|company|employer|career)\w+ at\b"
        r"|\b(?:gonna|wanna|going to|looking (?:into|at)|volunteer\w*|passionate|grateful|your)\b|^(?:the|it"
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
