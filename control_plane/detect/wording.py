"""The normal form in which quotes, claims and provenance read a text: what a person would see.

Case and line breaks are kept. Every pattern stops at the next place where it could start again,
so reading takes linear time.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

GROUP = "\u202f"
"""Stands between the digit groups of one number, however they were set apart."""
BREAK = "\u00ad"
"""Stands for a hyphen at the end of a line, which may or may not belong to its word."""

SPACELESS_SCRIPTS = (
    "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff",  # Han
    "\u3041-\u309f",  # Hiragana
    "\u30a1-\u30fa\u30fc-\u30ff",  # Katakana
    "\uac00-\ud7a3",  # Hangul has spaces, but none before a particle
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff",  # Thai, Lao, Myanmar, Khmer
)
SPACELESS = "".join(SPACELESS_SCRIPTS)
SPACELESS_RUN = "|".join(f"[{script}]++" for script in SPACELESS_SCRIPTS)
MULTIPLIERS = "十百千万萬億亿兆천만억"
"""After a digit, these are part of the number."""

_ALNUM = rf"[^\W_{SPACELESS}]"
_LETTER = rf"[^\W\d_{SPACELESS}]"

_TYPOGRAPHY = (
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u00b4\u2032", "'")
    | dict.fromkeys("“”„‟«»″「」『』｢｣《》〈〉〝〞〟﹁﹂﹃﹄⹂״", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u2014\u2015", " - ")
    | dict.fromkeys("。｡", ". ")
    | dict.fromkeys("、､", ", ")
    | dict.fromkeys("…⋯", "... ")
    | dict.fromkeys("\u0085\u2028\u2029", "\n")
    | {"\uff01": "! ", "\uff1f": "? ", "\uff1b": "; "}
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f", "")
    | dict.fromkeys("\u202a\u202b\u202c\u2066\u2067\u2068\u2069", "")
)
_TYPOGRAPHIC = re.compile(f"[{''.join(_TYPOGRAPHY)}]")
_RAISED = "²³¹\u2070-\u2079"
_SMALL = f"{_RAISED}¼-¾\u2080-\u2089\u2150-\u215f\u2460-\u249b"
# Unicode's compatibility form alone would make 102 of 10², and one number of a list.
_SMALL_DIGIT = re.compile(f"[{_SMALL}]")
_RAISED_DIGIT = re.compile(f"[{_RAISED}]")
_WIDE_COMMA_AND_SOFT_HYPHEN = [
    (re.compile(r"\uff0c(?!(?<=\d.)\d{3}(?!\d))"), ", "),
    (re.compile(r"\u00ad[ \t]*+\r?\n[ \t]*+"), ""),
]
# Normalising sorts a run of accents in quadratic time, so it is given short pieces.
# Two Arabic signs that stand for whole phrases are left as they are.
_PIECE = re.compile(r"[^\ufdfa\ufdfb]{1,200}[^\x00-\x7f\ufdfa\ufdfb]{0,100}")

_STRUCK = re.compile(
    r"""~~(?<!~~~)(?![\s~])(?>[^~\n]|~(?!~)|\n(?!\n))++(?<!\s)~~
      | <(del|s|strike)(?:\s[^<>]*+)?>(?>(?!</?\1[\s>]).)*+</\1>
      | (?>[^\u0336]\u0336)++""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\(((?>[^\s()]|\([^\s()]*+\))++(?: \"[^\"\n()]*+\")?)\)")
_TAGS = (
    dict.fromkeys(["a", "abbr", "b", "cite", "code", "em", "font", "i", "ins", "kbd"], "")
    | dict.fromkeys(["mark", "nobr", "small", "span", "strong", "sub", "sup", "u", "wbr"], "")
    | dict.fromkeys(["article", "blockquote", "br", "dd", "div", "dl", "dt", "hr", "li"], "\n")
    | dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "pre", "section"], "\n")
    | dict.fromkeys(["caption", "table", "tbody", "tfoot", "thead", "tr", "ul"], "\n")
    | {"td": " | ", "th": " | ", "img": " ", "q": '"'}
)
# An attribute has a value, so "a<b and c>d" holds no tag.
_TAG = re.compile(r"</?([a-zA-Z][a-zA-Z1-6]{0,9})(\s[^<>=]*+=[^<>]*+)?\s*+/?>")
_RAISED_TAG = re.compile(r"<(?<=\d<)su[pb]>(?=\d)")
_BETWEEN_NUMBERS = re.compile(r"<(?<=\d<)/(?:span|[abiu]|em|strong)>(?=<\w[^<>]*+>\d)")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,30});")
_ESCAPE = re.compile(r"\\(?<!\\\\)([-*_#$.()\[\]|!+])(?!(?<=\\\.)\S)")
# Only a pair is emphasis, and not inside a product (2*3*4), a name or an address (_a_@b.com).
_STRONG = re.compile(r"(\*\*)(?!(?<=\d\*\*)\d++\*\*\d)(?!\s)([^*]++)(?<!\s)\*\*")
_EMPHASIS = [
    re.compile(r"(`(?<!``)`?)([^`\n]++)\1"),
    _STRONG,
    re.compile(rf"(\*(?<!{_ALNUM}\*)(?<!{_ALNUM}\*\*))(?!\s)([^*]++)(?<!\s)\*(?!{_ALNUM})"),
    _STRONG,  # around the last kind
    re.compile(r"(_(?<![\w.@/=-]_)_{0,2})(?!\s)((?>[^_]|(?<=\w)_(?=[^\W_]))++)\1(?![\w@]|[-./]\w)"),
]
# Typesetting breaks words. Next to a digit, the hyphen was meant.
_BROKEN_WORD, _BROKEN_ID = (
    re.compile(rf"-(?<={side}-)[ \t]*+\r?\n[ \t]*+(?={side})") for side in (_LETTER, _ALNUM)
)
# The last part of an id, a date, a time or a fraction starts no number, nor does a dialling code.
_GROUPED = re.compile(
    r"""[1-9](?=\d{0,2}+[ ']\d{3})(?<![\d_#].)(?:(?<![A-Za-z].)|(?<=(?:EUR|USD|GBP|CHF).))
    (?<![A-Za-z]-.)(?<!\d[.,:/].)(?<!\d-\d\d-.)(?!(?<=\+.)\d{0,2}(?:[ ]\d{2,4}){3})
    \d{0,2}+(?>[ ']\d{3}(?!\d))++""",
    re.VERBOSE,
)


