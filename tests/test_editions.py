import json
import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

from helpers import InputError, exercises
from helpers.editions import LEARNER, RECORD, STUDENT, edition, lessons, records
from helpers.exercises import check, expect

each_lesson = pytest.mark.parametrize("master", lessons(), ids=lambda path: path.stem)
RECORDS = [record for path in lessons() for record in records(nbformat.read(path, 4))]
# The code of a learner's saved copies, in the first stored format.
SAVED = json.loads((Path(__file__).parent / "saved_lessons_1.json").read_text("utf-8"))


def code(cells):
    return [cell.source for cell in cells if cell.cell_type == "code"]


@each_lesson
@pytest.mark.parametrize("kind", [LEARNER, STUDENT])
def test_an_edition_has_no_output_and_runs_no_solution(master, kind):
    ours, theirs = nbformat.read(master, 4), edition(master, kind)
    nbformat.validate(theirs)
    assert not any(cell.get("outputs") for cell in theirs.cells)
    taught = [c for c in ours.cells if not {"solution", "check"} & {*c.metadata.get("tags", [])}]
    attempts = code(theirs.cells)[len(code(taught)) :]
    assert code(theirs.cells)[: len(code(taught))] == code(taught)
    n_exercises = len(re.findall(r"^\*\*\d\.", "\n".join(c.source for c in taught), re.M))
    assert attempts[::2] == [""] * n_exercises
    assert all(source.endswith(", ...)") for source in attempts[1::2])
    mentions = re.findall(r"\bsolution|Discussion<", nbformat.writes(theirs), re.I)
    assert len(mentions) >= n_exercises if kind == LEARNER else not mentions


@each_lesson
def test_every_prediction_is_followed_by_a_fold(master):
    cells = edition(master, LEARNER).cells
    folded = [
        at for at, cell in enumerate(cells) if cell.metadata.get("jp-MarkdownHeadingCollapsed")
    ]
    assert folded == [at + 1 for at, cell in enumerate(cells) if "**Predict.**" in cell.source]


def test_exercises_have_names_of_their_own():
    assert len({record["name"] for record in RECORDS}) == len(RECORDS)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["name"])
def test_each_check_takes_its_solutions_answer_and_hints_at_a_wrong_one(record, capsys):
    answer = record["answer"]
    wrong = answer + 1.1 * record["within"] + 0.01 if isinstance(answer, float) else ["x9"]
    for given in answer, wrong, ...:
        check(record["name"], given)
    right, not_yet, blank = capsys.readouterr().out.splitlines()
    assert (right, not_yet) == ("Right.", f"Not yet. Hint: {record['hint']}")
    assert "three dots" in blank


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (9.75, "Right"),
        ("10%", "Right"),
        (pd.Series([0.1]), "Right"),
        ([0.1, 0.2], "one number"),
        ("a", "one number"),
    ],
)
def test_answers_as_learners_give_them(given, said, capsys):
    check("the better of two", given)
    assert said in capsys.readouterr().out
    with pytest.raises(InputError, match="no exercise"):
        check("the best of two", given)


def test_the_tolerance_lets_a_fresh_simulation_pass(monkeypatch):
    recorded, rng = [], np.random.default_rng(1)
    monkeypatch.setattr(exercises, "display", lambda _, metadata, raw: recorded.append(metadata))
    for _ in range(500):
        expect("a coin", rng.random(10_000) < 0.3, "", "")
    table = pd.DataFrame([each[RECORD] for each in recorded])
    misses = (rng.binomial(2000, 0.3, 500) / 2000 - table["answer"]).abs() > table["within"]
    assert misses.sum() <= 2
    assert table["within"].max() < 0.045


@pytest.mark.long
@pytest.mark.parametrize("name", SAVED)
def test_a_learners_saved_copy_still_runs(name):
    cells = list(map(nbformat.v4.new_code_cell, SAVED[name]))
    ran = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=120).execute()
    shown = [output.get("data", {}) for cell in ran.cells for output in cell.outputs]
    captioned = [data["text/plain"] for data in shown if "image/png" in data]
    assert captioned
    assert not [text for text in captioned if re.match(r"\w+Error: ", text)]
