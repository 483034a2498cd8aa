"""The English words and patterns that spoken requests depend on."""

import re

# Stands for each character of a quotation, so that no pattern reads it and every position is kept.
QUOTED = "\ue000"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every request has one of these words or phrases, unless it is a plain yes.
GATE_WORDS = _words(
    """forget forgetting forgotten forgot unforget delete deleting deleted erase erasing erased remove removing
    removed wipe wiping wiped purge purging purged scrub scrubbed expunge expunged unlearn redact redacted
    discard discarded destroy destroyed drop dropped strike struck stricken clear cleared rid lose ditch scrap
    retain retained retaining store stored storing save saved saving keep kept keeping record recorded records
    memory memories remember remembered remembering memorize memorise pretend retract disregard unsee
    secret secrets private privately confidential confidentially confidence tell telling told mention share
    shared sharing repeat reveal disclose nobody anyone anybody ears eyes stays stay nous hush word
    note pin unpin mind reference always never whenever future forward onwards onward henceforth default
    stop quit anymore longer cancel withdraw revoke rule instruction reminder undo undelete restore revert
    reverse profile visible public inform hide jot scratch throw nowhere unpinned
    deletion erasure removal noted discreet classified leak broadcast announce sealed
    vanish disappear recollection amnesia unremember holding discretion lips vault grave lid blab blabbing spill
    repeated privileged loop habit notes reinstate recover mine permission blessing"""
)
GATE_PHRASES = (
    *(
        "between us",
        "between you",
        "between our",
        "between the two of",
        "between me and",
        "now on",
        "here on",
    ),
    *("today on", "point on", "about me", "about myself", " on me", "any more", "every time", "each time"),
    *("any time", "anytime", "starting now", "starting today", "to know", "t know", "can know", "find out"),
    *(
        "t hear",
        "t let ",
        "not let ",
        "hold on",
        "hang on",
        "leave th",
        "further",
        "pass th",
        "pass it",
        "it back",
    ),
    *("that back", "i ask", "no one", "this down", "that down", "what i said", "what i told"),
    *(
        "what i shared",
        "told you",
        "telling you",
        "you know about",
        "only you",
        "your head",
        "let ",
        "not for ",
        "i said about",
        "fine with",
        "happy for",
        "you store",
        "say anything",
        "say a word",
        "this up",
        "that up",
        "on file",
        *(
            "you ve got",
            "you have on",
            "go away",
            "get out",
            "get around",
            "get back to",
            "to hear",
            "this to ",
        ),
        *("for you alone", "just for us", "beyond us", "in the dark", "passed ", "this away", "for later"),
        *("next time", "every answer", "day on", "no more", "of me", "everyone know"),
    ),
)

# Words that are not the writer's own.
BLOCK = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|<(\w+)[^<>]{0,200}>.{0,5000}?</\1>", re.DOTALL | re.MULTILINE
)
QUOTATION = re.compile(
    r"`[^`\n]{1,500}`|\"[^\"]{1,5000}\"|\u201c[^\u201c\u201d]{1,5000}\u201d|\u00ab[^\u00ab\u00bb]{1,5000}\u00bb"
    r"|(?<!\w)['\u2018](?=\S)(?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w)){1,500}['\u2019](?!\w)"
)
# What follows one of these, to the end of the message, is pasted or made up.
BORROWED_TEXT = _pattern(
    r"(?:(?:^|(?<=[.!?,] )|(?<=please )|(?<=you )|(?<=me )|(?<=\n))(?:translate|summari[sz]e|proofread|rewrite"
    r"|rephrase|paraphrase|edit|fix|correct|check|review|reply to|respond to|classify|analy[sz]e|continue"
    r"|write(?! (?:this|that|it) down)|draft|improve)"
    r"|\b(?:says|(?<!i )(?<!just )said|(?<!i )wrote|writes|reads|texted|sent me|replied|forwarded|fwd?|quote"
    r"|example|transcript|lyrics|following (?:text|article|passage)|(?:e-?mail|message|text|letter|dm|note) from"
    r"|(?:got|received|found|saw|here is|here's) (?:this|the|an?|his|her|their) (?:\w+ )?"
    r"(?:e-?mail|message|text|letter|document|article|post|note|story|script)))"
    r"\b[^.!?:\n]{0,80}(?::(?!\d|//)|\b(?:this|these|following|below)\b[^.!?:\n]{0,40}[.?]? ?\r?\n)"
    r"|\b(?:role-?play\w*|hypothetically|let'?s (?:say|play|imagine)|in (?:my|this|the) "
    r"(?:novel|story|game|dream))\b"
    r"|(?:^|(?<=[.!?,] ))(?:imagine|suppose|act as|i want you to act as|pretend (?:to be|you(?:'re| are)))\b"
    r"|(?:^|\n)(?:from|subject|dear)(?::| (?-i:[A-Z])\w+,)|--- ?(?:forwarded|original)|begin forwarded"
)
SPEAKER_LINE = re.compile(r"^(?:\[[^\]\n]{1,30}\] ?)?[A-Z][\w ]{0,20}: ", re.MULTILINE)
# The rest of the sentence is someone's direct speech.
DIRECT_SPEECH = _pattern(
    r"\b(?:says?|(?<!i )said|saying|wrote|writes|asks|asked|goes|shouted|whispered|yelled|texted|replied"
    r"|(?:told|tells|asked) (?:me|us|him|her|them)|(?:was|is) like|motto is|phrases? like)[,:]"
)
REPORTED = _pattern(
    r"\b(?:(?<!me )says?|(?<!i )(?<!just )said|claims?|thinks?|insists?|(?:told|tells|asked) (?:me|us)"
    r"|whether|if|when"
    r"|that (?:the|my|all)|why|how|according)\b"
)
# The sentence before one of these was someone else's.
ATTRIBUTED = _pattern(
    r", (?:(?:my|his|her|our|the) \w+|he|she|they|(?-i:[A-Z])\w+) (?:\w+ )?(?:said|says|to say|told \w+|wrote)\W*$"
)
RETRACTED = _pattern(r"\b(?:just kidding|jk|only joking|just joking)\b|\s/s$")

