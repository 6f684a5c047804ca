from tests.support.api import Api


def test_the_gate_fails_only_what_it_was_asked_to(served, esclusa):
    api = Api(served.http)
    for model, count, value in (("good", 10, 0.7), ("bad", 10, 0.2), ("new", 1, 0.2)):
        for run in (api.run(model=model) for _ in range(count)):
            run.step()
            run.grade("score", value)

    def gate(candidate, *flags, grade="score"):
        runs = ("--tenant", api.tenant, "--by", "model", "--grade", grade)
        pair = ("--baseline", "good", "--candidate", candidate)
        return esclusa.invoke("compare", *runs, *pair, *flags)

    worse, few = gate("bad", "--fail-if-worse"), gate("new", "--fail-if-worse")
    assert (worse.exit_code, gate("bad").exit_code, few.exit_code) == (1, 0, 0)
    assert "bad is worse than good" in worse.stdout
    assert "not split at random" in worse.stdout
    assert "too few" in few.stdout
    assert gate("new", "--fail-if-too-few").exit_code == 1
    assert gate("bad", "--fail-if-worse", "--lower-is-better").exit_code == 0
    for mistyped in (gate("bda", "--fail-if-worse"), gate("bad", "--fail-if-worse", grade="scroe")):
        assert (mistyped.exit_code, mistyped.stderr[:9]) == (1, "error: No")
