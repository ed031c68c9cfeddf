"""One suite can be measured again alone, the summary names every loss, and a plot holds every figure."""

from xml.etree import ElementTree

from benchmarks import page
from benchmarks.harness import Bar, Plot, Section, times


def section(title, *speeds, peers="a peer", plot=None):
    rows = [(f"{title} {number}", times(speed, 1), "on 60×40") for number, speed in enumerate(speeds)]
    return Section(title, "How.", ["Work", "Ratio", "Note"], rows, peers, plot)


def two_suites():
    sections = [section("Steps", 0.5, 12, 3, 0.75), section("Resets, alone", 4), section("Threads", 0.9, peers="")]
    return page.updated(page.updated("", "rl", "a laptop", sections), "paths", "a laptop", [section("Paths", 1)])


def test_a_near_loss_does_not_read_as_a_draw():
    assert times(0.999, 1) == "0.99×"


def test_the_summary_comes_first_and_names_the_losses_to_peers():
    summary = two_suites().split("\n## ")[1]
    assert "| [Steps](#steps) | a peer | 0.50× to 12.0× | Steps 0 (0.50×); Steps 3 (0.75×) |" in summary
    assert "| [Resets, alone](#resets-alone) | a peer | 4.0× | none |" in summary
    assert "Threads" not in summary
    assert "Not measured: `arrays`" in summary


def test_a_suite_is_replaced_and_the_rest_kept():
    before = two_suites()
    after = page.updated(before, "paths", "a laptop", [section("Paths", 5)])
    assert after.partition("## Steps")[2] == before.partition("## Steps")[2] != ""
    assert after.count("## Paths") == 1 and "| [Paths](#paths) | a peer | 5.0× | none |" in after
    assert page.updated(after, "paths", "a laptop", [section("Paths", 1)]) == before


def test_kept_figures_keep_their_machine():
    text = page.updated(two_suites(), "paths", "a server", [section("Paths", 5)])
    assert "`paths`: measured on a server." in text and "`rl`: measured on a laptop." in text
    assert page.updated(text, "paths", "a laptop", [section("Paths", 1)]) == two_suites()


def test_a_plot_has_its_figures_as_text_and_stays_in_the_summary(tmp_path):
    plot = Plot("paths", "Speed", lambda work, ratio, note: [Bar(work, "All", float(ratio[:-1]), ratio, note)], True)
    file, picture = tmp_path / "benchmarks.md", tmp_path / "benchmarks-paths.svg"
    page.write(file, "paths", "a laptop", [section("Paths", 0.5, 7, plot=plot)])
    first = picture.read_bytes()
    assert {"Paths 0", "0.50×", "7.0×", "on 60×40"} <= set(ElementTree.fromstring(first).itertext())

    page.write(file, "rl", "a laptop", [section("Steps", 3)])
    text = file.read_text("utf-8")
    assert "![Speed](benchmarks-paths.svg)" in text and "| Paths 1 |" not in text
    assert "| [Paths](#paths) | a peer | 0.50× to 7.0× | Paths 0 (0.50×) |" in text

    page.write(file, "paths", "a laptop", [section("Paths", 0.5, 7, plot=plot)])
    assert picture.read_bytes() == first