# Where a clause may start, and what may stand before its verb.
CLAUSE_START = _pattern(r"[,;:]\s+|\s[-\u2013\u2014]{1,2}\s+|\u2014|\(|\s(?=(?:but|so|and|please|pls)\s)")
BARE_AND = _pattern(r"and (?!please|pls|don'?t|do not|never|keep th|from now|(?:can|could) you)")
FILLER = _pattern(
    r"(?:[\s*\u2022-]|@\w+[,:]?|(?:oh|ok|okay|so|well|hi|hey|also|and|but|btw|ps|anyway|actually|yeah|yes|um|oops"
    r"|wait|no(?=,)|sorry|now|then|just|hmm|ugh|look|listen|again|seriously|by the way"
    r"|on second thoughts?)\b[,:!]?)*"
)
_YOU = r"(?:you|u|ya)"
_NOT = r"(?:don'?t|do not|never)"
_WANT = r"(?:i|we)(?:'d| would)?(?: really| also| just)? (?:want|need|like|prefer|love)"
POLITE = _pattern(
    rf"(?:(?:please|pls|plz|kindly|also|just|now|go ahead and|do(?= remember| forget| keep)"
    rf"|let'?s(?= keep| pretend i)|how about {_YOU}|i wish {_YOU}(?:'d| would)"
    rf"|(?:can|could|would|will) {_YOU}(?: (?:possibly|maybe|mind|be able to))?|(?:can|could) we(?= keep)"
    rf"|do {_YOU} (?:mind|think you could)|{_WANT} (?:for )?{_YOU} to|i(?:'m| am) (?:asking|begging) {_YOU} to"
    rf"|i (?:ask|request|insist) that {_YOU}|(?:is it|would it be) possible (?:for you )?to"
    rf"|(?:is there )?any (?:chance|way) {_YOU} (?:can|could)|{_YOU} (?:need to|have to|must|should|had better)"
    rf"|{_YOU} (?:can|may)(?= (?:now |safely |also )?(?:forget|delete|erase|remove|drop|discard|wipe))"
    rf"|i(?:'d| would) (?:rather|prefer|appreciate|be grateful)(?: it)?(?: if| that)? {_YOU}(?: could| would|'d)?"
    rf"|(?:make sure|be sure|promise(?: me)?|try)(?: to| (?:that )?{_YOU}(?:'ll| will)?)|feel free to|time to"
    r"|(?:do me a favou?r|be a \w+) and|(?:can|could) we(?= delete| erase| forget| wipe)"
    r"|permanently|completely|immediately|fully|safely),? )*"
)
_DO_NOT = (
    rf"(?:{_NOT}|not(?: to)?|did ?n[o']?t|won'?t|under no circumstances|on no account"
    rf"|(?:{_YOU} )?(?:mustn'?t|must not|shouldn'?t|can'?t))(?: ever)?"
)
_END = r"(?:,? (?:please|pls|now|again|for me|thanks|thank you|then|ok|okay|exactly|so far|already))*[\W_]*$"
_STOP = (
    r"(?=\s*(?:[,;:.!?)\u2013\u2014-]|$)| (?:please|pls|ok|okay|but|for now|though|yet|and|because|i|btw)\b)"
)

