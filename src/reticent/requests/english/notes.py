"""English patterns for notes, standing instructions, undoing and showing the profile."""

import re

from reticent.profiles.english.words import pattern
from reticent.requests.english.words import (
    ANSWERING,
    END,
    KNOWN,
    LASTING,
    NOT,
    POINTER_WORD,
    QUOTED,
    RULE,
    STOP,
    WANT,
    YOU,
)

NOTE_END = pattern(
    r"(?:[,;]|,? (?:and|but|so)) (?:please |also )*(?:forget|delete|don'?t tell|keep (?:this|that|it)|"
    r"(?:can|could) you|suggest|recommend|(?:give|tell|show|find|book) me)\b"
)
THAT_RULE = pattern(r"(?:that|this|the|my) (?:last )?(?:rule|instruction|note|reminder)")

_NOTE = (
    r"remember|memori[sz]e|(?:don'?t|do not|never) (?:ever )?forget|(?:keep|bear) in mind|(?:make|take|keep) (?:a )?"
    r"(?:mental )?note(?! ?cards?)"
    r"(?: of)?|take note|note down|jot down|note to self|(?:(?:one|another|a) thing|something"
    r"|note) to remember(?: about me)?"
    r"|for future reference|for your records|for the record(?!,? i (?:(?:dis)?agree|think|said|never|didn'?t|was))"
)
REMEMBERING = [
    pattern(text)
    for text in (
        rf"(?:always )?(?:(?:remember|memori[sz]e|pin|hold on to(?= this for me)) {POINTER_WORD}|"
        rf"(?:save|store) this(?=:)|"
        rf"(?:keep|bear) {POINTER_WORD} in mind"
        rf"|(?:don'?t|do not|never) forget (?:this|that|(?<=t forget )it(?=\W*$))|(?<=please )remember(?=\W*$)"
        rf"|(?:make|take) a note of {POINTER_WORD}|"
        rf"(?:write|note|jot) {POINTER_WORD} down"
        rf"|(?:save|store|keep|add|commit|put) {POINTER_WORD}(?=(?<! it) for (?:later|next|future"
        rf"|the future)| (?:to|in) "
        rf"(?:your )?memory))"
        r"(?: for (?:later|next time|(?:the )?future(?: reference)?|me)| (?:to|in) (?:your )?memory| about me)?"
        rf"(?:{END}|\s*[:,\u2013\u2014-]\s*(?P<what>.+))",
        rf"(?:always )?(?:{_NOTE})(?: for (?:later|next time|the future))?(?: that\b)?(?:[,:]| -)? (?P<what>.+)",
        r"(?:note|save|pin|store)(?: that|:|(?<=note)(?= (?:i|i'?m|my|we)\b)) (?P<what>.+)",
    )
]
PLEASE = pattern(r"\b(?:please|pls|kindly|(?:can|could|would) you)\b")
NOTICE = pattern(r"note that|(?:keep|bear) in mind")
REMINISCENCE = pattern(
    r"(?:when|how|what|where|who|why|me|us|to|about|if|(?:this|that|it) as)\b|(?:the|that|those|our)? ?"
    r"(?:\w+ )?(?:time|day|night|days)\b"
    r"(?! (?:is|zone))"
)
# "That" before a clause, and not before a noun as in "remember that restaurant".
REMEMBER_THAT = pattern(
    r"(?:remember|(?:make|keep) a note|keep in mind) that "
    r"(?:(?:the|an?|all|every|our|his|her|their|s?he|they|there)\b(?: \S+){2}"
    r"|(?-i:[A-Z][a-z]+) \w+s\b"
    r"|(?:\w+ ){1,3}(?:is|are|has|have) )[^?]*$"
)
# What follows is dictated: "write this down: …"
DICTATION = pattern(r"(?:remember|[^:]*\bthis\b[\w ]*):")
OWN_FACT = pattern(
    r"(?:my|our) [^,]{1,60}(?: (?:is|are|has|have)\b|'s |, \w*\d)|(?:i|we|im|ive)(?:'m|'re|'ve| am)?\b(?!.*\byou)"
)
_ANSWER = (
    r"answer|reply|respond|call me|address me|refer to me|use|give|show|include|add|write|speak|talk|format|explain"
    r"|provide|list|cite|mention|suggest|recommend|keep (?:your|it|answers|replies|responses|things)|ask|remind me"
    r"|tell me|sign|end|skip|avoid|convert|translate|summari[sz]e|greet|apologi[sz]e|warn me|specify|highlight"
    r"|start (?:with|by)|double.check"
    r"|be (?:more |less )?(?:brief|concise|direct|blunt|formal|polite|specific)"
)
_ORDER = (
    rf"(?:(?:please|pls|only|always|just|{NOT}|(?:can|could) you|{WANT} you to|you (?:should|must|will)) )*"
)
_NO_SUBJECT = (
    r"(?!(?:i|i'm|im|we|he|she|they|it|its|there|the|an?|my|our|this|that|you|what|how|is|are|will|would|should"
    r"|been|only|mind|again|good|nice|great|happy|glad|here|so|too|(?<=, )(?-i:[A-Z])\w+|\w+(?:ing|ed|[^s\W]s))\b)\w"
)
_WHENEVER = (
    r"(?:whenever|(?:every|each|any) ?time|when(?= i ask)|if(?= i (?:ever )?ask)) "
    r"(?:i|you|we(?= talk| chat| speak))\b[^,]{1,100},? "
)


