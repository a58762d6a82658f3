import pytest

from harness.tasks.jam_alt.tidy import tidy


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hold on, tight.", "Hold on, tight"),
        ("hold on... ♪ ", "Hold on"),
        ("hold ON!,", "Hold ON!"),
        (" (oh, oh).", " (Oh, oh)"),
        ("¿qué?", "¿Qué?"),
        ("'cause we're runnin',", "'Cause we're runnin'"),
        ("cafe\u0301.", "Cafe\u0301"),
        ("3 wishes", "3 wishes"),
        ("[music]", "[Music"),
        ("...", "."),
        ("♪ ♪", "♪"),
        ("", ""),
        ("one,\n\ntwo.\n", "One\n\nTwo\n"),
        ("one,\r\n\r\ntwo.\rthree", "One\n\nTwo\nThree"),
    ],
)
def test_tidy(text, expected):
    assert tidy(text) == expected


@pytest.mark.parametrize("mark", "!?)\"“”»'‘’´")
def test_marks_that_may_end_a_line(mark):
    assert tidy(f"Go, {mark};") == f"Go, {mark}"
