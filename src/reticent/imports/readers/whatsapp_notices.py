# ruff: noqa: RUF001
"""Distinguishes WhatsApp's own notices in a chat from what people wrote.

iOS puts a direction mark before its own words, in every language. Android's are known only by their wording. So are
most of those after a right-to-left mark, which keyboards put before people's words too.
"""

import re

from reticent.imports.readers.records import Skipped
from reticent.imports.readers.whatsapp_headers import INVISIBLE_MARKS, strip_marks

_NOTICE_MARK = "\u200e"
_ANY_MARK = "[\u200e\u200f]"


def _any_of(phrases: str) -> str:
    return "(?:" + "|".join(phrase.strip() for phrase in phrases.split("|")) + ")"


_OMITTED = _any_of("""
    media omitted | video note omitted | multimedia omitido | archivo omitido | mídia oculta | mídia omitida |
    arquivo de mídia oculto | ficheiro não revelado | multimédia omitido | médias omis | fichier omis |
    medien ausgeschlossen | medien weggelassen | media omessi | media omesso | media weggelaten |
    без медиафайлов | медиа отсутствуют | без медіафайлів | медіа пропущено | medya dahil edilmedi |
    medya atlanmış | pominięto multimedia | media tidak disertakan | media har utelämnats | medier udeladt |
    uten medier | media jätetty pois | mediaa ei sisällytetty | média vynechány | média vynechána |
    hiányzó média | fișier media omis | conținut media omis | εξαίρεση πολυμέσων | تم استبعاد الوسائط |
    המדיה לא נכללה | मीडिया के बिना | メディアなし | メディアは含まれていません | 미디어 파일 제외됨 |
    省略多媒体 | 省略影音内容 | 媒體已略去 | 忽略多媒體檔 | đã bỏ qua tệp phương tiện | ไม่มีสื่อ
""")
_ATTACHED = _any_of("""
    file attached | archivo adjunto | arquivo anexado | ficheiro anexado | fichier joint | datei angehängt |
    file allegato | bestand bijgevoegd | файл добавлен | файл додано | dosya ekli | załączony plik |
    file terlampir | bifogad fil | الملف مرفق | קובץ מצורף | 文件附件 | 附件檔案 | ファイル添付 | 파일 첨부됨
""")
_IOS_OMITTED = _any_of("""
    (?:image|video|audio|sticker|gif|document|contact card|video note) omitted |
    (?:imagen|v[ií]deo|audio|sticker|gif|documento|tarjeta de contacto) omitid[oa] |
    (?:imagem|vídeo|áudio|figurinha|gif|documento) (?:ocultad|omitid)[oa] |
    (?:imagem|vídeo|áudio|sticker|gif|documento|cartão de contacto) não revelad[oa] |
    (?:image|vidéo|audio|autocollant|sticker|gif|document) (?:absente?|omise?|retiré|manquant) |
    (?:bild|video|audio|sticker|gif|dokument) weggelassen |
    (?:immagine|video|audio|sticker|gif|documento) (?:omess|esclus)[oa] |
    (?:afbeelding|video|audio|sticker|gif|document) weggelaten |
    (?:изображение|видео|аудиофайл|стикер|gif|документ) отсутствует |
    (?:görüntü|video|ses|çıkartma|gif|belge) dahil edilmedi |
    لم يتم إدراج (?:الصورة|الفيديو|الملصق|المستند|الصوت|المقطع الصوتي|صورة gif) |
    (?:התמונה|הסרטון|השמע|קטע הקול|המסמך|המדבקה|הסטיקר|סטיקר|ה-gif) הושמטה?
""")
_DELETED = _any_of("""
    this message was deleted(?: by admin.*)? | you deleted this message(?: as admin)? | se eliminó este mensaje |
    eliminaste este mensaje | este mensaje fue eliminado | mensagem apagada | es[st]a mensagem foi apagada |
    você apagou es[st]a mensagem | esta mensagem foi eliminada | ce message a été supprimé |
    vous avez supprimé ce message | diese nachricht wurde gelöscht | du hast diese nachricht gelöscht |
    questo messaggio è stato eliminato | hai eliminato questo messaggio | dit bericht is verwijderd |
    (?:u|je) hebt dit bericht verwijderd | данное сообщение удалено | это сообщение удалено |
    вы удалили (?:данное|это) сообщение | це повідомлення видалено | bu mesaj silindi | bu mesajı sildiniz |
    ta wiadomość została usunięta | usunięto tę wiadomość | pesan ini (?:telah )?dihapus |
    anda (?:telah )?menghapus pesan ini | (?:det här|detta) meddelandet? (?:har raderats|togs bort) |
    تم حذف هذه الرسالة | لقد حذفت هذه الرسالة | הודעה זו נמחקה | מחקת את ההודעה הזו |
    यह मैसेज (?:डिलीट कर|मिटा) दिया गया(?: है)? | このメッセージは削除されました | 삭제된 메시지입니다 |
    (?:此|这条)消息已删除 | 此訊息已刪除
""")
_EDITED = _any_of("""
    this message was edited | se editó este mensaje | mensagem editada | esta mensagem foi editada |
    ce message a été modifié | diese nachricht wurde bearbeitet | questo messaggio è stato modificato |
    dit bericht is bewerkt | сообщение изменено | повідомлення відредаговано | bu mesaj düzenlendi |
    ta wiadomość została edytowana | pesan ini diedit | تم تعديل هذه الرسالة | ההודעה נערכה |
    このメッセージは編集されました | 此消息已编辑 | 此訊息已編輯
""")
_CALLS = _any_of("""
    missed (?:group )?(?:voice|video) call | (?:llamada(?: de voz)?|videollamada) perdida |
    (?:chamada|ligação) de (?:voz|vídeo) perdida | appel (?:vocal|vidéo) manqué |
    verpasster (?:sprach|video)anruf | (?:chiamata vocale|videochiamata) persa | gemiste (?:spraak|video)oproep |
    пропущенный (?:аудио|видео)звонок | waiting for this message(?:. this may take a while)?
""")
_CHANGES = _any_of("""
    changed (?:the|this|their|your|to) | created (?:the )?(?:group|community) | added | removed | pinned a |
    security code | end-to-end | disappearing messages | cambió (?:el|la) | cambiaste | creó el grupo | añadió a |
    (?:mudou|alterou) (?:o|a) | criou o grupo | adicionou | a (?:modifié|changé|remplacé|créé|ajouté) |
    avez (?:modifié|changé|créé) | (?:hat|hast) (?:den|die|das) | ha (?:cambiato|modificato|creato|aggiunto) |
    (?:heeft|hebt) (?:het|de) | изменил\\S* | создал\\S* | zmienił\\S* | mengubah
""")