class Wording(NamedTuple):
    text: str
    asides: list[str]
    """What markup holds out of sight: the targets of links, and the attributes of tags."""
    struck: list[str]
    """What is struck through, and so is not said."""


def read(written: str) -> Wording:
    asides: list[str] = []
    struck: list[str] = []
    if written.isascii() and written.isalnum():
        return Wording(written, asides, struck)

    def strike(match: re.Match[str]) -> str:
        struck.append(match[0])
        return "  "  # one space could join two numbers

    def unlink(match: re.Match[str]) -> str:
        asides.append(_unescaped(match[2]))
        return match[1]

    def untag(match: re.Match[str]) -> str:
        if (shown := _TAGS.get(match[1].lower())) is None:
            return match[0]
        if match[2]:
            asides.append(_unescaped(match[2].strip()))
        return shown

    text = written
    if "~~" in text or "</" in text or "\u0336" in text:
        text = _STRUCK.sub(strike, text)
    if "](" in text:
        text = _LINK.sub(unlink, text)
    if "<" in text:
        text = _TAG.sub(untag, _BETWEEN_NUMBERS.sub(" | ", _RAISED_TAG.sub("^", text)))
    if "*" in text or "_" in text or "`" in text:
        for emphasis in _EMPHASIS:
            text = emphasis.sub(lambda match: match[2], text)
    text = characters(_unescaped(text))
    if "\n" in text:
        text = _BROKEN_ID.sub("-", _BROKEN_WORD.sub(BREAK, text))
    return Wording(_GROUPED.sub(_grouped, text), asides, struck)


def characters(text: str) -> str:
    """Without ligatures, full-width forms, invisible characters and kinds of quote or dash."""
    if text.isascii():
        return text
    for sign in _signs_in(text, _SMALL_DIGIT):
        before = "^" if _RAISED_DIGIT.match(sign) else " "
        text = re.sub(rf"{sign}(?<=\d.)", before + sign, text)
        text = re.sub(rf"{sign}(?=\d)", f"{sign}  ", text)
    for pattern, replacement in _WIDE_COMMA_AND_SOFT_HYPHEN:
        text = pattern.sub(replacement, text)
    for sign in _signs_in(text, _TYPOGRAPHIC):
        text = text.replace(sign, _TYPOGRAPHY[sign])
    if not text.isascii():
        text = _PIECE.sub(lambda piece: unicodedata.normalize("NFKC", piece[0]), text)
    return text.replace("\u2044", "/")


def _signs_in(text: str, kind: re.Pattern[str]) -> Iterator[str]:
    """Each one once, however often it occurs."""
    while found := kind.search(text):
        yield found[0]
        text = text[found.end() :].replace(found[0], "")


def _unescaped(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(lambda match: match[1], text)
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)


def _grouped(match: re.Match[str]) -> str:
    return match[0].replace(" ", GROUP).replace("'", GROUP)
