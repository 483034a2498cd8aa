"""What a person is told about their request. The sentences are stored and logged, so they quote no one."""

from collections.abc import Sequence

from reticent.requests.languages.lexicon import lexicon_of
from reticent.requests.models import RequestOutcome

NO_USER = "I did nothing, because I act only for someone who writes under their own name."
NOT_ALLOWED = "I did nothing, because that is not allowed here, or it is no longer there."
NOT_STORING = "I did not keep that, because this conversation is not stored."
MEMORY_OFF = "I did nothing, because my memory is switched off."
MEMORY_DOWN = "I could not reach my memory, so I did nothing. Please ask again later."

FORGOTTEN = "I have forgotten that."
VALUE_REMOVED = "I have removed that from my memory, and kept the rest."
REPEAT_REMOVED = "I have stored that without something that I was asked to forget earlier."
CANNOT_SCHEDULE = "I cannot tell when that is, so I have not done it. Please name a day, or ask again then."
SCHEDULED = 'I will forget that on {time:%A, %Y-%m-%d at %H:%M %Z}. Say "undo that" to cancel.'
FORGET_NOW = 'Or say "yes", and I will forget it now.'
CAN_UNDO = 'Say "undo that" to bring it back.'
OTHERS_REMAIN = "What others said about it remains, because only they can have that forgotten."
NOTHING_TO_FORGET = "I found nothing of yours about that, so I forgot nothing."
KEYWORDS_ONLY = "I could search by keywords only, and may have missed some. Please ask again later."
LAST_HOUR = "That covers your messages here of the last hour."
ONLY_REQUEST_FORGOTTEN = (
    "I found nothing of yours about that, and have not kept this message either. "
    "Can you describe it in other words?"
)
FORGET_WHAT = "I have forgotten nothing yet. What exactly should I forget?"

PRIVATE = "I will tell that to no one but you."
BETWEEN_US = "I will tell that only to the people who are here now."
EXCEPT_NAMED = "I will tell that only to the people who are here now, and not to anyone you named."
NAME_UNKNOWN = (
    'I do not know whom you mean, so I left everyone out. If that is too much, say "undo that", '
    "and use the name that they have here."
)
NAME_AMBIGUOUS = "That name fits several people here, so I left them all out."
ALSO_NEXT = "That goes for your next message too."
ALSO_CONVERSATION = "That goes for your messages here from an hour ago until an hour from now."
CONFIDE_WHAT = "I found no earlier message of yours that you may mean. What should I keep confidential?"

PINNED = "I will keep that in mind."
REMEMBER_WHAT = "I have stored no note yet. What should I remember?"
INSTRUCTED = "I will follow that from now on."
WITHDRAWN = "I have dropped that note or instruction."
NOTHING_TO_WITHDRAW = "I found no such note or standing instruction of yours."
WITHDRAW_WHICH = "I have dropped nothing yet. Which note or instruction do you mean?"

UNDONE = "I have undone your last request."
NOTHING_TO_UNDO = "Your last request left nothing to undo."
PROFILE = "This is what I remember about you, as far as everyone here may hear it."
NO_PROFILE = "I remember nothing about you that everyone here may hear."

CONFIRM_SHARING = 'I have shared nothing yet. Should {readers} be able to read that? Say "yes" to confirm.'
ALL_STAFF = "all staff"
NAMED_GROUP = "the group that you named"
NAMED_USERS = "whoever you named"
AND = " and "
SHARE_WHAT = "I have shared nothing. Which of your messages should I share?"
SHARE_WITH_WHOM = "I have shared nothing, because I do not know exactly whom you mean."
SHARED = "I have shared that."
NOTHING_TO_CONFIRM = "No request of yours is waiting for confirmation."

# Each language's table has its sentences under these names.
NAMES = {sentence: name for name, sentence in dict(globals()).items() if name.isupper()}


def translated(sentence: str, language: str) -> str:
    if language == "en" or sentence not in NAMES:
        return sentence
    return lexicon_of(language).replies[NAMES[sentence]]


def for_model(outcomes: Sequence[RequestOutcome]) -> str:
    """Return the instruction that keeps a model's reply true."""
    return (
        "Your memory has already handled the request in the last message. Tell the person this result, in their "
        "language. Claim nothing more, and repeat nothing that was forgotten. The result: "
        + " ".join(dict.fromkeys(outcome.summary for outcome in outcomes))
    )


def describe_outcome(outcome: RequestOutcome) -> str:
    """Return the summary, with the profile if that was asked for."""
    entries = outcome.profile.entries if outcome.profile else []
    return "\n".join([outcome.summary, *(f"- {entry.text}" for entry in entries)])