_ANDROID_MEDIA = re.compile(
    rf"(?:<{_OMITTED}\.?>|.+\.\w* \({_ATTACHED}\)|[A-Z]{{3}}-\d{{8}}-WA\d+\.\w* \(.+\)"
    r"|[\w ]{1,30}: https://maps\.google\.com/\?q=[-\d.,]+|live location shared)",
    re.IGNORECASE,
)
_IOS_MEDIA = re.compile(
    rf"(?:^|{_ANY_MARK}){_IOS_OMITTED}$|{_ANY_MARK}?<[^<>:\n]{{1,30}}: ?[{INVISIBLE_MARKS}]*\d{{8}}-[^<>\n]+>$",
    re.IGNORECASE | re.MULTILINE,
)
_LAST_NOTICE = re.compile(rf"(?:^|(?<=\s)){_ANY_MARK}+[^\n\u200e\u200f]{{1,50}}\Z")
_RTL_ENCRYPTION = re.compile("\u200f(?:الرسائل والمكالمات مشفرة|ההודעות והשיחות .{0,20}מוצפנות)")
_DOCUMENT_TITLE = re.compile(
    r"[^\n]+\.(?:\w{2,5} • \d+ \w+|pdf|docx?|xlsx?|pptx?|zip|txt|csv|od[tsp]|rtf|epub|json)"
)
_EDIT_NOTE = re.compile(
    rf"(?:<{_EDITED}\.?>|(?<=\s){_ANY_MARK}<[^<>:\n]{{1,60}}>)[{INVISIBLE_MARKS}]*$", re.IGNORECASE
)
_DELETION = re.compile(rf"{_DELETED}[.。]?", re.IGNORECASE)
_SYSTEM = re.compile(
    rf"{_CALLS}\.?|messages (?:and calls are|to this \w+(?: and calls)? are now secured with) end-to-end encrypt.*",
    re.IGNORECASE,
)
_CHANGE = re.compile(rf"\s{_CHANGES}\s")
_QUOTES = re.compile('["“”„«»「」]')
_OPENING_QUOTE = re.compile(r'\s"|[“„«「]')
_LONGEST_NAME = 100


def is_name(text: str) -> bool:
    """Whether the words before a colon are a speaker, and not half of a notice such as a changed subject."""
    open_quote = len(_QUOTES.findall(text)) % 2 and _OPENING_QUOTE.search(text)
    return 0 < len(text) <= _LONGEST_NAME and not open_quote and not _CHANGE.search(text)


def message_text(body: str, *, ios: bool, is_marked: bool) -> str | Skipped:
    """Return what the speaker wrote in a message, given with its invisible marks. `is_marked` is about its header."""
    body = _EDIT_NOTE.sub("", body.strip()).rstrip()
    plain = strip_marks(body).strip()
    if _DELETION.fullmatch(plain):
        return Skipped("deleted")
    if _SYSTEM.fullmatch(plain) or _RTL_ENCRYPTION.match(body):
        return Skipped("system")
    first_line, _, caption = plain.partition("\n")
    if _ANDROID_MEDIA.fullmatch(first_line.strip()):
        return _caption(caption)
    # Android writes "null", or nothing, for what could be viewed only once.
    if not plain or (plain == "null" and not ios):
        return Skipped("media")
    without_media, media = _IOS_MEDIA.subn("", body)
    if media:
        return _caption(without_media)
    leading_marks = body[: len(body) - len(body.lstrip(INVISIBLE_MARKS))]
    # A poll is marked too, but its question and options, on further lines, are the speaker's.
    if not ios or (leading_marks and caption and first_line.rstrip().endswith(":")):
        return plain
    if is_marked and (notice := _LAST_NOTICE.search(body)):
        return _caption(body[: notice.start()])
    return Skipped("system") if _NOTICE_MARK in leading_marks else plain


def _caption(text: str) -> str | Skipped:
    text = strip_marks(text).strip()
    return text if text and not _DOCUMENT_TITLE.fullmatch(text) else Skipped("media")
