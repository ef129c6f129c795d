import json
import re

import numpy as np
import pytest

from tests.structure.rules.tables import survey


def labelled(rows=120):
    frame = survey(rows)[["centre", "smoker", "cigarettes", "height", "weight", "bmi"]]
    return frame.assign(y=np.arange(rows) % 2)


TABLES = {
    "plain": (labelled(), {"train", "impute"}),
    "infinite": (labelled().replace({"weight": {labelled()["weight"][0]: np.inf}}), set()),
    "coded": (labelled().fillna({"bmi": -999}), {"train"}),
    "one class": (labelled().assign(y=1), {"impute"}),
    "a quantity": (labelled().assign(y=np.arange(120) * 7 % 110), {"impute"}),
    "nothing observed": (labelled()[["y"]].assign(pulse=np.nan), set()),
    "complete": (labelled()[["height", "weight", "y"]], {"train"}),
    "unknowns": (labelled().replace({"centre": {"A": "Not recorded"}}), {"train", "impute"}),
}
QUICK = {"train": "--pipeline logistic", "impute": ""}


@pytest.mark.parametrize("name", TABLES)
def test_every_command_and_option_that_inspect_advises_runs(run, name):
    frame, expected = TABLES[name]
    frame.to_csv("table.csv", index=False)
    advice = " ".join(json.loads(run("inspect table.csv --target y --json").stdout)["advice"])
    commands = dict(re.findall(r"\(nanlearn (\w+) (.*?)\)", advice))
    assert set(commands) == expected
    assert advice.count("nanlearn") == len(commands)
    for command, options in commands.items():
        options = options.replace("--draws 20", "--draws 2")
        run(f"{command} table.csv {options} {QUICK[command]} --jobs 1 -o {command}.csv")
    for options in re.findall(r"\((--na .*?)\)", advice):
        again = json.loads(run(f"inspect table.csv --target y {options} --json").stdout)
        assert options not in " ".join(again["advice"])


def test_the_options_declare_and_drop_rules(run):
    labelled().to_csv("table.csv", index=False)

    def rules(options):
        found = json.loads(run(f"inspect table.csv --json {options}").stdout)["structure"]
        return {rule["column"]: rule["text"] for rule in found["rules"]}

    assert set(rules("")) == {"cigarettes", "bmi"}
    assert not rules("--no-rule cigarettes,bmi")
    declared = rules("--applies 'cigarettes: smoker=yes' --derived 'bmi = weight / height**2'")
    assert [text.endswith("as declared.") for text in declared.values()] == [True, True]


@pytest.mark.parametrize(("steps", "told"), [("mean:structure=auto,nb", True), ("mean,nb", False)])
def test_compare_tells_the_rules_that_its_steps_keep(run, steps, told):
    labelled().to_csv("table.csv", index=False)
    result = run(f"compare table.csv --target y --pipeline {steps} --folds 2 --repeats 1 --jobs 1")
    assert ("'cigarettes' does not apply" in result.stderr) == told


@pytest.mark.parametrize("command", ["train -o m", "impute -o out.csv", "inspect"])
def test_no_rule_may_name_the_label(run, command):
    labelled().to_csv("table.csv", index=False)
    refused = run(f"{command} table.csv --target smoker --applies 'cigarettes: smoker=yes'", 2)
    assert "the label and identifiers are part of no rule" in " ".join(refused.stderr.split())
