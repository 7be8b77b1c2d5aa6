from pathlib import Path

import pytest

from bench import check, cost, document, scaling, tables
from bench.corpus import Unit, UsageError
from bench.counts import Result


def result(name, config, generic, held_out=False):
    counts = None if generic is None else {"kernel": generic}
    return Result(Unit(Path(), name, held_out), config, generic_by_function=counts)


def cells(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


RESULTS = [
    result("sm_90.a.one", "stock", 1000),
    result("sm_90.a.one", "nvcc", 5),
    result("sm_90.a.one", "spacefold", 10),
    result("sm_90.a.two", "stock", 1000),
    result("sm_90.a.two", "nvcc", None),
    result("sm_90.a.two", "spacefold", 0),
    result("sm_90.new.one", "stock", 4, held_out=True),
    result("sm_90.new.one", "spacefold", 5, held_out=True),
]


def test_totals_keep_held_out_units_apart_and_never_sum_a_part():
    assert cells(tables.totals(tables.Grid(RESULTS))) == [
        ["NVPTX (2)", "Generic accesses", "2,000", "", "10", "0.005"],
        ["NVPTX, held out (1)", "Generic accesses", "4", "", "5", "1.250"],
    ]


def test_every_loss_is_shown():
    assert cells(tables.losses(tables.Grid(RESULTS))) == [
        ["sm_90.a.one", "Generic accesses", "nvcc", "5", "10", "2.000"],
        ["sm_90.new.one", "Generic accesses", "Stock", "4", "5", "1.250"],
    ]


def test_check_fails_on_more_generic_accesses_than_stock_through_opt_or_clang():
    from_source = [result("gfx942.b.c", "clang", 0), result("gfx942.b.c", "clang-spacefold", 1)]
    assert check.regressions(RESULTS + from_source) == [
        "sm_90.new.one (spacefold): 5 generic accesses, but stock has 4",
        "gfx942.b.c (clang-spacefold): 1 generic accesses, but stock has 0",
    ]


def test_the_summary_of_cost_has_the_sums_and_no_unit():
    units = [Unit(Path(), name) for name in ("sm_90.a.one", "sm_90.a.two")]
    measured = [cost.Overhead(unit, (1, 2), (10, 10), nothing_to_find=False) for unit in units]
    whole, summary = map(cells, cost.overhead_tables(measured, by_instructions=False))
    assert summary == [["**All units** (2)", "2.00", "4.00", "2.000", "10", "10", "1.000"]]
    assert [row[0] for row in whole] == ["sm_90.a.one", "sm_90.a.two", "**All units** (2)"]


def test_the_summary_of_scaling_has_the_worst_ratios_of_each_pass():
    rows = [
        ["chain", "first", "", "", "", "9.5", "", "", "6.4"],
        ["phis", "first", "", "", "", "11.0", "", "", ""],
        ["phis", "second", "", "", "", "1,000.0", "", "", ""],
    ]
    assert cells(scaling.worst_ratios(rows)) == [
        ["first", "11.0 (phis)", "6.4 (chain)"],
        ["second", "1,000.0 (phis)", ""],
    ]


def test_the_chart_shows_the_totals_and_is_the_same_each_time(tmp_path):
    for name in ("first.svg", "second.svg"):
        document.draw_chart(tables.Grid(RESULTS), tmp_path / name)
    assert ">2,000<" in (tmp_path / "first.svg").read_text()
    assert (tmp_path / "first.svg").read_text() == (tmp_path / "second.svg").read_text()


def test_only_the_named_section_of_a_page_is_replaced(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("a\n<!-- begin x -->old<!-- end x -->\nb\n")
    document.replace_section(page, "x", r"new \1")
    expected = "a\n<!-- begin x -->\nnew \\1\n<!-- end x -->\nb\n"
    assert page.read_text() == expected
    with pytest.raises(UsageError, match="begin y"):
        document.replace_section(page, "y", "lost")
    assert page.read_text() == expected


@pytest.mark.parametrize("name", ["counts", "link", "cost", "passes", "scaling"])
def test_the_page_has_a_section_for_each_command(name, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(document.PAGE.read_text())
    document.replace_section(page, name, "fresh figures")
    assert "fresh figures" in page.read_text()
