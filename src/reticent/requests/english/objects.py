"""English patterns for what a request is about: a topic, a value, or something that is not in memory."""

import re

from reticent.profiles.english.words import pattern
from reticent.requests.english.words import CHATTER, I_SAID, POINTER_WORD, SECRET_NOUN, YOU_KNOW

OWN_WORDS = pattern(
    r"^(?:the|that|any|all(?: the)?) (?:thing|stuff|info|information) (?:about|on|regarding)\b|"
    rf"\b{I_SAID}(?! (?:to |with )?(?:him|her|them|(?-i:[A-Z])))|\b(?:what(?:ever)?|(?:every|any)thing|all"
    rf"|info\w*|data|details)(?: that)? {YOU_KNOW}"
    r"|^(?:all |any |every )?(?:the |your )?(?:memor(?:y|ies)|knowledge|recollection|traces?|records?) "
    r"(?:of|about)\b"
    r"|^(?:everything|anything|all(?: \w+)?) (?:about|regarding|concerning|related to|to do with)\b"
    r"|^(?:my (?:\w+ )?|the (?:last|previous) )(?:messages?|remarks?|comments?|rant|words)(?: about\b|$)"
    r"|^(?:the|your) note about my\b|^(?:all|any|every) (?:mentions?|references?) (?:of|to)\b"
    r"|^(?:this|our) (?:\w+ )?(?:conversation|chat|discussion)\b"
)
TOPIC = pattern(
    r"\b(?:about|abt|bout|regarding|concerning|related to|to do with|(?:mentions?|traces?|records?|memor(?:y|ies)"
    r"|knowledge)"
    rf" of|references? to|(?:have|got|hold|info|information|details|data|stuff) on)\s+|"
    rf"(?:^|\b(?:fact|note) )that (?!is |was |last |previous )(?=\S+ \S+)"
    rf"|^{I_SAID} (?:that )?(?=(?:i|my|we)\b)"
)
# The words of a description that say nothing about the topic.
FRAMING = pattern(
    rf"\b(?:(?:that |which )?{I_SAID}|{YOU_KNOW}|earlier$|before$|yesterday|just now|above|a "
    rf"(?:moment|minute) ago"
    r"|by (?:mistake|accident))|^about "
)
POINTER = pattern(
    rf"(?:(?:all(?: of)?|about|any of) )?(?:{POINTER_WORD}|what(?:ever)?|the (?=last|previous|above)"
    rf"|my (?=last|previous"
    r"|earlier)|the (?=(?:thing|bit|part|stuff)$))\s*(?:(?:very|last|previous|earlier|above) ?)*"
    r"(?:one|things?|bit|part|stuff|messages?|question|remark|comment|info|information|details?|fact)?|"
)
CONVERSATION = pattern(
    r"\b(?:this|our|today's) (?:whole |entire )?(?:conversation|chat|session|discussion)$"
    r"|^(?:everything|all) (?:i|we)\b.*\b(?:today|here|in this \w+)$"
)
EVERYTHING = pattern(
    r"(?:about )?(?:everything|anything|all|it all|me|myself|your memory|my (?:data|info\w*))"
)
_MEMORY = (
    r"(?:(?!my |(?:brows|search|git|shell|gpu|computer|phone|device)\w* )[\w-]+ ){0,4}memor"
    r"(?:y|ies)\b(?! card| stick|\.\w)"
    r"|(?:your|ur) (?:\w+ )?(?:records?|notes|history|data(?:base)?|storage|systems?|logs?|mind|head|brain|files)"
    r"|(?:the|our|all) (?:\w+ )?(?:record|conversations?|chats?|chat history)\b|my profile|(?<=on )(?:file|record)\b"
    rf"|(?:what|everything|anything) {YOU_KNOW}"
)
FROM_MEMORY = pattern(rf"\s*\b(?:from|out of|off|in|on) (?:{_MEMORY})")
FROM_ELSEWHERE = pattern(r"\b(?:from|off|out of) ")
# Things that a person edits or handles, which are not Reticent's memory.
ARTEFACT = pattern(
    r"\b(?:paragraphs?|sentences?|drafts?|essay|lists?|to-?dos?|tasks?|(?<!on )files?|folders?|documents?|docs?"
    r"|pdf|slides?"
    r"|(?:spread)?sheets?|columns?|rows?|cells?|tables?|sections?|chapter|bullets?|headings?|footer|header"
    r"|resume|cv|letter|e-?mail(?! address)|proposal|report|agenda|meeting notes|calendar|appointments?"
    r"|meetings?|alarms?|reminders?|bookings?|events?"
    r"|cart|basket|orders?|playlist|photos?|images?|apps?|website|pages?|posts?|tweet|forms?|recipes?|itinerary"
    r"|function|variable|array|string from|script|class|branch|commit|repo\w*|cache|database|query|config\w*"
    r"|fields?|(?<!payment )methods?|constructors?|modules?"
    r"|code(?= that \w+s\b)|(?:lines?|block|piece) of code|lines? \d{1,3}(?![\d-])"
    r"|signature|invoice|attendees|stakeholders|recipients?"
    r"|instructions|prompt|ticket|contacts|browser|schedule|background|picture)\b"
    # A device is wiped whole. Before another noun, as in "my phone number", it only describes that.
    r"|\b(?:(?:smart|cell|i)?phone|mobile|laptop|computer|pc|mac(?:book)?|tablet|ipad|device|(?:hard )?drive|disk|ssd"
    r"|server|router|account|desk)s?(?=\W*$| (?:clean|before|after|when|and|so|for|remotely|please|now)\b|[,;])"
)
PERSONAL = pattern(
    rf"\b(?:{SECRET_NOUN}|salary|income|birthday|date of birth|age|weight|diagnosis|medication|condition|name|location"
    r"|surname|postcode|details|info|information|data|history|(?:medical|health|bank|tax|security) \w+)s?\b"
)
SECRET = pattern(rf"\b(?:{SECRET_NOUN}|phrase|alias)s?\b")
CREDENTIAL = pattern(r"\b(?:pin|pass(?:code|word|phrase)|token|credential)s?\b")
OUTDATED = pattern(
    r"\b(?:old(?:er)?|earlier|previous|prior|former|retired|expired|outdated|temporary|backup)\b"
)
# A noun that a value can follow: "the phrase open sesame".
LABEL = re.compile(
    rf"\b(?:{SECRET_NOUN}|PIN|value|amount|figure|price|date|time|phrase|word|wording|label|name|nickname|alias"
    rf"|username"
    r"|mapping|string|location|place|point|spot|note)s?\b:? "
)
NOT_A_VALUE = pattern(
    r"(?:i|we|you|he|she|they|that|which|who|about|of|for|to|with|from|in|on|at|as|and|or|is|was|it|now|too|later"
    r"|not|never"
    r"|again|here|there|earlier|above|used|\w+ed|details?|info\w*|history|data|notes?|entirely|\w+ly)\b"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
LITERAL = pattern(
    r"(?<![\w.])(?:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://\S+[\w/]"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}\b(?:,? \d{{4}})?"
    r"|\d\d?(?::\d\d)? ?[ap]m\b|\d\d?:\d\d\b"
    r"|[$\u20ac\u00a3]\d(?:[\d,.]*\d)?[km]?|\d(?:[\d,.]*\d)?[km]? ?(?:usd|eur|gbp|dollars|euros|pounds|kg|mg|lbs)\b"
    r"|\+?\(?\d{2,5}\)?(?: \d{2,6}){1,5}(?:-\d+)?\b(?![,.:]\d)"
    r"|\+?(?=[\w/-]{0,60}\d)\w+(?:(?:[/-]|[.,](?=\d))\w+)*)"
)
NOT_A_CODE = pattern(r"\d{1,2}|\d+(?:st|nd|rd|th|s)|\d+-[a-z-]+")
YEAR = re.compile(r"(?:19|20)\d\d")
NAME_AT_END = re.compile(r"(?:\b[A-Z][\w&.-]*(?: |$))+(?:\d+[A-Za-z]?$)?$")
NUMBERED_PLACE = pattern(
    r"\b(?:room|flat|apartment|suite|locker|unit|desk|extension|ext\.?) \d+\w?$|\b\d+\w?(?: (?-i:[A-Z])\w+)+$"
)
# In "6:25 at the river bench", the place is as exact as the time.
TIME_AND_PLACE = pattern(r"\d(?: ?[ap]m)? at (?:the )?(?P<place>[\w-]+(?: [\w-]+){1,5})$")
LIST_BREAK = pattern(r",? (?:and|or|plus|as well as) |, |: ")
OBJECT_END = pattern(
    r";|\s[-\u2013\u2014]{1,2}\s|\u2014|,? (?:but|because|since|so|except|unless|while|though|as it|as i"
    r"|and then)\b|, (?:not|only)\b"
    r"|(?:,? and|[,:]|,? then) (?:then |please |just |only )?(?:keep|leave|replace|use|switch|do|don'?t|never"
    r"|tell|let'?s?"
    r"|remember|make|stop|delete|remove|erase|forget|give|show|help|i|i'm|it|it's|that's|we|you|can|what|how|thanks"
    r"|ok|okay|will you)\b"
    r"|,? (?:please|pls|as well|too|right (?:now|away)|now|for good|forever|permanently|completely|entirely|at all"
    r"|anywhere|everywhere|any ?more|asap|immediately|for me|thanks|later|going forward"
    rf"|{CHATTER})\b(?=\W*$|[,;])"
)
LATER = pattern(r"^(?:after|within|every|once|when|if|until|beyond|for more than)\b")
IN_ARTEFACT = pattern(
    rf"\b(?:from|in|into|off|out of) (?:the|my|this|that|our) (?:\w+ ){{0,2}}(?:{ARTEFACT.pattern})"
)
OWN_MATTER = pattern(
    r"(?:about |abt )?(?:my|our) |(?:the fact )?(?:that |where |who |how \w+ )?(?:i|my|we)\b|everything$|me$"
)
OWN_DATA = pattern(rf"(?:all )?(?:my|our) (?:[\w'-]+ ){{0,3}}{PERSONAL.pattern}$")
# What anyone might know, as in "forget what you know about pasta".
COMMON_KNOWLEDGE = pattern(
    rf"(?:what(?:ever)?|(?:every|any)thing|all)(?: that)? {YOU_KNOW}(?!.*\b(?:me|my|our|us|the|(?-i:[A-Z])\w+)\b)"
)
OWN_OR_EXACT = pattern(r"(?:my|our) |.*\bexact\b")
ENDS_IN_SECRET = pattern(rf"\b(?:{SECRET_NOUN})s?(?: (?:for|to|of) .*)?$")
# Beside values, words with no determiner are quoted without marks: "delete 4711 and delete north gate".
BARE_PHRASE = pattern(r"(?:the exact )?(?P<phrase>[\w-]+(?: [\w-]+){1,4})")
VALUE_NAME = pattern(
    rf"(?:the|my|our) .*\b(?:{SECRET_NOUN}|amount|figure|wording|phrase|(?:phone|callback|contact|direct) line)"
)
DETERMINED = pattern(
    r"(?:the|an?|my|our|your|his|her|their|its?|th(?:is|at|ese|ose|em)|any\w*|all|every\w*|what\w*)\b"
)
# In "the code review notes", the first noun is part of a compound, and no value follows it.
COMPOUND = pattern(
    r"(?:the |an? |that |this |(?:my|our) (?:\w+ )?)?(?!(?:pass)?(?:phrase|word)|wording|alias|nickname)\w+ "
)
# "Delete my old number: it was 555-0134"
GIVES_THE_VALUE = pattern(r"(?:[:;,(]|\s[-\u2013\u2014]) ?(?:(?:it|that|which) was )?(?=[\w+$-]*\d)")
THAT_VALUE = pattern(rf"(?:that|this|those|these) (?:\w+ )?(?:{SECRET_NOUN}|amount|figure|date|value)s?")
CODE = re.compile(r"(?=.*\d{3})[\w+() -]{7,}|\w+[_-]\w*\d[\w-]*|\S+@\S+")
NAME_AT_START = re.compile(r"[A-Z][\w-]*(?: [A-Z][\w-]*)*(?= (?:at|on|from|in|as|for)\b)")
# A telephone number stands for whom it reaches, as in "the Rose Lodge desk 555-010-0134".
CONTACT = re.compile(
    r"(?:^|(?<=[Tt]he )|(?<=: ))(?P<name>[A-Z][a-z]+(?: [A-Z][a-z]+)+) [a-z]+ \+?\(?\d(?:[ ()-]{0,2}\d){8,}"
)
# Hyphens quote a wording: "the no-calls-after-six note".
HYPHENATED_WORDING = pattern(
    r"(?:the|my|our|that) (?P<words>[a-z]+(?:-[a-z]+){2,}) (?:note|instruction|wording|phrase)"
)
# One more thing in a list, and not a description of the values beside it.
LISTED_MATTER = pattern(r"(?:the|that) (?:[\w'-]+ ){1,4}(?:note|instruction|message|remark|comment|story)s?")
# A name after one of these is what the phrase is about, and not its value.
NO_APPOSITION = pattern(r"(?:^|\b(?:the|my|our|an?|about|to|with|of|in|at|for|on|by|from|and|is|am|was) )$")

# Carrying requests out.
ABOUT_SPEAKER = pattern(r"\b(?:i|me|my|mine|we|our)\b")
