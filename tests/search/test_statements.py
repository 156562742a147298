import pytest

from cortex.search.statements import gists

TIMEOUT = "Timeout is 30 minutes"


def contradict(first, second):
    one, two = gists([first, second])
    assert one.may_contradict(two) == two.may_contradict(one)
    return one.may_contradict(two)


@pytest.mark.parametrize(
    "pair",
    [
        (TIMEOUT, "Timeout is 30 seconds"),
        (TIMEOUT, "Timeout is one hour"),
        (TIMEOUT, "The timeout is now 60 minutes, since the March incident"),
        ("Logging is on", "Logging is off"),
        ("Cache is enabled", "Cache is disabled"),
        ("The token is required", "The token is optional"),
        ("The parser is safe", "The parser is unsafe"),
        ("The client is thread-safe", "The client isn't thread-safe"),
        ("Always run migrations first", "Never run migrations first"),
        ("Retries: 3", "We now retry 5 times"),
        ("The pool size is 10", "The pool holds 20 connections"),
        ("Max upload is 5 MB", "Uploads are limited to 5GB"),
        ("Needs Python 3.1", "Needs Python 3.10"),
        ("Use tabs", "Use spaces"),
        ("Uses MySQL", "Uses Postgres"),
        ("Owner is Alice", "Owner is Bob"),
        ("Lint before the build", "Build before the lint"),
    ],
)
def test_two_statements_that_contradict(pair):
    assert contradict(*pair)


@pytest.mark.parametrize(
    "pair",
    [
        ("Port 80 serves HTTP", "Port 443 serves HTTPS"),
        ("Read timeout is 30 s", "Write timeout is 60 s"),
        ("Timeout is 60 minutes", "Timeout is an hour"),
        ("The limit is 1,000 rows", "The limit is 1000 rows"),
        ("Logging is off", "Logging is not enabled"),
        ("Retries are enabled in production", "Retries are disabled in staging"),
        ("This function is slow", "This function is deprecated"),
        (TIMEOUT, "Retries: 3"),
        ("Logging is on", "Never put secrets in the logging"),
    ],
)
def test_two_statements_that_do_not(pair):
    assert not contradict(*pair)
