"""Each job of the command, from file to output."""

import json
import sys

import numpy as np
import pytest

import numeric
from numeric.cli import run

rng = np.random.default_rng(0)
SERIES = (rng.normal(size=(200, 2)) + np.repeat([0, 6], 100)[:, None]).round(4)
X = rng.choice([-1, 1], size=(300, 3))
Y = np.where(X[:, 0] + rng.normal(size=300) > 0, "spam", "ham")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dates = np.datetime64("2024-01-01") + np.arange(200)
    np.savetxt("series.csv", np.c_[dates.astype(str), SERIES], "%s", ",", header="day,a,b", comments="")
    np.savetxt("mail.csv", np.c_[X, Y], "%s", ",", header="free,hello,re,kind", comments="")
    np.savetxt("more.csv", np.c_[Y, X][:50], "%s", ";", header="kind;free;hello;re", comments="")


@pytest.fixture
def facts(capsys):
    def facts(command, status=0):
        assert run([*command.split(), "--json"]) == status
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return facts


def test_segment_and_split(facts):
    found = facts("segment series.csv")
    assert (found["columns"], found["breakpoints"]) == (["a", "b"], [100])
    assert found["segments"][1]["from"] == "2024-04-10"
    np.testing.assert_allclose(found["covariances"][0], np.cov(SERIES[:100].T, bias=True))
    assert facts("segment series.csv --method greedy --penalty 1e6")["breakpoints"] == []
    split = facts("split series.csv --columns b --penalty listing")
    assert (split["index"], split["scores"][30]) == (100, None)
    assert split["score"] == numeric.best_split(SERIES[:, 1], "listing").score


def test_boost(facts):
    found = facts("boost mail.csv --test more.csv --rounds 7 --algorithm line-search --rho 0.5")
    model = numeric.BoostedClassifier(7, algorithm="line-search").fit(X, Y)
    assert found["test_error"] == pytest.approx(1 - model.score(X[:50], Y[:50]))
    assert [s["margin_error_0.5"] for s in found["stages"]] == model.staged_margin_errors(X, Y, 0.5).tolist()


def test_logistic(facts):
    found = facts("logistic more.csv --target kind --ignore re -C 0.5")
    model = numeric.LogisticRegression(0.5).fit(X[:50, :2], Y[:50])
    assert [row["weight"] for row in found["weights"]] == [*model.coef_[0], *model.intercept_]
    assert found["log_evidence"] == model.summary(X[:50, :2], Y[:50]).log_evidence


def test_bayes_and_evidence(facts):
    found = facts("bayes mail.csv --r-plus 1")
    assert [row["feature"] for row in found["features"] if row["selected"]] == ["free"]
    assert found["log_evidence"] == pytest.approx(numeric.BayesianNaiveBayes(1).fit(X, Y).log_evidence_)
    first = facts("evidence mail.csv --columns kind --digits 30")["evidence"][0]
    assert (first["log_evidence"], first["laplace"]) == ("-0.693147180559945309417232121458", None)


def test_kernel_and_reduction(facts):
    assert facts("kernel series.csv --ignore day --kernel rbf")["valid_on_these_points"]
    witness = facts("kernel series.csv --ignore day --kernel linear --scale -1", status=1)
    assert witness["points"] == SERIES[witness["rows"]].tolist() != []
    assert facts("reduction 97.8% 0.981")["relative_error_reduction"] == pytest.approx(3 / 22)


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("segment series.csv", "of a cut here"),
        ("boost mail.csv --test more.csv", "test error"),
        ("bayes mail.csv", "Laplace"),
    ],
)
def test_plots(tmp_path, command, label):
    assert run([*command.split(), "--plot", "out.svg"]) == 0
    assert label in (tmp_path / "out.svg").read_text(encoding="utf-8")


def test_text_is_a_table_and_notes_go_to_standard_error(tmp_path, capsys):
    rows = "".join(f"{k},{value}\n" for k, value in enumerate(SERIES[:, 0]))
    (tmp_path / "titled.csv").write_text("Readings\nt,\x1b[2Jx\n" + rows)
    assert run(["segment", "titled.csv"]) == 0
    out, err = capsys.readouterr()
    assert r"columns: t, \x1b[2Jx" in out
    assert ["start", "stop", "score", "mean", "deviation"] in map(str.split, out.splitlines())
    assert "skipped as a title: line 1" in err
    assert "column t looks like a clock" in err


def test_progress_shows_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(["boost", "mail.csv"]) == 0
    assert "boost: 1 of 100" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("segment absent.csv", "absent.csv: No such file"),
        ("segment mail.csv", "line 2, column 4 (kind)"),
        ("segment series.csv --columns c", "its columns are day, a, b"),
        ("segment series.csv --min-size 150", "too few rows"),
        ("segment series.csv --encoding nonesuch", "unknown encoding"),
        ("logistic series.csv --ignore day", "is no class"),
        ("logistic series.csv --target day --columns a,b --test mail.csv", "no column 'a'"),
        ("bayes series.csv --target day", "--binarize"),
        ("evidence mail.csv", "--columns"),
        ("reduction 1 0.5", "no error to reduce"),
    ],
)
def test_bad_input_gets_one_line(capsys, command, message):
    assert run(command.split()) == 2
    out, err = capsys.readouterr()
    assert message in err
    assert (out, err.count("\n")) == ("", 1)
