"""The syntaxes in which a name is given a value."""

import re

from control_plane.detect.literals import one_of
from control_plane.detect.sensitive.secret_names import NAME_ENDINGS, SUFFIX

_QUOTE = r"""(?:\\{0,15}+["'`])"""
_LINKS = {
    # `name: X` and then `value: …`, in YAML, JSON, XML attributes and options
    "pair": rf"""{_QUOTE}? (?>[\s,;]|\\[nrt]){{1,40}}+ (?:type="\w{{1,16}}"\ )? (?:--)? {_QUOTE}?
        (?:parameter)? (?:value|body|default) {_QUOTE}?
        (?: \ {{0,8}}[:=] | (?=\ ["']) | (?<=--value) )
      | "\ \{{ [^{{}}]{{0,160}}? default\ {{1,8}}=""",
    # `<x>…</x>`, `<a name="x">…</a>` and `<key>x</key><string>…</string>`
    "element": rf"""(?: </(?:key|name)> \s{{0,40}}+ <(?:string|value)
                      | {_QUOTE}? (?:\ [\w:]{{1,24}}="[^"<>]{{0,160}}+"){{0,3}} ) >
        \s{{0,40}}+ (?: <!\[cdata\[ | (?=[^<>]{{1,512}}+</) )""",
    # `x=…`, `"x": …`, `x: str = …`, `x: |`, `env.X || …`
    "sign": rf"""{_QUOTE}? \]? \*{{0,2}} [ \t]{{0,32}}+
        (?: :\ ?[\w&\[\]|' ]{{1,24}}?\ =(?=\ ) | (?:string\ |\[\]\ )?=(?![=>~])
          | => | [:?]= | :(?!:)
          | [\uff1a→] | \d\d?: | ={{2,3}}(?=\ ?["'][^\s"']{{0,40}}?\d) | %3d | <-
          | \)?\ (?:\|\||\?\?|or) (?=\ ["'][^\s"']{{0,40}}?\d) )
        (?: \*\*(?=\ ) | \ [|>][-+]?\r?\n
          | (?<=:) (?:\r?\n){{1,2}} (?:```\w{{0,8}}\n)?
            (?=[ \t]{{0,32}}+ [^\s:\d]{{0,40}}+\d[^\s:]{{0,200}}+ (?:\r?\n|$))
          | -(?=[^\s}}]{{1,99}}+\}}) )?""",
    # `the x for the router is …`
    "said": r"""(?: \ (?:for|to|of|on|de|del|para|do|da|du|für) (?:\ [\w@.'-]{1,40}+){1,4}?
                  | \ nueva | \ actual )?
        (?: \ (?: is(?:\ now|\ still)? | was | es | era | ist | lautet | est | [éè]
                | (?:has\ been\ |was\ |is\ )? (?:set|reset|changed)\ to )
            (?: \ ?: | (?=\ ) (?!\ generated\ ) )
          | ['\u2019]s(?=\ \S{0,24}?\d) | [是为は] )""",
    # The rest are weak evidence. `set("x", "…")` and `setX("…")`
    "argument": rf"""(?: {_QUOTE},\ ?(?:default=)? | \( | ["']\)\.(?:fill|type|send_keys)\( )
        (?=[a-z@]?{_QUOTE})""",
    # `--x …`, `X '…'`, `| x | … |`
    "space": r"""(?<=-password)\ (?!-)
      | (?:\ to)? [ \t]{1,32}+ (?:[|07-]\ )? (?=["'`]|[^\s\d!@\#$%^&*]{0,40}+[\d!@\#$%^&*])""",
    # `the x, if you need it: …`
    "nearby": r"""(?>[ ,]{1,2}+[a-z'\u2019()@-]{1,15}+(?![^\s,:])){0,7}+
        (?: :\s{1,12}+
          | (?:[ ,]{1,3}+|\n(?=\S{16,200}+(?:\n|$))) (?=["'`]?[\w+/=.~-]{16}) )""",
}

LEAD = re.compile(
    rf"(?:{one_of(NAME_ENDINGS)}){SUFFIX}"
    r"(?:(?:_[a-z\d]{1,16}+){1,2}(?=\"?\ ?[=:]))??(?P<name>)(?![a-z_])"
    rf"(?:{'|'.join(f'(?P<{link}>{syntax})' for link, syntax in _LINKS.items())})[ \t]{{0,32}}",
    re.VERBOSE,
)
"""In text in lower case: the end of a name and its link, which `lastgroup` names."""

# The closing quote is optional: text gets truncated, and a match that cannot fail cannot rescan.
VALUE = re.compile(
    r"""(?:[bfrNu@]|\[\]byte\(|Secret\w{0,8}\()?
        (?P<quote>\\{0,15}["'`]) (?![\s),]) (?P<quoted> (?>(?!(?P=quote))(?:\\++.|[^\\\n]))*+ )
      | [“«\u2018「] (?P<typeset> [^”»\u2019」\n]*+ )
      | \*\* (?P<bold> [^\s*]{1,128}+ ) \*\*
      | (?<=[Dd]=) \{ (?P<braced> (?>[^{}\n]|\}\}|(?<!\{)\{){1,128}+ ) \} (?=[;"'\s]|$)
      | (?P<template> \$?\{\{ [^{}\n]{1,200}+ \}\} | <[^\W\d][^<>\n]{0,80}+> )
      | (?P<bare> (?> [\w-]++ | (?![&;,][\w .-]{1,32}= | &amp; | \\{1,15}[nrt"'] | </)
                                [^\s"`\u3000-\u3002\uff0c] )++ )""",
    re.VERBOSE,
)
ELEMENT = re.compile(r"(?P<quoted>(?>(?!\]\]>|\s{0,40}+</)[^\n])++)")
