from control_plane.domain.kept import Kept


def held(kept, keys):
    return "".join(key for key in keys if kept.get(key) is not None)


def test_the_least_lately_used_goes_first():
    kept = Kept(3)
    for key in "abc":
        kept.put(key, 0)
    kept.get("a")
    kept.put("d", 0)
    assert held(kept, "abcd") == "acd"


def test_a_value_that_is_replaced_gives_its_room_back():
    kept = Kept(10)
    kept.put("a", "old", 9)
    kept.put("a", "new", 4)
    kept.put("b", "fits", 6)
    assert (kept.get("a"), kept.get("b")) == ("new", "fits")


def test_the_latest_stays_whatever_its_size_and_then_leaves_all_the_room():
    kept = Kept(2)
    kept.put("a", 0)
    kept.put("b", 0, 100)
    assert held(kept, "ab") == "b"
    kept.put("c", 0)
    kept.put("d", 0)
    assert held(kept, "abcd") == "cd"


def test_a_value_is_made_once_even_if_it_is_empty():
    kept, made = Kept(1), []

    def make():
        made.append(1)
        return ""

    assert [kept.made("a", 1, make), kept.made("a", 1, make)] == ["", ""]
    assert made == [1]
