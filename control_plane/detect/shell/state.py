"""The shell's own state: the values that are known beforehand, and the commands that change it."""

import re
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from control_plane.detect.shell.paths import resolve
from control_plane.detect.shell.syntax import heredoc, text_of
from control_plane.detect.shell.words import Unknown, Word

_CHANGES_THE_SHELL = re.compile(
    r"((\.|source)(?! \S*bin/activate$)"  # that of a Python environment only changes PATH
    r"|eval|alias|trap|shopt|hash|enable|pushd|popd|read|readarray|mapfile|getopts|let"
    r"|declare|typeset|local|readonly|coproc|printf -v\S*|wait -\S*p\S*"
    r"|set(?!( -[eux]+| -[eux]*o pipefail)+$))( |$)"
)
_COMMIT = re.compile(r"\$\(git merge-base( [\w./~^-]+)+\)(\.\.\.?HEAD)?")


def value_of(expansion: Node, cwd: str, loops: Mapping[str, Word]) -> Word | None:
    """A zero stands for a number or a commit, since which one it is matters to no rule."""
    text = text_of(expansion).strip()
    name = "PWD" if text == "$(pwd)" else re.sub(r"^\$(?:\{(.*)\}|(.*))$", r"\1\2", text)
    if name in loops:
        return loops[name]
    if name in ("?", "(nproc)") or _is_a_commit_for_git(expansion):
        return Word("0")
    if name in ("HOME", "PWD"):
        return Word("~" if name == "HOME" else cwd)
    if re.match(r"\$\(cat <<\S+\n", text) and len(expansion.named_children) == 1:
        body = heredoc(expansion.named_children[0].children[1])  # how a long message is quoted
        return None if body is None else Word(body.rstrip("\n"))
    return None


def _is_a_commit_for_git(expansion: Node) -> bool:
    """It may come out empty, which elsewhere would join two names or move an argument up."""
    word = expansion
    if word.parent and word.parent.type == "concatenation":
        word = word.parent
    is_for_git = word.parent and re.match("git (diff|log) ", text_of(word.parent))
    return bool(is_for_git and _COMMIT.fullmatch(text_of(word)))


def directory_after(words: Sequence[Word], cwd: str) -> str:
    """Raises `Unknown` for a command that may change the shell in any other way."""
    if words and words[0].is_glob:
        raise Unknown("a program's name has a wildcard")
    if found := _CHANGES_THE_SHELL.match(" ".join(word.text for word in words)):
        raise Unknown(f"{found[1].split()[0]} changes the shell")
    if not words or words[0].text != "cd":
        return cwd
    if len(words) > 2:
        raise Unknown("where cd goes is not known")
    return resolve(words[1].as_directory(), cwd) if words[1:] else "~"
