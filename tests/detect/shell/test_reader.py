import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from control_plane.detect.shell.paths import resolve
from control_plane.detect.shell.reader import LONGEST, read


def runs(script):
    facts = read(script, "/w")
    assert facts.unresolved == []
    words = ([c.cwd, c.program, *(a.text for a in c.arguments)] for c in facts.commands)
    return [" ".join(each) for each in words if each[1] not in ("", "cd")]


@pytest.mark.parametrize(
    ("path", "cwd", "resolved"),
    [
        ("a/./b//../c/", "/w", "/w/a/c"),
        ("../../..", "/w", "/"),
        ("//etc", "/w", "/etc"),
        ("~/a/../../b", "/w", "~/../b"),
        ("a", ".", "./a"),
        ("../../a", "b", "./../a"),
    ],
)
def test_a_path_is_resolved_as_text(path, cwd, resolved):
    assert resolve(path, cwd) == resolved


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a 'b c' \"d\"e\\f \\\n g # h", ["/w a b c def g"]),
        ("a .{env,b}{1,2} '{c,d}' {}", ["/w a .env1 .env2 .b1 .b2 {c,d} {}"]),
        ('a $HOME/b "$(pwd)/c" ${PWD}', ["/w pwd", "/w a ~/b /w/c /w"]),
        ("a > f b 2>&1 c", ["/w a b c"]),
        ("cd x && a 2>&1 | b; c", ["/w/x a", "/w/x b", "/w c", "/w/x c"]),
        ("cd x || a", ["/w a"]),
        ("! cd x && a", ["/w a", "/w/x a"]),
        ("cd x && a & b", ["/w/x a", "/w b"]),
        ("(cd x); a", ["/w a"]),
        ("command cd .. && a", ["/ a", "/w a"]),
        ("cd && a", ["~ a"]),
        ("if a; then cd x; fi && b", ["/w a", "/w b", "/w/x b"]),
        ("[ ! -e ~/a ]", ["/w test ! -e ~/a"]),
        ('for f in a b; do c "$f"; done', ["/w c a", "/w c b"]),
        ("env -C x A=1 timeout -k 1 5 nice a", ["/w/x a"]),
        ("git -C .. status", ["/ git status"]),
        ("bash -lc 'cd x && a'; b", ["/w/x a", "/w b"]),
        ("find x -name '*.py' | xargs -n1 a", ["/w find x -name *.py", "/w a x/**/*.py"]),
        ("find -type f -exec a {} b \\;", ["/w find -type f", "/w a ./**/* b"]),
        ("find . -not -name x | xargs -I % a %", ["/w find . -not -name x", "/w a ./**/*"]),
        ("git ls-files '*.c' | xargs a", ["/w git ls-files *.c", "/w a ./**/*.c"]),
        ("git log $(git merge-base a b)..HEAD", ["/w git merge-base a b", "/w git log 0..HEAD"]),
        ("a <<'E' | b\n$(c)\nE\nd", ["/w a", "/w b", "/w d"]),
        ("a \"$(cat <<'E'\nit's\nE\n)\"", ["/w cat", "/w a it's"]),
        ("export A=1; B=2 export", ["/w export"]),
        ("a <(b)", ["/w b", "/w a /dev/stdin"]),
        ("", []),
    ],
)
def test_each_command_is_found_with_its_directory(script, expected):
    assert runs(script) == expected


def test_rules_get_paths_variables_redirections_and_substitutions():
    facts = read("A=1 env B=2 a --out=../b -fc d/*.py '*' $(e <f) >>g 2>&1", "/w/x")
    inner, outside, command = facts.commands
    assert (inner.via, facts.substitutions) == (["$("], ["$(e <f)"])
    opened = [*inner.redirections, *outside.redirections]
    assert [(r.writes, r.target.paths) for r in opened] == [(False, ["/w/x/f"]), (True, ["/w/x/g"])]
    assert (command.environment, command.via) == ({"A": "1", "B": "2"}, ["env"])
    out, attached, glob, quoted, unknown = command.arguments
    assert ("/w/b" in out.paths, "/w/x/c" in attached.paths, unknown.paths) == (True, True, [])
    assert (glob.paths, glob.glob, quoted.glob) == (["/w/x/d/*.py"], True, False)


@pytest.mark.parametrize(
    "script",
    [
        *("a 'b", "a |", "a\0b", "a\rb", "a .e\\\nnv", "a\n\\b", "a \\ b", "a $'\\x2e'"),
        *("é=1 a", "!'a'", "[ \na\n ]"),
        *("a $b", 'a "${b:-c}"', "a $((1))", "a `b`", 'a "$[1]"', "$a", "a{,{b,c}}", "a {a..c}"),
        *("c?t a", "a -del*", "a .*/b", "a **/../b", "HOME=/; a $HOME", "CDPATH=/ cd a"),
        *("cd -", "cd a*", "cd a b", "pushd a", "eval a", ". a", "alias a=b", "set -f"),
        *("a() { b; }", "case a in b) c;; esac", "[[ a ]]", "((a))", "a[1]=2"),
        *("env -S 'a b'", "timeout --x 1 a"),
        *("a | xargs b", "find | xargs b <c", "find -ls | xargs b"),
        *("find -exec a {}.b \\;", "find -execdir a {} +", "find -exec a {} \\; -delete"),
        *("a $(git merge-base a b)", "git diff .e$(git merge-base a b)nv"),
        *("git ls-files -o | xargs a", "git ls-files 'a*' | xargs a"),
        *("a <<E\n`b`\nE", "a <<E\nb\n E\nc", "while a; do cd ..; done"),
        *("for f in a; do b $f; f=c; done", "for f in 'a b'; do c $f; done"),
    ],
)
def test_what_only_running_it_would_tell_is_unresolved(script):
    assert read(script).unresolved


@pytest.mark.parametrize(
    "script",
    [
        "a" * (LONGEST + 1),
        "a|" * 8000,
        "$(" * 400 + "a" + ")" * 400,
        "if a; then " * 1000 + "a" + "; fi" * 1000,
        "nice " * 3000 + "a",
        "a && " * 3000 + "a",
        "a " + "{a,b}" * 400,
        "".join(f"cd {n};" for n in range(40)),
        "".join(f"for v{n} in a b c d; do " for n in range(7)) + "a" + "; done" * 7,
        "a" + " <<E" * 200,
    ],
    ids=lambda script: script[:12],
)
def test_a_huge_or_deep_script_is_given_up(script):
    facts = read(script)
    assert facts.unresolved
    assert len(facts.model_dump_json()) < 20 * LONGEST


PIECES = ["a", ".", "-", "=", "#", "é", ",", "{", "}", "'", '"', "\\", " ", "\t", "\\\n", "$", "!"]


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), min_size=20))
def test_words_that_are_resolved_are_those_that_bash_makes(texts):
    lines = {f"show {text} z": read(f"show {text} z") for text in texts}
    sure = {line: facts for line, facts in lines.items() if not facts.unresolved}
    script = "show() { printf '<%s>' \"$@\"; }\n" + "\n".join(sure)
    shown = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)
    words = ([a.text for a in facts.commands[0].arguments] or [""] for facts in sure.values())
    assert shown.stdout == "".join(f"<{word}>" for each in words for word in each)
