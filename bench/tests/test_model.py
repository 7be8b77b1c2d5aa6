from bench.model import Sample, fit, row, weights


def sample(unit, live, used, estimate=0, limit=255):
    return Sample(unit, live, estimate, limit, used)


def test_an_estimate_past_the_limit_is_right_about_a_kernel_at_the_limit():
    assert sample("a", 0, used=128, estimate=300, limit=128).error == 0
    assert sample("a", 0, used=40, estimate=33).error == 7


def test_each_unit_counts_alike():
    samples = [sample("one", 0, 10, estimate=30)] + [sample("many", 0, 10, estimate=10)] * 4
    assert weights(samples) == [0.5] + [0.125] * 4
    assert row("all", samples) == ["all", "5", "0.0", "10.0", "100%", "50%"]


def test_the_fit_finds_the_line_through_the_samples():
    assert fit([sample("a", live, 6 + live * 125 // 100) for live in (4, 20, 48, 100)]) == (6, 125)