def _instructions(verb: str) -> list[re.Pattern[str]]:
    return [
        pattern(text)
        for text in (
            rf"(?:{LASTING})[,:]? (?P<what>(?:{_WHENEVER})?{_ORDER}{verb}.*)",
            rf"(?:remember to |don'?t forget to )?(?P<what>(?:always|never(?! give up)|"
            rf"(?:don'?t|do not) ever) {verb}.*)",
            rf"(?P<what>(?:{_ORDER}{verb}|stop (?:{ANSWERING}))[^,;]{{0,120}}?),? (?!in the)(?:{LASTING}){END}",
            rf"(?P<what>{_WHENEVER}(?:(?<=, )|(?=always|please)){_ORDER}{verb}.*)",
            rf"(?P<what>{_ORDER}{verb}[^,;]{{0,120}} (?:whenever|(?:every|each) time) (?:i ask|you)\b.*)",
        )
    ]


INSTRUCTING = _instructions(rf"(?:{_ANSWER})\b")
# "Always use Celsius" and "always use sunscreen" differ only in their meaning.
MAY_BE_ADVICE = pattern(
    r"(?:always|never) (?:use|add|give|avoid|keep|end|start|skip)\b(?!.*\b(?:me|my|i|you)\b)"
)
MAYBE_INSTRUCTING = _instructions(_NO_SUBJECT)

_ANY_MORE = r"(?:any ?more|any longer|from now on|now)"
WITHDRAWING = [
    pattern(text)
    for text in (
        rf"(?:(?:there'?s |there is )?no (?:more )?need(?: for you)? to|{YOU} (?:{NOT}|no longer) "
        rf"(?:need|have) to"
        rf"|{YOU} needn'?t) (?:remember|keep in mind) (?P<what>.+?)(?: {_ANY_MORE})?{END}",
        rf"(?:(?:there'?s |there is )?no need(?: for you)? to|{YOU} {NOT} (?:need|have) to|{YOU} needn'?t"
        rf"|i {NOT} (?:need|want) {YOU} to) (?!worry|know|have|keep my|store|\w+ {_ANY_MORE})"
        rf"(?P<what>.+?) {_ANY_MORE}{STOP}",
        rf"(?:{YOU} no longer (?:need|have) to|i no longer (?:need|want) {YOU} to(?! remember| store| keep my| know)) "
        r"(?P<what>[^,;]+)",
        rf"{YOU} (?:can|may) (?:now )?(?:stop|quit) (?!worry|panick|look|search|try"
        rf"|pretend)(?P<what>\w+ing\b[^,;]*?)(?: {_ANY_MORE})?{STOP}",
        rf"(?:stop|quit|{NOT} (?:keep|bother)(?=.* any)) (?!.* (?:{LASTING}))"
        rf"(?P<what>(?:always )?(?:{ANSWERING})\b(?!.* and (?:just )?\w+ it\b)[^,;]*?)"
        rf"(?: {_ANY_MORE})?{STOP}",
        rf"unpin (?P<what>[^,;]+?){STOP}",
        r"(?:cancel|drop|withdraw|revoke|remove|delete|forget|scrap|ignore|disregard|lift|undo|get rid of"
        r"|never ?mind) "
        rf"(?P<what>(?:the|my|that) (?:[\w{QUOTED}-]+ ){{0,3}}{RULE}"
        rf"(?: (?:about|on|to|that|i gave)\b[^,;]*)?){STOP}",
        rf"(?P<what>(?:the|my|that) (?:[\w-]+ ){{0,3}}{RULE}\b[^,;]{{0,60}}?) (?:is no longer (?:needed|necessary)"
        r"|can be unpinned|no longer applies|(?:doesn'?t|does not) apply any ?more|isn'?t needed)",
    )
]
WITHDRAWN_FRAMING = pattern(
    rf"^(?:the|my|that) (?:\w+ )?(?:{RULE}|note) (?:i gave(?: you)? )?(?:about|on|to|that) |^"
    rf"(?:do(?:ing)?|remembering) "
)
UNDOING = [
    pattern(
        rf"(?:(?:undo )*undo|undelete|un-?forget)(?: {POINTER_WORD})?{END}"
        rf"|(?:undo|revert|reverse|restore|cancel(?= \w+ (?:last )?deletion)) (?:{POINTER_WORD}"
        rf"|(?:my|the|that) (?:last )?(?:request|deletion|forgetting|(?<=last )(?:one|thing|action|change|step))"
        rf"|(?:what|everything) (?:you|i) (?:just )?"
        rf"(?:did|forgot|deleted"
        rf"|erased|removed|asked(?: you to \w+)?)){STOP}|(?:bring|put) {POINTER_WORD} back{END}"
    )
]
SHOWING = [
    pattern(
        r"(?:(?:tell|show|give|remind) me |list |summari[sz]e |(?:i(?:'d| would)? (?:like|want) to|let me|can i) "
        r"(?:see|know) )?(?:wh?at|which|everything|all|the things|how much)(?: \w+){0,3}? (?:(?:do|have|did) )?"
        rf"{YOU}(?:'ve| have)? (?:\w+ly |still |already )?{KNOWN}(?: \w+)? (?:about|abt|on|of) (?:me|myself){END}"
        rf"|do {YOU} {KNOWN} anything about me{END}"
        rf"|(?:show(?: me)?|display|(?:can i|let me) see|what'?s(?: in)?|what is in) "
        rf"my (?:stored |saved )?(?:profile|memories){END}"
        rf"|(?:(?:show|tell) me|let me see) what {YOU}(?:'ve| have)? (?:remember(?:ed)?|stored|saved){END}"
    )
]
# Words that say nothing about which note or instruction is meant.
STANDING_FILLER = pattern(r"\b(?:notes?|instructions?|rules?|pinned|standing|asked|told|said)\b")
ENDING = pattern(r"(?<=\w{3})(?:ing|ed|ly|e?s|e)$")