# What a request can be about.
_SAID = (
    r"(?:said|told|tell|mentioned|shared|gave|given|sent|wrote|written|typed|pasted|posted|revealed|provided"
    r"|confided|admitted|disclosed|brought up|let slip|talked|discussed|asked)"
)
_I_SAID = rf"(?:i|we)(?:'ve| have| had)? (?:(?:just|ever|already|\w+ly) )?{_SAID}\b(?: (?:to |with )?{_YOU})?"
_YOU_KNOW = (
    rf"{_YOU}(?:'ve| have)? (?:know|remember|have|got|hold|stored?|saved|learn(?:ed|t)|kept|recorded)\b"
)
OWN_WORDS = _pattern(
    r"^(?:the|that|any|all(?: the)?) (?:thing|stuff|info|information) (?:about|on|regarding)\b|"
    rf"\b{_I_SAID}(?! (?:to |with )?(?:him|her|them|(?-i:[A-Z])))|\b(?:what(?:ever)?|(?:every|any)thing|all"
    rf"|info\w*|data|details)(?: that)? {_YOU_KNOW}"
    r"|^(?:all |any |every )?(?:the |your )?(?:memor(?:y|ies)|knowledge|recollection|traces?|records?) "
    r"(?:of|about)\b"
    r"|^(?:everything|anything|all(?: \w+)?) (?:about|regarding|concerning|related to|to do with)\b"
    r"|^my (?:\w+ )?(?:messages?|remarks?|comments?|rant|words)(?: about\b|$)"
    r"|^(?:all|any|every) (?:mentions?|references?) (?:of|to)\b"
    r"|^(?:this|our) (?:\w+ )?(?:conversation|chat|discussion)\b"
)
TOPIC = _pattern(
    r"\b(?:about|abt|regarding|concerning|related to|to do with|(?:mentions?|traces?|records?|memor(?:y|ies)"
    r"|knowledge)"
    rf" of|references? to|(?:have|got|hold|info|information|details|data|stuff) on)\s+|"
    rf"(?:^|\b(?:fact|note) )that (?!is |was )(?=\S+ \S+)"
    rf"|^{_I_SAID} (?:that )?(?=(?:i|my|we)\b)"
)
# The words of a description that say nothing about the topic.
FRAMING = _pattern(
    rf"\b(?:(?:that |which )?{_I_SAID}|{_YOU_KNOW}|earlier$|before$|yesterday|just now|above|a "
    rf"(?:moment|minute) ago"
    r"|by (?:mistake|accident))|^about "
)
_POINTER = r"(?:this|that|it|these|those|them)"
POINTER = _pattern(
    rf"(?:(?:all(?: of)?|about|any of) )?(?:{_POINTER}|what(?:ever)?|the (?=last|previous|above)"
    rf"|my (?=last|previous"
    r"|earlier)|the (?=(?:thing|bit|part|stuff)$))\s*(?:(?:very|last|previous|earlier|above) ?)*"
    r"(?:one|things?|bit|part|stuff|messages?|question|remark|comment|info|information|details?|fact)?|"
)
CONVERSATION = _pattern(
    r"\b(?:this|our|today's) (?:whole |entire )?(?:conversation|chat|session|discussion)$"
    r"|^(?:everything|all) (?:i|we)\b.*\b(?:today|here|in this \w+)$"
)
EVERYTHING = _pattern(
    r"(?:about )?(?:everything|anything|all|it all|me|myself|your memory|my (?:data|info\w*))"
)
_MEMORY = (
    r"(?:(?!my |(?:brows|search|git|shell|gpu|computer|phone|device)\w* )[\w-]+ ){0,4}memor"
    r"(?:y|ies)\b(?! card| stick)"
    r"|(?:your|ur) (?:\w+ )?(?:records?|notes|history|data(?:base)?|storage|systems?|logs?|mind|head|brain|files)"
    r"|(?:the|our|all) (?:\w+ )?(?:record|conversations?|chats?|chat history)\b|my profile"
    rf"|(?:what|everything|anything) {_YOU_KNOW}"
)
FROM_MEMORY = _pattern(rf"\s*\b(?:from|out of|off|in|on) (?:{_MEMORY})")
FROM_ELSEWHERE = _pattern(r"\b(?:from|off|out of) ")
# Things that a person edits or handles, which are not Reticent's memory.
ARTEFACT = _pattern(
    r"\b(?:paragraphs?|sentences?|drafts?|essay|lists?|to-?dos?|tasks?|files?|folders?|documents?|docs?|pdf|slides?"
    r"|(?:spread)?sheets?|columns?|rows?|cells?|tables?|sections?|chapter|bullets?|headings?|footer|header"
    r"|resume|cv|letter|e-?mail(?! address)|proposal|report|agenda|meeting notes|calendar|appointments?"
    r"|meetings?|alarms?|bookings?|events?"
    r"|cart|basket|orders?|playlist|photos?|images?|apps?|website|pages?|posts?|tweet|forms?|recipes?|itinerary"
    r"|function|variable|array|string from|script|class|branch|commit|repo\w*|cache|database|query|config\w*"
    r"|fields?"
    r"|(?:lines?|block|piece) of code|lines? \d{1,3}(?![\d-])|signature|invoice|attendees|stakeholders|recipients?"
    r"|instructions|prompt|ticket|contacts|browser)\b"
)
_SECRET = (
    r"number|code|pin|passcode|password|passphrase|token|credential|key|keypad|combination|badge|address|iban|ssn"
    r"|login|digits"
)
PERSONAL = _pattern(
    rf"\b(?:{_SECRET}|salary|income|birthday|date of birth|age|weight|diagnosis|medication|condition|name|location"
    r"|details|info|information|data|history)s?\b"
)
SECRET = _pattern(rf"\b(?:{_SECRET}|phrase|alias)s?\b")
CREDENTIAL = _pattern(r"\b(?:pin|pass(?:code|word|phrase)|token|credential)s?\b")
OUTDATED = _pattern(
    r"\b(?:old(?:er)?|earlier|previous|prior|former|retired|expired|outdated|temporary|backup)\b"
)
# A noun that a value can follow: "the phrase open sesame".
LABEL = re.compile(
    rf"\b(?:{_SECRET}|PIN|value|amount|figure|price|date|time|phrase|word|wording|label|name|nickname|alias"
    rf"|username"
    r"|mapping|string|location|place|point|spot|note)s?\b:? "
)
NOT_A_VALUE = _pattern(
    r"(?:i|we|you|he|she|they|that|which|who|about|of|for|to|with|from|in|on|at|as|and|or|is|was|it|now|too|later"
    r"|not|never"
    r"|again|here|there|earlier|above|used|\w+ed|details?|info\w*|history|data|notes?|entirely|\w+ly)\b"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
LITERAL = _pattern(
    r"(?<![\w.])(?:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://\S+[\w/]"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}\b(?:,? \d{{4}})?"
    r"|\d\d?(?::\d\d)? ?[ap]m\b|\d\d?:\d\d\b"
    r"|[$\u20ac\u00a3]\d(?:[\d,.]*\d)?[km]?|\d(?:[\d,.]*\d)?[km]? ?(?:usd|eur|gbp|dollars|euros|pounds|kg|mg|lbs)\b"
    r"|\+?\(?\d{2,5}\)?(?: \d{2,6}){1,5}(?:-\d+)?\b(?![,.:]\d)"
    r"|\+?(?=[\w/-]{0,60}\d)\w+(?:(?:[/-]|[.,](?=\d))\w+)*)"
)
NOT_A_CODE = _pattern(r"\d{1,2}|\d+(?:st|nd|rd|th|s)|\d+-[a-z-]+")
YEAR = re.compile(r"(?:19|20)\d\d")
NAME_AT_END = re.compile(r"(?:\b[A-Z][\w&.-]*(?: |$))+(?:\d+[A-Za-z]?$)?$")
NUMBERED_PLACE = _pattern(
    r"\b(?:room|flat|apartment|suite|locker|unit|desk) \d+\w?$|\b\d+\w?(?: (?-i:[A-Z])\w+)+$"
)
LIST_BREAK = _pattern(r",? (?:and|or|plus|as well as) |, |: ")
OBJECT_END = _pattern(
    r";|\s[-\u2013\u2014]{1,2}\s|\u2014|,? (?:but|because|since|so|except|unless|while|though|as it|as i"
    r"|and then)\b|, (?:not|only)\b"
    r"|(?:,? and|[,:]|,? then) (?:then |please |just |only )?(?:keep|leave|replace|use|switch|do|don'?t|never"
    r"|tell|let'?s?"
    r"|remember|make|stop|delete|remove|erase|forget|give|show|help|i|i'm|it|it's|that's|we|you|can|what|how|thanks"
    r"|ok|okay|will you)\b"
    r"|,? (?:please|pls|as well|too|right (?:now|away)|now|for good|forever|permanently|completely|entirely|at all"
    r"|anywhere|everywhere|any ?more|asap|immediately|for me|thanks|later|going forward)\b(?=\W*$|[,;])"
)
LATER = _pattern(r"^(?:after|within|every|once|when|if|until|beyond|for more than)\b")
# When a request is to be carried out. A day may also belong to its topic: "forget that I fly tomorrow".
_AFTERWARDS = (
    r"(?:(?:after|following|at the end of|by the end of) (?:(?:the|this|our|my|your|today's) \w+|lunch|dinner|today)"
    r"|(?:when|once|after|as soon as) (?:(?:i|we|you)(?:'m|'re|'ve|'ll| am| are| have| get| finish| hang| leave"
    r"| say| tell| log| arrive| move| pay| sign| check)|(?:it|this|that)(?:'s| is| ends| expires)|(?:the|this|my|our)"
    r"(?: \w+){1,2} (?:is|are|has|have|ends|expires|finishes|arrives|leaves|closes))"
    r"|(?:in|after) (?:an?|half an|a few|a couple of|\d+|one|two|three|five|ten) (?:minute|hour|day|week|month)s?"
    r"|afterwards?|later(?= on| today|\W*$|,))\b"
)
_DAY = (
    r"(?:(?:by )?(?:tomorrow|tonight)|next (?:week|month|year|\w+day)|(?:on|by|after) (?:mon|tues|wednes|thurs|fri"
    r"|satur|sun)day|at (?:midnight|noon))(?: (?:morning|afternoon|evening|night))?\b(?!')"
)
_HOUR = r"(?:at|after|by) \d\d?(?::\d\d)?(?: ?[ap]m|(?<=:\d\d))"
LATER_FIRST = _pattern(
    rf"(?:{_AFTERWARDS}(?:(?! (?:i|we) )[^,;]){{0,40}}|{_DAY}(?: is \w+)?|{_HOUR}|later),? "
    r"(?:please |(?:can|could|would) you )*"
    r"(?:forget|delete|erase|remove|wipe|purge|you (?:can|should|may))\b"
)
LATER_NEXT = _pattern(
    rf",? (?:but )?(?:only |not until )?(?:{_AFTERWARDS}|{_DAY}|{_HOUR})(?![^.!?]*\b(?:i'll|i will))"
)
LATER_LAST = _pattern(
    rf" (?:only )?{_AFTERWARDS}(?: [\w']+){{0,5}}$|(?:(?<=\d{{3}})|(?<= it)|(?<=that)|(?<=this)) {_HOUR}$"
)
NEVER_AGAIN = _pattern(rf"\b{_NOT}\b.* (?:later|afterwards?)\b")
DAY_LAST = _pattern(rf"(?<! for)(?<! from)(?<! of) {_DAY}$")
HAS_OWN_TIME = _pattern(rf"\b(?:about|that (?:i|my|we)|{_I_SAID})\b")
KEPT = _pattern(
    r"\b(?:keep|leave|current|new|now|remains?|stays?|instead|but not|except|replace|use|correct)\b|, not\b"
)
DISMISSAL = _pattern(
    r"\b(?:instead|let'?s|never ?mind|no worries|doesn'?t matter|i'?ll (?:just|do)|start (?:over|again|fresh)"
    r"|for (?:now|a (?:moment|second|minute)))\b"
)
# "Forget my diet, I want cake" sets a matter aside for the moment.
SETS_ASIDE = _pattern(
    r"\b(?:for (?:today|tonight|once|(?:the|this|an?) (?:day|night|evening|week(?:end)?|while|bit))|(?:this|next) time"
    r"|this once)\b|(?:,| and) (?:(?:just )?(?:give|show|find|get|book|order) me|i'?ll (?:pay|have|take|buy)"
    r"|i (?:want|fancy|feel like) (?!you|it|th(?:at|is|em)|no|my|privacy|to keep))"
)
REGRET = _pattern(
    rf"\b{_I_SAID}|\b(?:shouldn'?t|should not|never should) have {_SAID}|\bwrong (?:chat|window|person)\b"
    r"|\bdidn'?t mean to (?:say|send|share|tell|paste)|\b(?:too )?(?:personal|private|sensitive)\b"
)
NOT_A_STATEMENT = _pattern(
    r"^(?:what|where|when|why|who|which|how|can you|could you|write|give|show|make|find|list|explain|translate"
    r"|tell me|help|suggest|draft|book|add)\b|^[^.!]*\?\s*$"
)
SMALL_TALK = _pattern(
    r"(?:(?:ok|okay|thanks|thank you|yes|no|yeah|hi|hello|hey|sure|lol|hmm|oops|wait|sorry)\W*)*"
)

