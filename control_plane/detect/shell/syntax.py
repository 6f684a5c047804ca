"""tree-sitter's reading of a script, taken only where it is known to be Bash's too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_MOST_SIGNS = 400
"""The parser takes quadratic time over a broken script that is full of them."""
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
_BLANKS = re.compile(rb"(?:[ \t](?:\\\n)*)*")
_BLANK_LINES = re.compile(rb"(?:[ \t\n](?:\\\n)*)*")
_ONE_LINE = re.compile(".*command|.*_expression|file_redirect|redirected_statement")
_QUOTED = ("string", "heredoc_body")
_WORD = re.compile(rb"""(?:\\[^\n]|[^\\ \t\n'"`$;&|<>()])+""")
_OPERATORS = ("&&", "||", "|", "|&", ";", "&")
_CHAINS = ("list", "pipeline")
REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


class Unreadable(Exception):
    pass


@dataclass
class Statement:
    """A simple or a compound command."""

    node: Node | None
    redirects: list[Node] = field(default_factory=list)
    negated: bool = False
    then: str = ";"
    """The operator after it."""


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def parse(script: str) -> list[Node]:
    if _CONTROL.search(script):
        raise Unreadable("it holds a control character")
    if sum(map(script.count, "|([{<*")) > _MOST_SIGNS:
        raise Unreadable(f"it has more than {_MOST_SIGNS} pipes, brackets and wildcards")
    source = script.encode(errors="replace")
    root = Parser(_BASH).parse(source).root_node
    if root.has_error:
        raise Unreadable("it cannot be parsed")
    margins = source[: root.start_byte] + source[root.end_byte :]
    if margins.strip() or not all(_is_sound(node, source) for node in _all_under(root)):
        raise Unreadable("the shell may split it otherwise than the parser did")
    return root.children


def statements(nodes: list[Node]) -> list[Statement]:
    """In a row, since the parser groups `a && b > c | d` otherwise than Bash does."""
    found: list[Statement] = []
    pending, negated = nodes[::-1], False
    while pending:
        node = pending.pop()
        if node.type in _OPERATORS and found:
            found[-1].then = node.type
        elif node.type == "!":
            negated = True
        elif node.type in REDIRECTS:
            found[-1].redirects.append(node)
            pending += reversed(list(_after_heredoc(node)))
        elif node.type in (*_CHAINS, "negated_command", "redirected_statement"):
            if node.children[0].type in REDIRECTS:
                found.append(Statement(None))
            pending += reversed(node.children)
        elif node.is_named and node.type != "comment":
            found.append(Statement(node, negated=negated))
            negated = False
    return found


def heredoc(redirect: Node) -> str | None:
    """Its text, unless the shell would expand something in it."""
    parts = {child.type: text_of(child) for child in redirect.children}
    body = parts.get("heredoc_body", "")
    return body if parts["heredoc_start"][0] in "'\"" or not re.search(r"[$`\\]", body) else None


def _after_heredoc(redirect: Node) -> Iterator[Node]:
    """The parser puts the rest of the line inside a here-document's node."""
    if redirect.type == "heredoc_redirect":
        own = ("<<", "<<-", "file_descriptor", "heredoc_start", "heredoc_body", "heredoc_end")
        yield from (child for child in redirect.children if child.type not in own)


def _all_under(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.children


def _is_sound(node: Node, source: bytes) -> bool:
    """The parser skips what Bash does not, such as the line break in a name that goes on."""
    if node.type == "word":
        return bool(_WORD.fullmatch(node.text or b""))
    if node.type == "variable_name":
        return (node.text or b"").isascii()
    if node.type == "!":
        return source[node.end_byte : node.end_byte + 1] == b" "
    if node.type == "comment":
        return source[node.start_byte - 1 : node.start_byte] in (b"", b" ", b"\t", b"\n")
    if node.type == "heredoc_redirect":
        return _ends_where_bash_ends_it(node, source)
    if node.type in _QUOTED or not (children := node.children):
        return True
    starts = [*(child.start_byte for child in children), node.end_byte]
    ends = [node.start_byte, *(child.end_byte for child in children)]
    gaps = [source[end:start] for end, start in zip(ends, starts, strict=True)]
    if node.type in ("concatenation", "simple_expansion", "variable_assignment"):
        return not any(gaps)
    if node.type == "command" and b"" in gaps[1:-1]:
        return False
    return all(map((_BLANKS if _ONE_LINE.fullmatch(node.type) else _BLANK_LINES).fullmatch, gaps))


def _ends_where_bash_ends_it(redirect: Node, source: bytes) -> bool:
    parts = {child.type: child for child in redirect.children}
    start, body, end = (parts.get(f"heredoc_{part}") for part in ("start", "body", "end"))
    named = start and re.fullmatch(rb"""(['"]?)(\w+)\1""", start.text or b"")
    if not (start and named and body and end):
        return False
    line_end = source.find(b"\n", start.end_byte)
    last_line = rb"\n\t*%b$" if "<<-" in parts else rb"\n%b$"
    found = re.compile(last_line % named[2], re.MULTILINE).search(source, line_end)
    begins_on_the_next_line = not source[line_end : body.start_byte].strip()
    rest_is_on_this_line = all(node.end_byte <= line_end for node in _after_heredoc(redirect))
    ends_there = found is not None and found.end() == end.end_byte
    return begins_on_the_next_line and rest_is_on_this_line and ends_there
