"""English patterns for text that is not its writer's own."""

import re

from reticent.profiles.english.words import pattern

# Words that are not the writer's own.
BLOCK = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|<(\w+)[^<>]{0,200}>.{0,5000}?</\1>", re.DOTALL | re.MULTILINE
)
QUOTATION = re.compile(
    r"`[^`\n]{1,500}`|\"[^\"]{1,5000}\"|\u201c[^\u201c\u201d]{1,5000}\u201d|\u00ab[^\u00ab\u00bb]{1,5000}\u00bb"
    r"|\u201e[^\u201c\u201d]{1,5000}[\u201c\u201d]|\u300c[^\u300d]{1,5000}\u300d|\u00bb[^\u00ab\u00bb]{1,5000}\u00ab"
    r"|(?<!\w)['\u2018](?=\S)(?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w)){1,500}['\u2019](?!\w)"
)
# What follows one of these, to the end of the message, is pasted or made up.
BORROWED_TEXT = pattern(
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
    r"|(?:^|(?<=[.!?,] ))(?:imagine|suppose|act as(?! (?:if|though) i )|i want you to act as"
    r"|pretend (?:to be|you(?:'re| are)))\b"
    r"|(?:^|\n)(?:from|subject|dear)(?::| (?-i:[A-Z])\w+,)|--- ?(?:forwarded|original)|begin forwarded"
)
SPEAKER_LINE = re.compile(r"^(?:\[[^\]\n]{1,30}\] ?)?[A-Z][\w ]{0,20}: ", re.MULTILINE)
# The rest of the sentence is someone's direct speech.
DIRECT_SPEECH = pattern(
    r"\b(?:says?|(?<!i )said|saying|wrote|writes|asks|asked|goes|shouted|whispered|yelled|texted|replied"
    r"|(?:told|tells|asked) (?:me|us|him|her|them)|(?:was|is) like|motto is|phrases? like)[,:]"
)
REPORTED = pattern(
    r"\b(?:(?<!me )says?|(?<!i )(?<!just )said|claims?|thinks?|insists?|(?:told|tells|asked) (?:me|us)"
    r"|whether|if|when"
    r"|that (?:the|my|all)|why|how|according)\b"
)
# The sentence before one of these was someone else's.
ATTRIBUTED = pattern(
    r", (?:(?:my|his|her|our|the) \w+|he|she|they|(?-i:[A-Z])\w+) (?:\w+ )?(?:said|says|to say|told \w+|wrote)\W*$"
)
RETRACTED = pattern(r"\b(?:just kidding|jk|only joking|just joking)\b|\s/s$")