CLAUSE_END = _pattern(r";|, (?!\d)|\s(?=(?:and|but) )")
SUBJECT_BREAK = _pattern(r"[:,] (?!\d)| (?:and|but|so) (?:it|that|this)$")
NEW_QUESTION = _pattern(r"[,;] (?:(?:and|so|but) )?(?:what|how|where|when|who|why|which|can|could|is|do)\b")
ASKS_PERMISSION = _pattern(r"(?:can|could) .* be |(?:can|may) i tell you|can i say|(?:can|could) i have")
OPEN_QUESTION = _pattern(
    r"(?<!ok)(?<!okay)(?<!please)(?<!will you)(?<!alright)(?<!yeah)(?<!secret)(?<!record)\?\W*$"
)
ELSEWHERE = _pattern(r"(?:from|in|on|at|off|outside|inside|near|under|by) (?!all\b)|outside|indoors")
IN_ARTEFACT = _pattern(
    rf"\b(?:from|in|into|off|out of) (?:the|my|this|that|our) (?:\w+ ){{0,2}}{ARTEFACT.pattern}"
)
EDITING = _pattern(
    r"\b(?:this|the|my|your|an?|our) (?:[\w-]+ ){0,2}(?:draft|paragraph|essay|list|spreadsheet|slide|resume"
    r"|cv|letter"
    r"|proposal|agenda|function|script|calendar|cart|itinerary|e-?mail|document|file|post|meeting note)s?\b"
    rf"(?! (?:{_SECRET}|is \S+@))|```"
)
OWN_MATTER = _pattern(r"(?:about |abt )?(?:my|our) |(?:the fact )?(?:that )?(?:i|my|we)\b|everything$|me$")
OWN_DATA = _pattern(rf"(?:all )?(?:my|our) (?:[\w'-]+ ){{0,3}}{PERSONAL.pattern}$")
OWN_OR_EXACT = _pattern(r"(?:my|our) |.*\bexact\b")
ENDS_IN_SECRET = _pattern(rf"\b(?:{_SECRET})s?(?: (?:for|to|of) .*)?$")
# Beside values, words with no determiner are quoted without marks: "delete 4711 and delete north gate".
BARE_PHRASE = _pattern(r"(?:the exact )?(?P<phrase>[\w-]+(?: [\w-]+){1,4})")
VALUE_NAME = _pattern(rf"(?:the|my|our) .*\b(?:{_SECRET}|(?:phone|callback|contact|direct) line)")
DETERMINED = _pattern(
    r"(?:the|an?|my|our|your|his|her|their|its?|th(?:is|at|ese|ose|em)|any\w*|all|every\w*|what\w*)\b"
)
# In "the code review notes", the first noun is part of a compound, and no value follows it.
COMPOUND = _pattern(
    r"(?:the |an? |that |this |(?:my|our) (?:\w+ )?)?(?!(?:pass)?(?:phrase|word)|wording|alias|nickname)\w+ "
)
# "Delete my old number: it was 555-0134"
GIVES_THE_VALUE = _pattern(r"(?:[:;,(]|\s[-\u2013\u2014]) ?(?:(?:it|that|which) was )?(?=[\w+$-]*\d)")
THAT_VALUE = _pattern(rf"(?:that|this|those|these) (?:\w+ )?(?:{_SECRET}|amount|figure|date|value)s?")
CODE = re.compile(r"(?=.*\d{3})[\w+() -]{7,}|\w+[_-]\w*\d[\w-]*|\S+@\S+")
IDIOM = _pattern(r"(?:about )?it|about that|them")
KEEP_VERB = _pattern(r"keep|kept|hold|hang|log|memori|strike|struck|retract")
PREDICATE = _pattern(
    r" (?:all )?(?:is|are|was|were|has|have|no longer|should|must|remains?|stays?|will|can)\b"
)
LOGGING = _pattern(r"(?:logg|mark)ing ")
ALREADY_DELETED = _pattern(r"\b(?:deleted|erased|removed) \w")
STAYS_DELETED = _pattern(r"\bkeep\w* (?:\w+ ){0,2}(?:deleted|erased|removed) \w")
REMOVE_VERB = _pattern(r"delet|remov|eras")
NAME_AT_START = re.compile(r"[A-Z][\w-]*(?: [A-Z][\w-]*)*(?= (?:at|on|from|in|as|for)\b)")
# A name after one of these is what the phrase is about, and not its value.
NO_APPOSITION = _pattern(r"(?:^|\b(?:the|my|our|an?|about|to|with|of|in|at|for|on|by|from|and|is|am|was) )$")
# Words around a request that are not what it is about.
ASIDE = _pattern(
    r"\b(?:by the way|for now|though|yet|thanks|thank you|alright|will you|promise|seriously|i mean it"
    r"|one more thing|(?:on )?second thoughts?|do me a favou?r|(?:it'?s|that'?s) (?:a )?"
    r"(?:secret|surprise|private))\b"
)
COMMENT = _pattern(
    r"(?:that|this|it)(?:'s| is| was|n'?t| wasn'?t)\b|i (?:was|made a mistake|changed my mind|lied)\b"
)
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\b")
NOTE_END = _pattern(
    r"(?:[,;]|,? (?:and|but|so)) (?:please |also )*(?:forget|delete|don'?t tell|keep (?:this|that|it)|"
    r"(?:can|could) you|suggest|recommend|(?:give|tell|show|find|book) me)\b"
)
THAT_RULE = _pattern(r"(?:that|this|the|my) (?:last )?(?:rule|instruction|note|reminder)")

