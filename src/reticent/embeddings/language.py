"""Tells English from other languages. Names, code, and a few foreign words in an English text count as English."""

import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _words("""
    about after all an and any are as at be because been but by can could did does for from had has have he her his how
    i if in is it its just like my not of on or our said say she should that the their them there they this to was we
    were what when where which who why will with would you your
""")
# Frequent words of the languages that are written in Latin letters. None is common in English or in code.
_OTHER = _words("""
    al algo alguna como con cual cuando cuantos de del desde donde el ella ellos en eres es esta estas este estoy fue
    gusta hace hola hoy la las lo los mi mis mucho muy nos nuestro para pero por porque que quien quiero se somos soy su
    sus tengo tiene tienen todo trabajo tu un una uno unos vivo yo
    agora ao aos com da das dos ela ele em essa esse estou eu foi gosto isso mais meu meus minha moro muito na nao nas
    onde pela pelo qual quando quem sou tem tenho uma voce
    au aux avec avez avons ce ces cette chez combien dans des du elle est et il ils je le les leur ma mais mes mon ne
    nous ont ou pas peux pourquoi quand quel quelle quelles quels qui quoi sa ses sont suis sur une votre vous
    aber auch auf aus bei bitte dass dein dem den der diese ein eine einem einen einer es gegen gibt habe haben ich ihr
    ihre ist jetzt kann kein keine mein meine meinem meinen meiner mich mir mit nach nicht noch oder schon sein seine
    seit sich sie sind und uns unser vom von wann warum welche welcher welches wer werden wie wir wird wo wurde zu
    zum zur seinem seinen seiner unter viele welchem welchen wohne zwischen
    abbiamo alla anche che chi cosa degli dei della delle di gli mia mio nel nella perche quale questa questo sono
    aan bij dat deze een geen heb heeft het hij ik maar mijn naar niet ook uit voor waar wanneer wat welke wij zijn
    att av det efter eller er ett fra har hvad hvor hva ikke inte jag jeg med mitt och og som til vad vi
    czy dla gdzie jak jaki jest jestem kiedy mam moja nie oraz ze jako jsem jsou kde
    ama benim bir bu daha ile nerede olarak ancak
    adalah aku akan anda apa dari dengan ini itu ke saya sudah tidak untuk yang
    ei että ja kanssa minun mutta oli olen az egy hogy meg nem sunt pentru sau
    ako ang ay mga ng kwa katika ni wa
""")
# These are also English words, so they count only beside one of the above.
_SHARED = _words("a am bin die do e hat ho im me no o os son um war y")
_ALSO_GERMAN = _words("an in was will")

_OPENING = 1_000
_CODE = regex.compile(
    r"```.*?(?:```|$)|`[^`\n]*`|\bet al\b|(?m:^[^\n]*(?: = |[;{]$)[^\n]*)|\S*(?:[_/\\=@{}<>[]|[a-z]\.[a-z])\S*",
    regex.DOTALL,
)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]", regex.VERSION1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_ELISION = regex.compile(
    r"\b(?:[cdjlmnst]|qu)['\u2019][aeiouh\u00e0-\u00fb]\p{Ll}|[\u00bf\u00a1]", regex.IGNORECASE
)
_PUNCTUATION = str.maketrans(dict.fromkeys("?!.,:;()\"'", " "))


def is_foreign(text: str) -> bool:
    """Return whether the text is mainly in a language other than English."""
    text = text[:_OPENING]
    if text.isascii() and _OTHER.isdisjoint(text.lower().translate(_PUNCTUATION).split()):
        return False
    # Without spaces between words, a whole sentence could look like one piece of code.
    unspaced = len(_UNSPACED.findall(text))
    text = _CODE.sub(" ", _UNSPACED.sub(" ", text))
    words = _WORD.findall(text)
    # One Greek letter is a symbol.
    in_script = unspaced / 2 + sum(len(word) > 1 and bool(_OTHER_SCRIPT.match(word)) for word in words)
    # A capital after the first word marks a name: Los Angeles, Zoë.
    plain = [word.lower() for place, word in enumerate(words) if word.islower() or word == "I" or not place]
    english = sum(word in _ENGLISH for word in plain)
    if in_script:
        return in_script > english and in_script >= 0.4 * (len(words) + unspaced / 2)
    frequent = {word for word in plain if word in _OTHER}
    accented = sum(not word.isascii() and not _OTHER_SCRIPT.match(word) for word in plain)
    clues = len(frequent - _ENGLISH) + len(_ELISION.findall(text)) + accented
    if clues:
        clues += len(_SHARED.intersection(plain))
    if clues == 1:
        opens_question = text.rstrip().endswith("?") and words[0].istitle() and plain[0] in frequent
        return not english and (opens_question or any(len(word) > 3 for word in frequent))
    english -= sum(word in _ALSO_GERMAN for word in plain)
    return clues > english and clues >= min(len(plain), 60) / 10
