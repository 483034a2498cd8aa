"""English patterns for what a statement is about, and whether it replaces earlier ones."""

from reticent.profiles.english.words import pattern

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