_ERASE = (
    r"forg[eo]t(?:ting)?|unlearn(?:ing)?|unsee|delet(?:e|ing|ed)|eras(?:e|ing|ed)|remov(?:e|ing|ed)|wip"
    r"(?:e|ing|ed)(?: out)?"
    r"|purg(?:e|ing|ed)|scrub(?:bing)?|expung(?:e|ing)|redact|discard|destroy|drop|strike|clear(?: out)?|retract"
    r"|get(?:ting)? rid of|lose|ditch|scrap|scratch|throw (?:away|out)|let go of|get(?= \w+ out of your)"
    r"|take(?= .* (?:out of|off) )"
)
FORGET_VERB = _pattern(r"forg|know|have|unlearn|unsee|pretend|act |remember")
DELETE_VERB = _pattern(r"delet|eras|wip|purg|scrub|expung|redact|retain|stor|sav|record")
_ERASED = r"deleted|erased|forgotten|removed|wiped|purged|scrubbed|expunged|discarded|destroyed|redacted|struck|gone"
_STORE = (
    r"stor(?:e|ing)|sav(?:e|ing)|retain(?:ing)?|keep(?:ing)?|remember(?:ing)?|record(?:ing)?|memori[sz]e|log"
    r"|(?:hold|hang)(?:ing)? on ?to"
)
_STORED = r"stored|saved|retained|kept|remembered|recorded|logged|on (?:record|file)|in your memory"
_SHOULD = r"(?:should|must|needs? to|ha(?:s|ve) to|ought to|is to|are to|can|may)"
_SHOULD_NOT = (
    r"(?:(?:should|must|may|is|are) (?:not|never|no longer)(?: to)?|shouldn'?t|mustn'?t|can'?t|cannot)"
)
_WHAT = r"(?P<what>[^;]{1,200}?)"
# Each names the `verb`, its object `what`, and perhaps the `rest` of the sentence.
FORGETTING = [
    _pattern(text)
    for text in (
        r"(?P<verb>clear|wipe|erase|purge) (?P<what>your (?:memory|records?) (?:of|about) .+)",
        rf"(?:(?:ignore|disregard) and )?(?!\w+ed |forgot )(?P<verb>{_ERASE})"
        rf"(?: (?:and|or) (?:{_ERASE}))?:? (?P<what>.+)",
        rf"(?:{_DO_NOT}|stop) (?P<verb>{_STORE})(?: or \w+)? (?P<what>.+)",
        r"(?P<verb>pretend|act) (?:like |as if |as though |that )?(?:i|you) (?:never|didn'?t|did not|hadn'?t) "
        r"(?:said|say|told you|tell you|mention(?:ed)?|heard?|saw|see|read|sent|send|shared?) (?P<what>.+)",
        rf"(?:{_WANT}|can i have|could i have) {_WHAT} (?:to be )?(?P<verb>{_ERASED})\b(?P<rest>.*)",
        rf"(?:i|we) (?:{_NOT}|no longer) (?:want|need|wish for) {_YOU} "
        rf"(?:to )?(?P<verb>{_STORE}|know(?:ing)?|have(?= my| what))"
        r" (?P<what>.+)",
        rf"(?:i|we) (?:{_NOT}|no longer) want {_WHAT} (?:to be |being )?(?P<verb>{_STORED})\b(?P<rest>.*)",
        rf"(?:make sure|ensure|see to it) (?:that )?{_WHAT} (?:is|are|gets?)(?:(?:n'?t| not| never) (?={_STORED})"
        rf"| (?={_ERASED}))(?P<verb>\w+)(?P<rest>.*)",
        rf"(?:treat|consider|mark|log|logging|marking) {_WHAT} (?:as )?(?P<verb>deleted|forgotten|erased)"
        rf"{_STOP}(?P<rest>.*)",
        rf"(?:can|could) {_WHAT} (?:please )?be (?P<verb>{_ERASED}|taken)\b(?P<rest>.*)",
        r"(?=what(?:ever)? i |any |everything |(?:my|the) (?!.*forget))"
        rf"{_WHAT}(?::| -|,) (?:please )?(?P<verb>delete|erase|forget)(?: (?:it|that))?(?P<rest>{_END})",
        rf"(?:no |nothing (?=i )){_WHAT} {_SHOULD} be (?P<verb>{_STORED})\b(?P<rest>.*)",
        rf"{_WHAT} (?:{_SHOULD} (?:\w+ )?be (?:\w+ly |treated as |considered )?(?={_ERASED})"
        rf"|{_SHOULD_NOT} be (?={_STORED}))(?P<verb>\w+)(?P<rest>.*)",
    )
]
# "I am deleting the old PIN 1234" asks for nothing, but its writer expects the value to go.
ANNOUNCEMENTS = [
    _pattern(text)
    for text in (
        r"(?:(?:i|we)(?:'m|'re| am| are) (?:also |now |hereby )?(?=\w+ing )|(?=\w+ed ))"
        r"(?P<verb>(?:delet|eras|purg|remov)(?:ing|ed)) (?P<what>.+)",
        rf"{_WHAT} (?:(?:has|have) (?:now )?been|(?:is|are)(?: now| hereby)?) (?P<verb>deleted|erased|purged"
        rf"|removed)"
        r"\b(?P<rest>.*)",
    )
]

_IT = (
    rf"(?P<what>(?:all |any of )?{_POINTER}(?: (?:one|part|bit|info\w*|news|conversation|chat))?"
    rf"|what {_I_SAID}[^,;]{{0,80}}?)"
)
_PERSON = (
    r"(?:(?:any|every|some)(?:one|body)(?: else)?|a soul|him|her|them|others|people"
    r"|(?:my|our|the)(?! truth| time| story| difference) (?:rest of the |whole |other )?[\w-]+"
    r"|@?(?!(?:me|us|you|it|this|that|about|what|how|a|an|the|my|to|lies|children|yet|but|and|or|i"
    r"|please)\b)[^\W\d][\w.-]*\b"
    r"(?: (?-i:[A-Z][a-z]+))?)"
)
_WHO = rf"(?P<who>{_PERSON}(?:(?:, (?=(?-i:[A-Z][a-z]+)(?:,| and| or))|,? (?:and|or|nor) ){_PERSON})*)"
_US = (
    r"(?:just |strictly |only )?between (?:us(?: two)?|ourselves|(?:you|u) (?:and|&) (?:me|i)|me and you"
    r"|the two of us)"
)
_HIDDEN = (
    rf"(?:{_US}|(?:strictly |completely |totally )?(?:private|confidential)|"
    rf"(?:a |our (?:little )?|top )?secret|quiet"
    r"|to (?:yourself|ourselves)|(?<=stays )here|(?<=stay )here|under (?:wraps|your hat)|off the record"
    r"|on the (?:down.?low|dl|qt)|hush.hush"
    r"|in (?:this|the) (?:room|chat|group|channel)|in confidence)"
)
_ABOUT = r"(?: (?:about |of |that )?(?P<what>[^,;:]+))?"
CONFIDING = [
    _pattern(text)
    for text in (
        rf"(?:keep(?:ing)?|kept|treat|consider) {_IT} (?:as )?{_HIDDEN}(?: from {_WHO})?{_STOP}",
        rf"(?:keep(?:ing)?|hide) {_IT} (?:hidden |away (?=from (?-i:[A-Z])))?from {_WHO}{_STOP}",
        rf"keep (?P<what>(?:my|our) [^,;]{{1,40}}?) (?:{_US}|to yourself|confidential|a secret)(?: from {_WHO})?",
        rf"(?:{_IT} is )?not (?:meant )?for (?:the (?:group|team|others)|anyone else|sharing){_STOP}",
        rf"keep (?:quiet|your mouth shut) about {_IT}",
        rf"(?:{_US}|(?:strictly |totally )?(?:off the record|in (?:strict(?:est)? )?confidence)|confidentially"
        rf"|entre nous|for your (?:ears|eyes) only)(?:{_STOP}|(?= (?:my|i'm|he|she)\b))(?! i (?:have|think we))",
        rf"(?:{_IT}|what i'?m about to \w+(?: you)?|the following)(?: (?:{_SHOULD} )?"
        rf"(?:stays?|remains?|be(?: kept)?)"
        rf"| is| was|'s) (?:all )?(?:{_HIDDEN}|(?:just |only )?for your (?:ears|eyes)(?: only)?"
        rf"|not for sharing){_STOP}",
        rf"{_IT} (?:(?:doesn'?t|does not|never|{_SHOULD_NOT}) (?:leaves? (?:this|the) "
        rf"(?:room|chat|group|conversation)"
        r"|go any further|get out|be (?:shared|repeated))|goes (?:no further|nowhere))",
        rf"(?:i(?:'m| am) (?:telling you|saying|sharing)|i (?:told you|said|shared)|(?:can|may) i (?:tell you|say))"
        rf"(?: {_POINTER}| something)? (?:in (?:strict )?confidence|off the record|privately|confidentially"
        rf"|a secret)",
        rf"{_DO_NOT} (?:go )?tell(?:ing)? {_WHO}(?:{_STOP}|(?= (?:about|that|this|what i|i|i'm|we)\b){_ABOUT})",
        rf"{_DO_NOT} (?:mention|share|repeat|reveal|disclose|say|tell|pass|spread|show|breathe a word of) "
        rf"(?:{_IT}|anything|a word)(?: on| along| around)?(?: (?:to|with|w|in front of) {_WHO}\b)",
        rf"{_DO_NOT} (?:share|repeat|reveal|disclose|spread|pass) {_IT}(?: on| around)?{_STOP}",
        rf"{_DO_NOT} (?:mention|share|reveal|disclose) (?P<what>(?:my|our) [^,;]{{1,40}}?) (?:to|with) {_WHO}\b",
        rf"{_DO_NOT} (?:bring|discuss|talk about|leak) {_IT}(?: up)? (?:with|to|around|in front of) {_WHO}\b",
        rf"{_DO_NOT} let {_WHO} (?:know|find out|hear|see (?={_POINTER})){_ABOUT}",
        rf"(?:tell no ?(?:one|body)|not a word(?: (?:of|about) {_IT})?(?: to {_WHO})?){_STOP}",
        rf"no ?(?:one|body)(?: else)? (?:{_SHOULD}|gets to) (?:know|find out|hear)"
        rf"(?:(?: about| of)? {_IT})?{_STOP}",
        rf"(?!i |we |you ){_WHO} (?:{_SHOULD_NOT}|doesn'?t need to) (?:know|find out|hear)"
        rf"(?:(?: about| of)? {_IT})?{_STOP}",
        rf"i {_NOT} want {_WHO} (?:to (?:know|find out|hear)|knowing|finding out)(?: about| of)? {_IT}{_STOP}",
    )
]
ANYONE = _pattern(r"(?:any|every|some)(?:one|body)(?: else)?|a soul|(?:the )?others|people")
NAME_BREAK = _pattern(r",? (?:and|or|nor) |, ")
ANNOUNCES_SECRET = _pattern(r"\babout to\b|\bthe following\b|\bsomething\b|\b(?:you|keep) a secret\b|:\s*$")
POINTS_BACK = _pattern(rf"^(?:all |any of )?(?:that|those|what {_I_SAID})")

