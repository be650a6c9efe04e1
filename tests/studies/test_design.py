import pytest

import paretoshop
from paretoshop.studies.design import SETTING_KEYS, CaseSpec, RunSettings


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({'"short"': '"long"'}, "methods must have distinct names, but 2 are named 'long'"),
        ({"seeds": "sedes"}, "'sedes': Extra inputs"),
        ({"evaluations = 30000": "generations = 3"}, "generations is for learn.*give long a budget"),
        ({"population = 2": "popcorn = 2"}, "unknown option 'popcorn'"),
        ({"seeds = 5": 'only = "medium"'}, "only can name long, short, not 'medium'"),
        ({'name = "long"': 'name = "long", apart = "x"'}, "'long' is compared with every other method"),
        ({'name = "short"': 'name = "short", apart = "../x"'}, "'methods.1.apart': String should match"),
        ({'name = "short"': 'name = "short", frequencies = "f.csv"'}, "'short' learns no rules"),
        ({'name = "short"': 'name = "short", rules = "absent.csv"'}, "absent.csv"),
    ],
)
def test_invalid_study_is_rejected_without_output(write_study_file, tmp_path, replacements, message):
    with pytest.raises(paretoshop.InputError, match=message):
        paretoshop.study(write_study_file(replacements), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_setting_keys_match_the_schema():
    assert set(RunSettings.model_fields) == SETTING_KEYS


@pytest.mark.parametrize(("source", "expected_name"), [("data/mk06.fjs", "mk06"), ("paper-0.85", "paper-0.85")])
def test_a_case_is_named_after_its_source(source, expected_name):
    assert CaseSpec.model_validate({"shop": source}).name == expected_name
