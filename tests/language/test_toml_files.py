import sys

import pytest

from data_agent.language import toml_files
from data_agent.language.toml_files import read_toml


@pytest.fixture
def words(tmp_path, monkeypatch):
    """A file of the package's own."""
    monkeypatch.setattr(toml_files, "_PACKAGE", tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    path = tmp_path / "words.toml"
    path.write_text('[pay]\nzh = ["薪资"]', "utf-8")
    return path


def kept(words):
    return list(words.parent.glob("__pycache__/*"))


def test_a_file_is_parsed_once(words, monkeypatch):
    read_toml(words)
    monkeypatch.delattr(toml_files, "_parsed")
    assert read_toml(words) == {"pay": {"zh": ["薪资"]}}


def test_an_edit_of_the_same_length_is_seen(words):
    read_toml(words)
    words.write_text('[pay]\nzh = ["工资"]', "utf-8")
    assert read_toml(words) == {"pay": {"zh": ["工资"]}}


def test_a_copy_that_was_cut_short_is_passed_over(words):
    read_toml(words)
    (copy,) = kept(words)
    copy.write_bytes(copy.read_bytes()[:-3])
    assert read_toml(words) == {"pay": {"zh": ["薪资"]}}


def test_a_folder_that_takes_no_copy_is_still_read(words):
    (words.parent / "__pycache__").touch()
    assert read_toml(words) == {"pay": {"zh": ["薪资"]}}


def test_a_users_own_file_is_not_copied(words, monkeypatch):
    monkeypatch.setattr(toml_files, "_PACKAGE", words.parent / "package")
    assert read_toml(words) == {"pay": {"zh": ["薪资"]}}
    assert not kept(words)
