"""Follows a command line through every branch, keeping the directories that it may be in.

It knows a part of Bash. Whatever lies outside that part is listed as unresolved, never guessed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tree_sitter import Node

from control_plane.detect.shell import state, syntax, wrappers
from control_plane.detect.shell.facts import Argument, Command, Redirection, ShellFacts
from control_plane.detect.shell.paths import candidates, resolve
from control_plane.detect.shell.syntax import Statement, Unreadable, text_of
from control_plane.detect.shell.words import Unknown, Word, words_of

LONGEST = 16_384
_DEEPEST = 16
_MOST_WORDS = 1000
_MOST_TEXT = 16 * LONGEST

_SIMPLE = ("command", "declaration_command", "variable_assignment", "variable_assignments")
_BRANCHES = ("if_statement", "elif_clause", "else_clause")

Directories = frozenset[str]


class After(NamedTuple):
    """Where the shell may be after a command. A `cd` can fail."""

    success: Directories
    failure: Directories

    @property
    def either(self) -> Directories:
        return self.success | self.failure


@dataclass(frozen=True)
class Scope:
    via: tuple[str, ...] = ()
    loops: Mapping[str, Word] = field(default_factory=dict)
    """The variables of the `for` loops around it."""
    depth: int = 0

    def inner(self, *via: str) -> "Scope":
        if self.depth >= _DEEPEST:
            raise Unreadable(f"it nests more than {_DEEPEST} deep")
        return replace(self, via=(*self.via, *via), depth=self.depth + 1)


@dataclass(frozen=True)
class Simple:
    """A simple command, expanded."""

    words: Sequence[Word] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[tuple[str, Word]] = ()
    """Each with its operator."""


def read(script: str, cwd: str = ".") -> ShellFacts:
    reader = _Reader()
    try:
        if len(script) > LONGEST:
            raise Unreadable(f"it is longer than {LONGEST} characters")
        reader.block(syntax.parse(script), frozenset([resolve(cwd)]), Scope())
    except Unreadable as why:
        reader.unresolved.append(str(why))
    return ShellFacts(
        commands=reader.commands,
        substitutions=list(dict.fromkeys(reader.substitutions)),
        unresolved=list(dict.fromkeys(reader.unresolved)),
    )


class _Reader:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.substitutions: list[str] = []
        self.unresolved: list[str] = []
        self._assigned: set[str] = set()
        self._words = self._text = 0

    def block(self, nodes: list[Node], start: Directories, scope: Scope) -> After:
        after, joined_by = After(start, start), ";"
        for pipeline in _pipelines(syntax.statements(nodes)):
            if joined_by == "&&":
                ran = self._pipeline(pipeline, after.success, scope)
                after = After(ran.success, ran.failure | after.failure)
            elif joined_by == "||":
                ran = self._pipeline(pipeline, after.failure, scope)
                after = After(ran.success | after.success, ran.failure)
            else:
                start = after.either
                after = self._pipeline(pipeline, start, scope)
            if (joined_by := pipeline[-1].then) == "&":
                after = After(start, start)
        return after

    def _pipeline(self, statements: list[Statement], start: Directories, scope: Scope) -> After:
        self._spend(len(statements) * len(start))
        success, failure = set[str](), set[str]()
        for cwd in sorted(start):
            piped = None
            for statement in statements:
                after, piped = self._statement(statement, cwd, scope, piped)
            stays = {cwd} if len(statements) > 1 else set()  # zsh runs the last in this shell
            success |= after.success | stays
            failure |= after.failure | stays
        if statements[0].negated:
            success = failure = success | failure
        return After(frozenset(success), frozenset(failure))

    def _statement(
        self, statement: Statement, cwd: str, scope: Scope, piped: list[Word] | None
    ) -> tuple[After, list[Word] | None]:
        """Also returns the files that it prints, if it is known to print only such."""
        node = statement.node
        if node is None or node.type in _SIMPLE:
            parts = [*_parts_of(node), *statement.redirects]
            simple = self._simple(parts, cwd, scope)
            has_own_input = any(
                part.type in syntax.REDIRECTS and b"<" in (part.text or b"") for part in parts
            )
            after = self._run(simple, cwd, scope, None if has_own_input else piped)
            return after, wrappers.found_by(simple.words)
        if statement.redirects:
            self._run(self._simple(statement.redirects, cwd, scope), cwd, scope)
        may_be_in = self._compound(node, cwd, scope.inner())
        return After(may_be_in, may_be_in), None

    def _compound(self, node: Node, cwd: str, scope: Scope) -> Directories:
        here, children = frozenset([cwd]), node.children
        if node.type == "subshell":
            self.block(children, here, scope)
        elif node.type in (*_BRANCHES, "do_group") or children[0].type == "{":
            return here | self.block(children, here, scope).either
        elif node.type == "test_command" and children[0].type == "[":
            self.block(syntax.parse(f"test {text_of(node)[1:-1]}"), here, scope)
        elif node.type == "while_statement":
            self._loop(children, here, scope)
        elif children[0].type == "for" and (values := node.children_by_field_name("value")):
            name = text_of(children[1])
            if name in scope.loops:
                self._assigned.add(name)
            for word in [word for value in values for word in self._expanded(value, cwd, scope)]:
                self._note(Simple(variables={name: word.text}), cwd, scope)
                self._loop(children[-1:], here, replace(scope, loops={**scope.loops, name: word}))
        else:
            self.unresolved.append(f"it uses a {node.type.replace('_', ' ')}")
        return here

    def _loop(self, body: list[Node], here: Directories, scope: Scope) -> None:
        if self.block(body, here, scope).either != here:
            self.unresolved.append("a loop changes the directory")
        if self._assigned & scope.loops.keys():
            self.unresolved.append("a loop's variable is set elsewhere")

    def _simple(self, parts: Sequence[Node], cwd: str, scope: Scope) -> Simple:
        words: list[Word] = []
        variables: dict[str, str] = {}
        files: list[tuple[str, Word]] = []
        for part in parts:
            if part.type == "variable_assignment":
                name, _, *value = part.children
                if name.type != "variable_name":
                    self.unresolved.append("it sets an item of an array")
                values = [word.text for each in value for word in self._expanded(each, cwd, scope)]
                variables[text_of(name)] = " ".join(values)
            elif part.type == "heredoc_redirect":
                if syntax.heredoc(part) is None:
                    self.unresolved.append("a here-document expands something; quote its marker")
            elif part.type in syntax.REDIRECTS:
                operator, *rest = (c for c in part.children if c.type != "file_descriptor")
                targets = [word for each in rest[:1] for word in self._expanded(each, cwd, scope)]
                if operator.type.endswith("&-"):
                    words += targets
                elif operator.type != "<<<":
                    files += ((operator.type, w) for w in targets if _is_file(operator.type, w))
                words += (word for each in rest[1:] for word in self._expanded(each, cwd, scope))
            elif part.is_named or words:
                words += self._expanded(part, cwd, scope)
            else:
                words.append(Word(part.type))  # `declare` and its like are keywords
        self._assigned |= variables.keys()
        return Simple(words, variables, files)

    def _expanded(self, node: Node, cwd: str, scope: Scope) -> list[Word]:
        self._spend(1, node.end_byte - node.start_byte)
        for substitution in _substitutions_in(node):
            self.substitutions.append(text_of(substitution).strip())
            via = "<(" if substitution.type == "process_substitution" else "$("
            inside = substitution.named_children
            if inside and inside[0].type in syntax.REDIRECTS:  # `$(< file)`
                self._run(self._simple(inside, cwd, scope), cwd, scope.inner(via))
            else:
                self.block(substitution.children, frozenset([cwd]), scope.inner(via))
        try:
            return words_of(node, lambda expansion: self._value(expansion, cwd, scope))
        except Unknown as why:
            self.unresolved.append(str(why))
            return [Word(text_of(node), is_known=False)]

    def _value(self, node: Node, cwd: str, scope: Scope) -> Word:
        if node.type == "process_substitution":
            return Word("/dev/stdin")
        value = state.value_of(node, cwd, scope.loops)
        if value is None or not value.is_known or self._assigned & {"HOME", "PWD", "IFS"}:
            what = "a command's output" if node.type == "command_substitution" else "a variable"
            raise Unknown(f"it depends on {what}")
        self._spend(0, len(value.text))
        return value

    def _run(
        self, simple: Simple, cwd: str, scope: Scope, piped: list[Word] | None = None
    ) -> After:
        here = frozenset([cwd])
        try:
            if simple.words and (after := self._run_another(simple, cwd, scope, piped)):
                return after
            moved = state.directory_after(simple.words, cwd)
        except Unknown as why:
            self.unresolved.append(str(why))
            moved = cwd
        self._note(simple, cwd, scope)
        if moved != cwd and "CDPATH" in self._assigned:
            self.unresolved.append("it sets CDPATH")
        return After(frozenset([moved]), here)

    def _run_another(
        self, simple: Simple, cwd: str, scope: Scope, piped: list[Word] | None
    ) -> After | None:
        """`None` unless the program only stands in front of another."""
        words, here = simple.words, frozenset([cwd])
        name, wrapped = wrappers.name_of(words[0]), wrappers.unwrap(words, piped)
        script, (search, command) = wrappers.script_in(words), wrappers.split_find(words)
        if not (wrapped or script or command):
            return None
        if simple.files or (simple.variables and not wrapped):
            self._note(replace(simple, words=[]), cwd, scope)
        if wrapped:
            if not all(word.is_known for word in wrapped.words) and name == "xargs":
                self.unresolved.append("xargs takes arguments from its input")
            self._assigned |= wrapped.variables.keys()
            inner = Simple(wrapped.words, {**simple.variables, **wrapped.variables})
            after = self._run(inner, resolve(wrapped.cwd, cwd), scope.inner(name), piped)
            if name in ("builtin", "command", "time"):  # these run `cd` in this very shell
                return After(after.either, after.either)
        elif script:
            self.block(syntax.parse(script), here, replace(scope.inner(name), loops={}))
        else:
            self._note(Simple(search), cwd, scope)
            self._run(Simple(command), cwd, scope.inner(name))
        return After(here, here)

    def _note(self, simple: Simple, cwd: str, scope: Scope) -> None:
        self._spend(1, len(cwd))
        program, *arguments = simple.words or [Word("")]
        redirections = [
            Redirection(operator=op, writes=">" in op, target=self._argument(w, cwd, [w.text]))
            for op, w in simple.files
        ]
        self.commands.append(
            Command(
                program=program.text,
                arguments=[self._argument(w, cwd, candidates(w.text)) for w in arguments],
                cwd=cwd,
                environment=dict(simple.variables),
                redirections=redirections,
                via=list(scope.via),
            )
        )

    def _argument(self, word: Word, cwd: str, paths: list[str]) -> Argument:
        self._spend(1, sum(len(cwd) + len(path) for path in paths))
        resolved = dict.fromkeys(resolve(path, cwd) for path in paths if word.is_known)
        return Argument(text=word.text, paths=list(resolved), glob=word.is_glob)

    def _spend(self, words: int, text: int = 0) -> None:
        """Loops, braces and `cd` multiply what a short line comes to."""
        self._words += words
        self._text += text
        if self._words > _MOST_WORDS or self._text > _MOST_TEXT:
            raise Unreadable("it comes to too many commands and arguments")


def _pipelines(statements: list[Statement]) -> Iterator[list[Statement]]:
    pipeline: list[Statement] = []
    for statement in statements:
        pipeline.append(statement)
        if statement.then not in ("|", "|&"):
            yield pipeline
            pipeline = []


def _parts_of(command: Node | None) -> list[Node]:
    if command is None:
        return []
    if command.type == "variable_assignment":
        return [command]
    first, *rest = command.children
    only_sets = first.type == "export" and {part.type for part in rest} == {"variable_assignment"}
    return rest if only_sets else command.children


def _substitutions_in(word: Node) -> Iterator[Node]:
    pending = [word]
    while pending:
        node = pending.pop()
        if node.type in ("command_substitution", "process_substitution"):
            yield node
        else:
            pending += reversed(node.children)


def _is_file(operator: str, target: Word) -> bool:
    return not (operator.endswith("&") and re.fullmatch("[0-9]+|-", target.text))
