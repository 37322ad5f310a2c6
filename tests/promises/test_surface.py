from scripts.surface import promised, surface


def test_nothing_that_was_promised_has_gone_and_all_that_is_there_is_promised():
    today = surface()
    assert sorted(promised() - today) == [], "A release keeps these. Put them back."
    assert sorted(today - promised()) == [], "These will be promises. `make docs` lists them."
