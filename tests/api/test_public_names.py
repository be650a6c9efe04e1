import annotationlib
import inspect
import re

import pytest

import paretoshop
from paretoshop import api


def get_section(function, title):
    """Return the body of one section of a NumPy-style docstring, or "" if it is absent."""
    parts = re.split(r"^(\w+)\n-+\n", inspect.getdoc(function), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def get_signature(function):
    return inspect.signature(function, annotation_format=annotationlib.Format.STRING)


@pytest.mark.parametrize("name", paretoshop.__all__)
def test_public_name_exists(name):
    assert getattr(paretoshop, name)


def test_package_exports_every_api_function():
    assert set(api.__all__) <= set(paretoshop.__all__)


@pytest.mark.parametrize("name", api.__all__)
def test_docstring_describes_each_parameter_in_order(name):
    function = getattr(api, name)
    documented_names = re.findall(r"^\*?(\w+)\n +\S", get_section(function, "Parameters"), re.MULTILINE)
    assert documented_names == list(get_signature(function).parameters)


@pytest.mark.parametrize("name", api.__all__)
def test_docstring_describes_the_result_and_the_exceptions(name):
    function = getattr(api, name)
    has_result = get_signature(function).return_annotation != "None"
    assert bool(get_section(function, "Returns") or get_section(function, "Yields")) == has_result
    assert "InputError" in get_section(function, "Raises")
