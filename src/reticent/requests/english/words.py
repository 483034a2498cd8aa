"""Fragments that the English patterns share."""

# Stands for each character of a quotation, so that no pattern reads it and every position is kept.
QUOTED = "\ue000"


YOU = r"(?:you|u|ya)"
NOT = r"(?:don'?t|do not|never)"
WANT = r"(?:i|we)(?:'d| would)?(?: really| also| just)? (?:want|need|like|prefer|love)"
DO_NOT = (
    rf"(?:{NOT}|not(?: to)?|did ?n[o']?t|won'?t|under no circumstances|on no account"
    rf"|(?:{YOU} )?(?:mustn'?t|must not|shouldn'?t|can'?t))(?: ever)?"
)
# What people type at either end of a message.
CHATTER = r"lol|lmao|haha+|hehe|tbh|btw|thx|ty|plz|pls|cheers"
END = (
    rf"(?:,? (?:please|now|again|for me|thanks|thank you|then|ok|okay|exactly|so far|by now|already|{CHATTER}))*"
    r"[\W_]*$"
)
STOP = (
    r"(?=\s*(?:[,;:.!?)\u2013\u2014-]|\W*$)"
    rf"| (?:please|ok|okay|but|for now|though|tho|yet|and|because|i|thanks|{CHATTER})\b)"
)

# What a request can be about.
SAID = (
    r"(?:said|told|tell|mentioned|shared|gave|given|sent|wrote|written|typed|pasted|posted|revealed|provided"
    r"|confided|admitted|disclosed|brought up|let slip|talked|discussed|asked)"
)
I_SAID = rf"(?:i|we)(?:'ve| have| had)? (?:(?:just|ever|already|\w+ly) )?{SAID}\b(?: (?:to |with )?{YOU})?"
YOU_KNOW = rf"{YOU}(?:'ve| have)? (?:know|remember|have|got|hold|stored?|saved|learn(?:ed|t)|kept|recorded)\b"
POINTER_WORD = r"(?:this|that|it|these|those|them)"
SECRET_NOUN = (
    r"number|code|pin|passcode|password|passphrase|token|credential|key|keypad|combination|badge|address|iban|ssn"
    r"|login|digits"
)

ERASE = (
    r"forg[eo]t(?:ting)?|unlearn(?:ing)?|unsee|delet(?:e|ing|ed)|eras(?:e|ing|ed)|remov(?:e|ing|ed)|wip"
    r"(?:e|ing|ed)(?: out)?"
    r"|purg(?:e|ing|ed)|scrub(?:bing)?|expung(?:e|ing)|redact|discard|destroy|drop|strike|clear(?: out)?|retract"
    r"|get(?:ting)? rid of|lose|ditch|scrap|scratch|throw (?:away|out)|let go of|get(?= \w+ out of your)"
    r"|take(?= .* (?:out of|off) )|got rid of"
    # With other verbs, "from memory" means "by heart".
    r"|(?:retire|evict|eliminate|exclude|excise|banish|cut|strip|omit|flush)(?= .* from (?:\w+ )?memory\b(?!\.\w))"
)
ERASED = r"deleted|erased|forgotten|removed|wiped|purged|scrubbed|expunged|discarded|destroyed|redacted|struck|gone"
STORE = (
    r"stor(?:e|ing)|sav(?:e|ing)|retain(?:ing)?|keep(?:ing)?|remember(?:ing)?|recall(?:ing)?|record(?:ing)?|memori[sz]e|log"
    r"|(?:hold|hang)(?:ing)? on ?to"
)
STORED = r"stored|saved|retained|kept|remembered|recalled|recorded|logged|on (?:record|file)|in your memory"
SHOULD = r"(?:should|must|needs? to|ha(?:s|ve) to|ought to|is to|are to|can|may)"
SHOULD_NOT = (
    r"(?:(?:should|must|may|is|are) (?:not|never|no longer)(?: to)?|shouldn'?t|mustn'?t|can'?t|cannot)"
)

LASTING = (
    r"as of (?:now|today)|until (?:further notice|i say otherwise)|in (?:every|each) (?:answer|reply|response)"
    r"|from (?:now|here|today|this (?:point|moment|day)) (?:on(?: out|wards?)?|forwards?)|from today(?=,)"
    r"|going forwards?|moving forwards?|henceforth"
    r"|in (?:the )?future|starting (?:now|today)|by default|(?:in|for) (?:all )?(?:(?:our |your )?future"
    r"|your) (?:answers|replies"
    r"|responses|conversations|chats)"
)
RULE = r"(?:rule|instruction|reminder|pinned note|note(?= can be unpinned)|preference)s?(?! of )"
ANSWERING = (
    r"answering|replying|responding|calling me|addressing me|using|giving|showing|including|adding|writing|speaking"
    r"|reminding|citing|signing|suggesting|translating|converting|formatting|ending|keeping(?! my)|doing|putting|asking"
)
KNOWN = (
    r"(?:know|remember(?:ed)?|recall|have|hold|got|stored|saved|kept|learn(?:ed|t)|recorded|noted|collected)"
)
