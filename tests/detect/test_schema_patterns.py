import pytest

from control_plane.detect.schemas.argument_schema import ArgumentSchema, BadSchema

ECMASCRIPT = [
    (r"^[^]+$", ["a\nb"], [""]),
    (r"^a[]?$", ["a"], ["a]", "ab"]),
    (r"^\w+$", ["a_1"], ["привет", "é", "a\n"]),
    (r"^[\w-.]+$", ["a-b.c"], ["é", ","]),
    (r"^[^\W\d]+$", ["ab"], ["é", "1"]),
    (r"^[\d,]+$", ["1,2"], ["\u0661"]),
    (r"^.$", ["a", "😀", "\x85"], ["\r", "\n", "\u2028"]),
    (r"^\s$", ["\ufeff", "\xa0", "\v"], ["\x1c", "\x85"]),
    (r"^[\s\S]$", ["\n", "a"], ["ab"]),
    (r"[^\s\S]", [], ["a", " "]),
    (r"\bid\b", ["éid"], ["_id"]),
    (r"^\p{L}\P{L}$", ["я1"], ["яя"]),
    (r"^[\p{Script=Greek}-]+$", ["π-λ"], ["p"]),
    (r"^(?<$q>['`])\w+\k<$q>$", ["'a'"], ["'a`"]),
    (r"^(-)?a\1$", ["a", "-a-"], ["-a"]),
    (r"^\-\_\/[\@\-z]$", ["-_/@", "-_/-"], ["-_/a"]),
    (r"^\u{1F600}\ud83d\ude00\x41\cJ\0$", ["😀😀A\n\0"], ["😀"]),
    (r"^/users/{id}$", ["/users/{id}"], ["/users/", "/users"]),
    (r"^[[a&&b]$", ["[", "&"], ["c"]),
    (r"^[$.]$", ["$", "."], ["a"]),
]
PYTHON = [
    (r"(?i)^abc$", ["ABC"], ["abc\n"]),
    (r"^(?P<n>\w)(?P=n)\Z", ["éé"], ["ab"]),
    (r"\A\d{,2}\Z", ["12"], ["123", "\u0661"]),
    (r"(?s)^a.b$", ["a\nb"], ["ab"]),
    (r"^[^]]+$", ["ab"], ["a]"]),
    (r"^[^][]+$", ["ab"], ["a["]),
    (r"^[[:alpha:]]+$", ["ab"], ["a]"]),
]


@pytest.mark.parametrize(("pattern", "allowed", "refused"), ECMASCRIPT + PYTHON)
def test_a_pattern_means_what_it_does_in_its_own_language(pattern, allowed, refused):
    values = ArgumentSchema({"pattern": pattern})
    names = ArgumentSchema({"patternProperties": {pattern: {}}, "additionalProperties": False})
    assert [text for text in allowed + refused if not values.errors(text)] == allowed
    assert [text for text in allowed + refused if not names.errors({text: 1})] == allowed


def test_a_pattern_that_would_take_all_memory_to_compile_is_refused():
    assert not ArgumentSchema({"pattern": "^(a{2}){1,100000000}$"}).errors("aaaa")
    with pytest.raises(BadSchema, match="repeats add up"):
        ArgumentSchema({"pattern": "((a{200}){200}b){60}"})


@pytest.mark.parametrize("pattern", ["[a", "a)", "[z-a]", "a{2,1}", r"\p{Nope}", r"\Qa\E", "a\\"])
def test_a_pattern_in_neither_language_is_refused(pattern):
    with pytest.raises(BadSchema, match="not a regular expression"):
        ArgumentSchema({"pattern": pattern})
