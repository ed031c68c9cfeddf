"""One suite can be measured again alone, and the summary tells of every miss."""

from benchmarks import page
from benchmarks.harness import Section, ratio


def section(title, *speeds):
    rows = [(f"{title} {number}", *ratio(speed, 1, 2), "") for number, speed in enumerate(speeds)]
    return Section(title, "How.", ["Work", "Ratio", "Target", "Note"], rows)


def two_suites():
    text = page.updated("", "rl", "a laptop", [section("Steps", 0.5, 3), section("Resets, alone", 4)])
    return page.updated(text, "paths", "a laptop", [section("Paths", 1)])


def test_a_near_miss_does_not_read_as_its_target():
    assert ratio(1.999, 1, 2) == ("1.99×", "2×: MISSED")


def test_the_summary_comes_first_and_names_the_misses():
    summary = two_suites().split("\n## ")[1]
    assert "| [Steps](#steps) | 0.50× to 3.0× | 1 of 2 | Steps 0 |" in summary
    assert "| [Resets, alone](#resets-alone) | 4.0× | 1 of 1 |  |" in summary
    assert "Not measured: `arrays`" in summary


def test_a_suite_is_replaced_and_the_rest_kept():
    before = two_suites()
    after = page.updated(before, "paths", "a laptop", [section("Paths", 5)])
    assert after.partition("## Steps")[2] == before.partition("## Steps")[2] != ""
    assert after.count("## Paths") == 1 and "| [Paths](#paths) | 5.0× | 1 of 1 |  |" in after
    assert page.updated(after, "paths", "a laptop", [section("Paths", 1)]) == before


def test_kept_figures_keep_their_machine():
    text = page.updated(two_suites(), "paths", "a server", [section("Paths", 5)])
    assert "`paths`: measured on a server." in text and "`rl`: measured on a laptop." in text