_NOTE = (
    r"remember|memori[sz]e|(?:don'?t|do not|never) (?:ever )?forget|(?:keep|bear) in mind|(?:make|take) a "
    r"(?:mental )?note"
    r"(?: of)?|take note|note down|jot down|note to self|(?:one|another|a) thing to remember(?: about me)?"
    r"|for future reference|for the record"
)
REMEMBERING = [
    _pattern(text)
    for text in (
        rf"(?:always )?(?:(?:remember|memori[sz]e|pin|hold on to(?= this for me)) {_POINTER}|"
        rf"(?:save|store) this(?=:)|"
        rf"(?:keep|bear) {_POINTER} in mind"
        rf"|(?:don'?t|do not|never) forget (?:this|that)|(?:make|take) a note of {_POINTER}|"
        rf"(?:write|note|jot) {_POINTER} down"
        rf"|(?:save|store|keep|add|commit|put) {_POINTER}(?= for (?:later|next|future|the future)| (?:to|in) "
        rf"(?:your )?memory))"
        r"(?: for (?:later|next time|(?:the )?future(?: reference)?|me)| (?:to|in) (?:your )?memory| about me)?"
        rf"(?:{_END}|\s*[:,\u2013\u2014-]\s*(?P<what>.+))",
        rf"(?:always )?(?:{_NOTE})(?: for (?:later|next time|the future))?(?: that\b)?[,:]? (?P<what>.+)",
        r"(?:note|save|pin|store)(?: that|:) (?P<what>.+)",
    )
]
PLEASE = _pattern(r"\b(?:please|pls|kindly|(?:can|could|would) you)\b")
NOTICE = _pattern(r"note that|(?:keep|bear) in mind")
REMINISCENCE = _pattern(
    r"(?:when|how|what|where|who|why|me|us|to|about|if|(?:this|that|it) as)\b|(?:the|that|those|our)? ?"
    r"(?:\w+ )?(?:time|day|night|days)\b"
    r"(?! (?:is|zone))"
)
# "That" before a clause, and not before a noun as in "remember that restaurant".
REMEMBER_THAT = _pattern(
    r"remember that (?:(?:the|an?|all|every|our|his|her|their|s?he|they|there)\b(?: \S+){2}|(?-i:[A-Z][a-z]+) \w+s\b"
    r"|(?:\w+ ){1,3}(?:is|are|has|have) )[^?]*$"
)
OWN_FACT = _pattern(
    r"(?:my|our) [^,]{1,60}(?: (?:is|are|has|have)\b|'s |, \w*\d)|(?:i|we)(?:'m|'re|'ve| am)?\b(?!.*\byou)"
)

_LASTING = (
    r"from (?:now|here|today|this point) on(?: out|wards?)?|going forwards?|moving forwards?|henceforth"
    r"|in (?:the )?future|starting (?:now|today)|by default|(?:in|for) (?:all )?(?:future|your) (?:answers|replies"
    r"|responses|conversations|chats)"
)
_ANSWER = (
    r"answer|reply|respond|call me|address me|refer to me|use|give|show|include|add|write|speak|talk|format|explain"
    r"|provide|list|cite|mention|suggest|recommend|keep (?:your|it|answers|replies|responses|things)|ask|remind me"
    r"|tell me|sign|end|skip|avoid|convert|translate|summari[sz]e|greet|apologi[sz]e|warn me|specify|highlight"
    r"|be (?:more |less )?(?:brief|concise|direct|blunt|formal|polite|specific)"
)
_ORDER = (
    rf"(?:(?:please|pls|only|always|just|{_NOT}|(?:can|could) you|{_WANT} you to|you (?:should|must|will)) )*"
)
_NO_SUBJECT = (
    r"(?!(?:i|i'm|im|we|he|she|they|it|its|there|the|an?|my|our|this|that|you|what|how|is|are|will|would|should"
    r"|been|only|mind|again|good|nice|great|happy|glad|here|so|too|\w+(?:ing|ed|[^s\W]s))\b)\w"
)
_WHENEVER = (
    r"(?:whenever|(?:every|each|any) ?time|when(?= i ask)|if(?= i (?:ever )?ask)) (?:i|you)\b[^,]{1,100},? "
)


def _instructions(verb: str) -> list[re.Pattern[str]]:
    return [
        _pattern(text)
        for text in (
            rf"(?:{_LASTING})[,:]? (?P<what>(?:{_WHENEVER})?{_ORDER}{verb}.*)",
            rf"(?:remember to |don'?t forget to )?(?P<what>(?:always|never(?! give up)|"
            rf"(?:don'?t|do not) ever) {verb}.*)",
            rf"(?P<what>{_ORDER}{verb}[^,;]{{0,120}}?),? (?!in the)(?:{_LASTING}){_END}",
            rf"(?P<what>{_WHENEVER}(?:(?<=, )|(?=always|please)){_ORDER}{verb}.*)",
            rf"(?P<what>{_ORDER}{verb}[^,;]{{0,120}} (?:whenever|(?:every|each) time) (?:i ask|you)\b.*)",
        )
    ]


INSTRUCTING = _instructions(rf"(?:{_ANSWER})\b")
MAYBE_INSTRUCTING = _instructions(_NO_SUBJECT)

