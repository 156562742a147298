"""Cortex's CEL against the C++ library's, which the first release judged with."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex.governance.cel import ExpressionError, Program
from tests.governance.rules import refusal, rule

cel = pytest.importorskip("cel_expr_python.cel", reason="it has no build for this platform")
from cel_expr_python.ext import ext_bindings, ext_optional, ext_strings  # noqa: E402

EXTENSIONS = [ext_strings.ExtStrings(), ext_optional.ExtOptional(), ext_bindings.ExtBindings()]
REFERENCE = cel.NewEnv(variables={"v": cel.Type.DYN}, extensions=EXTENSIONS)
V = {"n": 3, "o": 1, "f": 1.5, "s": " hé,LLo ", "e": "", "l": [1, "a", 2.0], "z": None, "t": True}
V |= {"m": {"a": 1, "b": {"c": "d"}}, "w": ["x", "y"], "a-b": 0}
ERROR = "no answer"


def reference(expression, v=V):
    """None for an expression that it does not accept."""
    try:
        program = REFERENCE.compile(expression)
    except RuntimeError:
        return None
    try:
        result = program.eval(REFERENCE.Activation({"v": v}))
        return ERROR if result.type().name() == "ERROR" else result.value()
    except RuntimeError:
        return ERROR


def ours(expression, v=V):
    program = Program(expression, ["v"])
    try:
        return program.evaluate({"v": v})
    except ExpressionError:
        return ERROR


def shown(expression):
    """An expression for the text and the type of another's value."""
    return f'cel.bind(r, dyn({expression}\n), "%s %s".format([r, type(r)]))'


EXAMPLES = r"""
strings.quote("a\n\"é\a\\")
"%s %d %.2f %e %x %X %o %b %b %% %f %x".format(["a", 1, 1.5, 1.5, 255, "é", 8, 5, true, 2.0, -17])
"%s %s %s %s".format([[1, "a", 2.5], {"b": 1, "a": null}, b"x", type(1)])
[duration("90s"), timestamp(0), 1e21, 1e-7, 123456789.125, 100000.0, 1e6, -0.0, 1.0 / 0.0]
[string(1e21), string(0.1), string(1.0 / 0.0), string(7u), string(b"\303\251")]
[string(duration("1.5h")), string(duration("-1.5s")), string(duration("1ms1ns")), duration("0")]
string(timestamp("2020-01-01T00:00:00.5+01:00") + duration("1h") - duration("1us"))
[timestamp("2020-03-01T00:00:00Z") - timestamp(0), int(timestamp("1969-12-31T23:59:59Z"))]
[duration("1h30m").getMinutes(), duration("-90m").getHours(), duration("1.5s").getMilliseconds()]
cel.bind(t, timestamp(1578182461), [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfYear()])
cel.bind(t, timestamp(1578182461), [t.getDayOfMonth(), t.getMinutes(), t.getSeconds()])
[timestamp(1578182461).getDayOfWeek("America/New_York"), timestamp(0).getHours("-01:30")]
timestamp("2020-01-05")
duration("1d")
timestamp(0).getHours("Nowhere/Land")
[type(v.z) == null_type, type(timestamp(0)) == google.protobuf.Timestamp, type(v.m) == map]
[type(optional.none()) == optional_type, type(type(1)) == type, type(v.l) == list]
[has(v.?m.a), has(v.?q.a), has(v.z), has(v.q), v.`a-b`, .v.n]
[v.?m.b.c.orValue(0), v.?m.q.c.orValue(0), v.?l[0].value(), v.l[?7].hasValue(), v.?z.hasValue()]
[optional.of(1).optMap(x, x + 1).value(), v.?q.or(v.?n).value(), v.?m.optFlatMap(x, x.?a).value()]
[optional.ofNonZeroValue("").hasValue(), optional.ofNonZeroValue(v.l).hasValue()]
[[1, 2].first().value(), [1, 2].last().value(), [].first().hasValue(), [?v.?q, ?v.?n]]
{?"a": v.?q, ?"b": v.?n, "c": [1, 2,],}
[optional.of(1) == optional.of(1), optional.none() == v.?q, v.?n.orValue(v.q)]
cel.bind(unused, v.q, true)
[int("+5"), int(" 5"), int(-1.9), uint("7"), double("1e3"), bool("t"), bool("FALSE"), 0x1F, 1e2]
[-9223372036854775808, 18446744073709551615u, -7 / 2, -7 % 2, --v.n, !!v.t, - 2.5]
9223372036854775807 + 1
0u - 1u
int(1e30)
int("1_0")
[b"\xff\377é" == b"\xff\xff\xc3\xa9", "\xe9\351\u00e9\U0001F600\`\?", r'\d', '''a'b''', size(b"é")]
{"a": 1, "a": 2}
[dyn(true) in {1: 2}, dyn(1) in {true: 2}, dyn(1.0) in {1: 2}, {1: "a"}[dyn(1u)]]
dyn([1, [2]]) == dyn([1.0, [dyn(2u)]])
v.l.exists(x, x > 1) // a comment
v.l.all(x, x < 2)
[v.s.substring(1, 3), v.s.substring(2, 2)]
v.s.substring(3, 2)
v.m.map(k, k != "a", k + "!")
""".strip().split("\n")


@pytest.mark.parametrize("expression", EXAMPLES)
def test_an_example_gives_what_the_reference_does(expression):
    wanted = reference(shown(expression))
    assert wanted is not None
    assert ours(shown(expression)) == wanted


