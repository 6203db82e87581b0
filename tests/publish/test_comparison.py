import pandas as pd
import pytest

from paperlib.publish.comparison import measured, printed, side_by_side


def test_table_2_is_the_first_part_of_tables_c1_and_c2():
    keys = ["measure", "prior", "alpha", "method"]
    both = printed("2").merge(pd.concat([printed("C.1"), printed("C.2")]), on=keys)
    assert len(both) == 25
    assert both["value_x"].tolist() == both["value_y"].tolist()
    assert printed("1", measure="error", prior="pam", alpha=9)["value"].item() == pytest.approx(0.0971)


def test_each_value_keeps_its_own_runs_interval():
    rows = [("b", 1, "e", 0.5), ("b", 1, "e ±", 0.05), ("a", 0, "e", 0.2), ("a", 0, "e ±", 0.02)]
    runs = pd.DataFrame(rows, columns=["run", "seed", "metric", "value"]).assign(prior="lda", alpha=1.0)
    sources = {"paper": printed("C.4", epochs=25, alpha=1), "ours": measured(runs, "e", ["prior", "alpha"])}
    table = side_by_side(sources, ["alpha"], "prior")
    assert list(table.columns) == ["Pure", "LDA", "CTM", "PAM"]
    assert table["LDA"].to_dict() == {("1", "paper"): "0.124", ("1", "ours"): "0.200 ± 0.020"}
    assert table.loc[("1", "ours"), "PAM"] == ""


def test_priors_may_come_with_their_printed_names():
    long = pd.DataFrame({"method": ["network", "LDA"], "value": [0.1, 0.2], "half_width": None})
    assert side_by_side({"error": long}, [], "method").loc["error"].to_dict() == {
        "network": "0.100",
        "LDA": "0.200",
    }
