"""English patterns for homes and the names of places. See ../places.py."""

from reticent.profiles.english.words import pattern

# A move, up to its destination.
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