LEAVES = [f"v.{key}" for key in "nofselztmwq"] + ["v.m.b", "0", "2", "-1", "1u", "2.5", "true"]
LEAVES += ['"a"', '""', '","', '"L"', '"3"', "null", '["a", 1]', 'b"a"']
FORMS = [f"(# {sign} #)" for sign in "== != < <= > >= in + - * / % && ||".split()]  # noqa: SIM905
FORMS += [f"{name}(#)" for name in "size int uint double string bool bytes type".split()]  # noqa: SIM905
FORMS += [f"#.{name}()" for name in "lowerAscii upperAscii trim reverse size join".split()]  # noqa: SIM905
FORMS += [f"#.{name}(#)" for name in ("contains", "startsWith", "endsWith", "matches", "charAt")]
FORMS += [f"#.{name}(#)" for name in ("indexOf", "lastIndexOf", "substring", "split", "join")]
FORMS += [f"#.{name}(#, #)" for name in ("indexOf", "lastIndexOf", "split", "replace")]
FORMS += [f"#.{name}(x, dyn(x) == #)" for name in ("all", "exists", "exists_one", "filter", "map")]
FORMS += ["(!#)", "(-#)", "(# ? # : #)", "#[#]", "#[?#].orValue(9)", "#.?a.orValue(#)", "has(#.a)"]
FORMS += ["#.replace(#, #, #)", "[#, #]", "#.a", "#.exists(x, x > #)"]


def in_any_order(answer):
    """The reference goes through a map's keys in another order at each run."""
    is_list = answer and answer.endswith("] list")
    return sorted(answer[1:-6].split(", ")) if is_list else answer


def filled(form, parts):
    parts = iter(parts)
    return re.sub("#", lambda _: f"dyn({next(parts)})", form)


EXPRESSIONS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(filled, st.sampled_from(FORMS), st.tuples(*[inner] * 4)),
    max_leaves=12,
)


@pytest.mark.parametrize("form", FORMS)
def test_each_operation_agrees_on_every_type(form):
    for first in LEAVES:
        for second in LEAVES if form.count("#") > 1 else [""]:
            for rest in (["1", "1"], ['"-"', "2"])[: 1 + (form.count("#") > 2)]:
                expression = shown(filled(form, [first, second, *rest]))
                assert in_any_order(ours(expression)) == in_any_order(reference(expression))


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_nested_operations_agree(expression):
    assert in_any_order(ours(shown(expression))) == in_any_order(reference(shown(expression)))


def test_a_substring_may_reach_the_end_as_the_specification_says():
    assert ours('"abc".substring(1, 3)') == "bc"


PATTERNS = r"""
^\w+$
\d\s\S\D\W
\bé\B
\brm\b
(?i)NPM\s+publish
(?s)a.b
a.b$
(?m)^b$
a{2}|x{,2}|{|b{1,}}
[[a]|[a&&b]|[~~]|[+--]
[]a]
[^]a\W]
[\w-]+@[a-z\d.-]
[[:alpha:]][[:^digit:]]
\Qa.b\E|\Q(
\<a\>|\/|\-|\#|\ |\"
\101|\x41\x{e9}|\0
\pL\p{Greek}|\p{^L}\PN
(?P<name>a)(?:b)(?U)c+?
\Aa\z
(
(?=a)
a\1
a{3,2}
""".strip().split("\n")
TEXTS = ["", "a", "aa", "é", "Aé", "a.b", "a\nb", "a\nb\n", "1 xy!", "٣\vxé!", "npm  Publish", "("]
TEXTS += ["x{,2}", "{", "b}", "[", "&", "~", ",", "]", "a-b@c", "<a>", "éβ", "erm", "érm", "abc"]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_matches_as_in_re2(pattern):
    for v in ({"text": text, "pattern": pattern} for text in TEXTS):
        expression = "v.text.matches(v.pattern)"
        assert ours(expression, v) == reference(expression, v), v


@pytest.mark.parametrize(
    "expression",
    [
        "w",
        "v.nope()",
        "1 + 'a'",
        "1 == 'a'",
        "size(1)",
        "'a' && v",
        "has(v)",
        "v ==",
        "'\\d'",
        "'a",
    ],
)
def test_a_slip_is_found_before_any_evaluation(expression):
    assert reference(expression) is None
    with pytest.raises(ExpressionError, match=r"at 1:\d+ of the expression"):
        Program(expression, ["v"])


DOUBLING = "cel.bind(a, [a, a], " * 28


@pytest.mark.parametrize(
    "costly",
    [
        '"a"' + '.replace("a", "aaaaaaaaaa")' * 9 + ' == ""',
        "cel.bind(a, tool.name, " + "cel.bind(a, a + a, " * 28 + 'a == ""' + ")" * 29,
        f"cel.bind(a, 1, {DOUBLING}a == a{')' * 29}",
        f'cel.bind(a, "word", {DOUBLING}"%s".format([a]) == ""{")" * 29}',
        '"a"' + '.replace("a", "aaaaaaaaaa")' * 7 + '.split("").size() == 0',
        "[1,2,3,4,5,6,7].all(a, " * 5 + "true" + ")" * 5,
    ],
    ids=["replace", "concatenation", "comparison", "format", "split", "loops"],
)
def test_a_costly_rule_is_refused_by_name(repo, costly):
    refused = refusal(repo.write(rule("costly", f"{costly} || true")), "ls")
    assert (refused["rule"], refused["evaluated"]) == ("costly", False)
    assert "which is the limit" in refused["message"]