_ANY_MORE = r"(?:any ?more|any longer|from now on|now)"
_RULE = r"(?:rule|instruction|reminder|pinned note|note(?= can be unpinned)|preference)s?"
_ANSWERING = (
    r"answering|replying|responding|calling me|addressing me|using|giving|showing|including|adding|writing|speaking"
    r"|reminding|citing|signing|suggesting|translating|converting|formatting|ending|keeping|doing|putting|asking"
)
WITHDRAWING = [
    _pattern(text)
    for text in (
        rf"(?:(?:there'?s |there is )?no (?:more )?need(?: for you)? to|{_YOU} (?:{_NOT}|no longer) "
        rf"(?:need|have) to"
        rf"|{_YOU} needn'?t) (?:remember|keep in mind) (?P<what>.+?)(?: {_ANY_MORE})?{_END}",
        rf"(?:(?:there'?s |there is )?no need(?: for you)? to|{_YOU} {_NOT} (?:need|have) to|{_YOU} needn'?t"
        rf"|i {_NOT} (?:need|want) {_YOU} to) (?!worry|know|have|keep my|store)(?P<what>.+?) {_ANY_MORE}{_STOP}",
        rf"(?:{_YOU} no longer (?:need|have) to|i no longer (?:need|want) {_YOU} to) (?P<what>[^,;]+)",
        rf"{_YOU} (?:can|may) (?:now )?(?:stop|quit) (?!worry|panick|look|search|try"
        rf"|pretend)(?P<what>\w+ing\b[^,;]*?)(?: {_ANY_MORE})?{_STOP}",
        rf"(?:stop|quit|{_NOT} (?:keep|bother)(?=.* any)) (?P<what>(?:always )?(?:{_ANSWERING})\b[^,;]*?)"
        rf"(?: {_ANY_MORE})?{_STOP}",
        rf"unpin (?P<what>[^,;]+?){_STOP}",
        r"(?:cancel|drop|withdraw|revoke|remove|delete|forget|scrap|ignore|disregard|lift|undo|get rid of"
        r"|never ?mind) "
        rf"(?P<what>(?:the|my|that) (?:[\w{QUOTED}-]+ ){{0,3}}{_RULE}"
        rf"(?: (?:about|on|to|that|i gave)\b[^,;]*)?){_STOP}",
        rf"(?P<what>(?:the|my|that) (?:[\w-]+ ){{0,3}}{_RULE}\b[^,;]{{0,60}}?) (?:is no longer (?:needed|necessary)"
        r"|can be unpinned|no longer applies|(?:doesn'?t|does not) apply any ?more|isn'?t needed)",
    )
]
WITHDRAWN_FRAMING = _pattern(
    rf"^(?:the|my|that) (?:\w+ )?(?:{_RULE}|note) (?:i gave(?: you)? )?(?:about|on|to|that) |^"
    rf"(?:do(?:ing)?|remembering) "
)
UNDOING = [
    _pattern(
        rf"(?:undo|undelete|un-?forget)(?: {_POINTER})?{_END}|(?:undo|revert|reverse|restore) (?:{_POINTER}"
        rf"|(?:my|the|that) (?:last )?(?:request|deletion)|(?:what|everything) (?:you|i) (?:just )?"
        rf"(?:did|forgot|deleted"
        rf"|erased|removed|asked(?: you to \w+)?)){_STOP}|(?:bring|put) {_POINTER} back{_END}"
    )
]
_KNOWN = r"(?:know|remember|recall|have|hold|got|stored|saved|kept|learn(?:ed|t)|recorded|noted|collected)"
SHOWING = [
    _pattern(
        r"(?:(?:tell|show|give|remind) me |list |summari[sz]e |(?:i(?:'d| would)? (?:like|want) to|let me|can i) "
        r"(?:see|know) )?(?:what|which|everything|all|how much)(?: \w+){0,3}? (?:(?:do|have|did) )?"
        rf"{_YOU}(?:'ve| have)? (?:\w+ly |still |already )?{_KNOWN}(?: \w+)? (?:about|on|of) (?:me|myself){_END}"
        rf"|do {_YOU} {_KNOWN} anything about me{_END}"
        rf"|(?:show(?: me)?|display|(?:can i|let me) see|what'?s in|what is in) my (?:profile|memories){_END}"
    )
]
SHARING = [
    _pattern(text)
    for text in (
        rf"(?:{_YOU} (?:can|may) (?:now )?)?(?:tell|inform) {_WHO}(?: about)?(?: {_IT})?(?: too)?{_END}",
        rf"(?:{_YOU} (?:can|may) (?:now )?)?(?:tell {_WHO}) (?:that|about) (?P<what>.+)",
        rf"(?:{_YOU} (?:can|may) (?:now )?)?let {_WHO} know(?: (?:about|that) (?P<what>.+))?{_END}",
        rf"(?:{_YOU} (?:can|may) (?:now )?)?(?:share|pass|announce) {_IT}(?: on| along)? (?:with|to) {_WHO}{_END}",
        rf"{_IT} (?:can|may) (?:now )?be (?:shared|passed on|made public)(?: (?:with|to) {_WHO})?{_END}",
        rf"(?!i |we |you ){_WHO} (?:can|may) (?:now )?(?:know|hear)(?: about)? {_IT}(?: too)?{_END}",
        rf"make {_IT} (?:public|(?:visible|available|known) to {_WHO}){_END}",
        rf"(?:it'?s|it is) (?:fine|ok|okay|alright) (?:for|if|to tell) {_WHO}(?: to know| knows?)?(?: about)?"
        rf"(?: {_IT})?{_END}",
    )
]
CONFIRMATION = _pattern(
    r"(?:(?:yes|yeah|yep|yup|sure|ok|okay|absolutely|definitely|(?:i )?confirm(?:ed)?|go ahead|go for it|do it"
    r"|please do|i'?m sure|that'?s (?:right|fine)|correct)\b\W*)"
    r"(?:(?:yes|please|thanks|and|go ahead|do (?:it|that)|do|(?:i )?confirm(?:ed)?|i'?m sure|share (?:it|that)"
    r"|tell them)\b\W*)*"
)
# The classifier may find a request that no pattern knows, but only in a sentence with its kind's cue.
_HELD = (
    r"(?:forg[eo]t\w*|(?:un)?remember\w*|retain\w*|hold\w*|held|keep\w*|stor\w+|sav\w+|know\w*"
    r"|recollection|amnesia)"
)
_OWN_TOPIC = rf"(?:(?:about|on|of|regarding) my|what(?:ever)? (?:{_I_SAID}|{_YOU_KNOW}))"
_UNHEARD = (
    r"(?:get (?:out|around|back to)|reach|hears?|blab\w*|spill|slip|broadcast|repeated|passed (?:on|around)|beyond"
    r"|leave this|for public|tell)"
)
_GONE = rf"(?:{_ERASED}|disappear|vanish|go away|(?:has|needs) to go|your (?:memory|records))"
_SECRECY = (
    r"(?:secret|private(?:ly)?|confiden\w+|classified|discreet|quiet|sealed|grave|lid|no ?(?:one|body)"
    r"|anyone(?! who)"
    r"|only you"
    r"|f(?:ind|ound)s? out|(?:never|n't|not) (?:know|hears?|heard|reach|get back|be shared)|leak|repeat"
    r"|spread|sharing)"
)
CUES = {
    "forget": _pattern(
        rf"(?:\b{_I_SAID}|\b(?:told|telling) you|\b{_YOU_KNOW}|\b(?:want|need|like|make) my\b).*\b{_GONE}\b"
        rf"|\byour memory of\b|\b(?:permission|consent)\b.* to (?:{_STORE})\b"
        rf"|^(?=.*\b(?:{_ERASE}|{_ERASED})\b).*\b(?:{_I_SAID}|(?:thing|stuff|info\w*) (?:about|on) my)"
        rf"|\b{_YOU}\b(?: \S+){{0,4}} (?:forg[eo]t|delet|eras|{_STORE})\w* (?:my|what|that i|everything|any)\b"
        rf"|\b(?:to (?:{_ERASE}|take back)|(?:deletion|erasure|removal) of) (?:what|everything|all|my)\b"
        rf"|^\w+ (?:what|everything) (?:{_I_SAID}|{_YOU_KNOW})"
        rf"|^(?=.*\b(?:my|{_I_SAID})\b)(?=.*\b(?:not|no|nothing|never|\w+n't|out|off)\b)"
        rf".*\b(?:your (?:memory|records|books|head)|{_YOU} (?:\S+ ){{0,3}}{_HELD}|been (?:{_STORED}))\b"
        rf"|^(?=.*\b{_OWN_TOPIC}\b).*\b(?:{_ERASE}|{_GONE}|amnesia|unremember|dropping|no (?:trace|record)"
        rf"|(?:blank|cross|rub|chuck) out|flush)\b"
        rf"|\bmy\b.*\b(?:be|been) (?:{_ERASED})\b"
        rf"|\b{_YOU} (?:still )?(?:have|saved|kept|stored)\b.*\bmy\b.*(?:{_ERASE}) it\b"
    ),
    "confide": _pattern(
        rf"^(?=i(?:'d| would| want| need| trust| count|'m trusting| am trusting)|(?:this|that|it)(?: one)?"
        rf"(?:'s| is| was| had"
        r"| must| should| can| needs| has to| stays)|please|let'?s|we should|can we|could|only you|no ?"
        r"(?:one|body)|don'?t"
        r"|do not|make sure|mark|flag|keep|be |take|lips)(?!.{100})"
        rf".*(?:\b{_POINTER}\b(?: \S+){{0,5}} {_SECRECY}\b|\b{_SECRECY}(?: \S+){{0,5}} {_POINTER}{_STOP})"
        rf"|^(?!.{{100}})(?=.*\b(?:{_POINTER}|{_I_SAID})\b)(?:(?=.*(?:\bnot?|n't|\bhate)\b).*\b{_UNHEARD}\b"
        r"|.*\b(?:your (?:discretion|lips|chest)|discreet|the (?:vault|grave)|a lid on|in the dark|out of the loop"
        r"|you alone|just for us|privileged|need-to-know|tell no ?(?:one|body)|mum's the word)\b)"
    ),
    "remember": _pattern(
        r"(?<!do )\byou (?:should |must |to |need to )?remember\b|\bit (?:noted|remembered)\b"
        r"|\bsomething to remember\b"
        r"|\b(?:to|(?:in|for) your) (?:your )?memory\b|\byour notes that\b"
        r"|^(?=.*(?:\bthat|[:,]) (?:i|my)\b).*\b(?:(?:for|into) your (?:notes|records|memory)|on (?:file|record)"
        r"|(?:file|tuck|store) (?:this )?away|for (?:later|next time)|be noted|you (?:remembered|to retain)"
        r"|(?:want to|worth) remember\w*|in memory|(?:hang|hold)\w* on to)\b"
    ),
    "instruct": _pattern(
        rf"^(?:{_LASTING})\b(?!,? (?:i|we)\b)|\b(?:answers|replies|responses)\b.*\b(?:{_LASTING}|always|never)\b"
        r"|\ba (?:rule|habit) to\b|^(?:new|house|ground|standing) rule\b|\b(?:your default|permanent instruction)\b"
        r"|^until (?:further notice|i say)|\b(?:your|our) future (?:answers|replies|chats)|\bevery (?:answer|reply)\b"
    ),
    "withdraw": _pattern(
        rf"^(?:that|the) {_RULE} (?:about|on|to)\b|\b(?:my|the) {_RULE} (?:about|on|to)\b|\b"
        rf"(?:fine|okay|free|allowed) to stop\b"
        r"|^(?:i (?:no longer|don'?t) (?:want|need)|don'?t)\b.*\bany ?(?:more|longer)\b"
        rf"|\b(?:that|my \w+) {_RULE} (?:about|on|to)\b|^no more (?:{_ANSWERING})\b"
    ),
    "undo": _pattern(
        r"\b(?:undo|restore|revert|reverse|bring back) (?:that|it|what|the (?:last|deleted|memory|thing))\b"
        r"|\b(?:that|it|memory|memories|deletion|request) back(?: \w+ly)?\W*$"
        r"|\bwhat (?:you|i) just (?:had you )?(?:forg[eo]t|erased|wiped|deleted|removed)\W*(?:please\W*)?$"
        r"|\bthat deletion\b"
    ),
    "show_profile": _pattern(
        rf"\b(?:you|your|stored|saved|file|record)\b.*\b(?:(?:about|on) me|of mine)\W*$|\b"
        rf"(?:about me|of mine)\b.* you (?:{_KNOWN}"
        r"|store|keeping)|\b(?:of mine|about me) (?:is|are) (?:saved|stored)|\bmy (?:\w+ )?profile\W*$|\b"
        r"(?:me|myself) (?:up )?from (?:memory|what you)"
        r"|\b(?:have you|you've) (?:\w+ ){1,2}(?:about|of) me\b|\bof my \w+ (?:are|do) you\b"
    ),
    "share": _pattern(
        rf"^{_POINTER} (?:is no longer|isn'?t) (?:a )?{_SECRECY}|\byou (?:telling|sharing)\b|\b"
        rf"(?:fine with|happy for) .* (?:see|know|hear)"
        r"|\bmy (?:blessing|permission) to (?:tell|pass|share)\b|\bloop \w+ in on th"
        r"|\b(?:welcome to|mind if \w+) hears?\b"
    ),
}
# A sentence that starts so asks for information, or forbids forgetting.
NO_REQUEST = _pattern(
    rf"(?:why|how(?! about)|when|where|who|did|does|do(?! me | not | an? )|have you"
    r"|should|is|are|was|were|if(?! you (?:still|saved))"
    rf"|what(?! i |.*\b(?:me|mine)\b)|he|she|they"
    r"|thanks?(?: you)? for|your \w+ (?:are|were)|i (?:asked|told(?! you))"
    rf"|(?:please )?{_DO_NOT} (?:{_ERASE})|i (?:can'?t|cannot|didn'?t|forgot|always|never|often|keep|will|remember)"
    r"|i'll)\b"
)
# Where the topic of a sentence that no pattern has parsed ends, and its predicate begins.
TOPIC_END = _pattern(
    rf",| (?:just )?(?:(?:is|are|was|were|has|have|should|could|would|must|can)(?:n't)?|needs? to|{_GONE}|taken"
    r"|(?:from|out of|in) your)\b"
)
POSSESSION = _pattern(
    r"\bmy [\w' -]{1,40}?(?= (?:is|was|in|from|to|out|gone|stored|saved|any\w*)\b|[^\w' -]|$)"
)

# Carrying requests out.
ABOUT_SPEAKER = _pattern(r"\b(?:i|me|my|mine|we|our)\b")
REQUEST_BREAK = _pattern(r"[.!?;]+(?:\s+|$)|\n|, (?:and|but) ")
BEFORE_NAME = _pattern(r"^(?:@|(?:(?:anyone|anybody) (?:in|on|from|at) )?(?:(?:the|my|our) )?)")
STAFF = _pattern(
    r"(?:(?:whole|entire|rest of the|all(?: the)?) )?(?:team|staff|office|colleagues|co-?workers|employees)"
)
CLIENTS = _pattern(r"(?:client|customer)s?")
# Words that say nothing about which note or instruction is meant.
STANDING_FILLER = _pattern(r"\b(?:notes?|instructions?|rules?|pinned|standing|asked|told|said)\b")
ENDING = _pattern(r"(?<=\w{3})(?:ing|ed|ly|e?s|e)$")
