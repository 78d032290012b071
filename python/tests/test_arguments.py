"""The policy sees what the function will get, and nothing that would be a guess."""

import collections
import decimal
import enum
import functools
import inspect
import threading
from datetime import timedelta

import pytest

import gavel


class Colour(str, enum.Enum):
    RED = "red"


def cycle():
    items = []
    items.append(items)
    return items


def huge():
    return functools.reduce(lambda inner, _: [inner, inner], range(60), "x" * 1000)


def seen(guard, function, *args, **kwargs):
    with pytest.raises(gavel.Pending) as pending:
        function(*args, **kwargs)
    return next(it["args"] for it in guard.approvals() if it["id"] == pending.value.approval_id)


def test_the_signature_and_docstring_are_kept(make_guard):
    def refund(order: str, amount: int = 5) -> str:
        """Pays back."""

    guarded = make_guard("allow a").tool("a")(refund)
    assert inspect.signature(guarded) == inspect.signature(refund)
    assert (guarded.__name__, guarded.__doc__) == ("refund", "Pays back.")


def test_a_default_is_decided_on(make_guard):
    @make_guard("allow push\ndeny push where args.force = true").tool("push")
    def push(branch, force=True):
        return branch

    with pytest.raises(gavel.Denied):
        push("main")
    assert push("main", False) == "main"


def test_every_kind_of_parameter_is_named(make_guard):
    guard = make_guard("ask a")
    tool = guard.tool("a")(lambda first, /, second=(1.5, None), *rest, last=True, **more: None)
    expected = {"first": 2**64 - 1, "second": [1.5, None], "rest": [], "last": True, "x": {"y": -1}}
    assert seen(guard, tool, 2**64 - 1, x={"y": -1}) == expected
    with pytest.raises(gavel.Invalid, match="`first` is given twice"):
        tool(1, first=2)


def test_the_function_gets_the_default_that_was_decided(make_guard):
    def shown(force=False): ...

    def actual(force=True):
        return force

    actual.__signature__ = inspect.signature(shown)
    assert make_guard("allow a where args.force = false").tool("a")(actual)() is False


def test_what_a_partial_holds_is_decided(make_guard):
    def move(account, amount=1, **more): ...

    guard = make_guard("ask a")
    tool = guard.tool("a")(functools.partial(move, "prod", force=True))
    assert seen(guard, tool) == {"account": "prod", "amount": 1, "force": True}
    assert (tool.__name__, list(inspect.signature(tool).parameters)) == ("move", ["amount", "more"])


def test_a_default_that_is_not_json_is_warned_of(make_guard, caplog):
    make_guard("allow a").tool("a")(lambda since=Colour.RED: None)
    assert "default that the policy cannot read: the argument `since`" in caplog.text


def test_an_iterator_is_not_used_up_by_encoding_it(make_guard):
    tool = make_guard("allow a", mode="observe", encode=list).tool("a")(lambda items: list(items))
    assert tool(iter([1, 2])) == [1, 2]


def test_a_coroutine_from_a_plain_function_does_not_run(make_guard):
    async def send():
        pytest.fail("it ran")

    with pytest.raises(gavel.ConfigError, match="async def"):
        make_guard("allow a").tool("a")(lambda: send())()


def test_a_call_that_does_not_fit_fails_as_usual(make_guard):
    with pytest.raises(TypeError, match="amount"):
        make_guard("allow a").tool("a")(lambda amount: None)()


def test_self_and_ignored_parameters_are_left_out(make_guard):
    guard = make_guard("ask a")

    class Shop:
        @guard.tool("a", ignore=["session"])
        def refund(self, session, amount): ...

        @classmethod
        @guard.tool("a")
        def open(cls, hour): ...

        @staticmethod
        @guard.tool("a")
        def book(cls): ...

    assert seen(guard, Shop().refund, object(), 5) == {"amount": 5}
    assert seen(guard, Shop.open, 9) == {"hour": 9}
    assert seen(guard, Shop.book, "first") == {"cls": "first"}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: decimal.Decimal(5), "type `Decimal`"),
        (lambda: b"5", "type `bytes`"),
        (lambda: [{5}], "type `set`"),
        (lambda: Colour.RED, "type `Colour`"),
        (lambda: collections.defaultdict(int), "type `defaultdict`"),
        (lambda: float("nan"), "NaN"),
        (lambda: 2**64, "64 bits"),
        (lambda: {1: 2}, "key that is not a str"),
        (lambda: "\ud800", "surrogate"),
        (lambda: {"$serde_json::private::RawValue": "1"}, "reserved"),
        (cycle, "itself"),
        (huge, "16 MiB"),
    ],
)
def test_a_value_that_is_not_json_is_refused(make_guard, audit, make, cause):
    guard = make_guard("allow a")
    with pytest.raises(gavel.Invalid, match=cause):
        guard.tool("a")(lambda value: pytest.fail("it ran"))(make())
    assert audit(guard) == ["decision invalid"]


def test_encode_says_how_the_policy_reads_a_value(make_guard):
    def encode(value):
        return {Colour: lambda: value.value}[type(value)]()

    paint = make_guard("allow a where args.colour = red", encode=encode).tool("a")(
        lambda colour: colour
    )
    assert paint(Colour.RED) is Colour.RED
    with pytest.raises(gavel.Invalid, match="type `bytes`.*raised `KeyError`"):
        paint(b"red")


def test_arguments_that_change_while_the_call_waits_do_not_run(make_guard, audit, until):
    channel = gavel.Channel("default", wait=timedelta(seconds=60))
    guard = make_guard("ask a\nlimit a to 1 per day", channels=[channel])
    remove, paths = guard.tool("a")(lambda paths: paths), ["notes"]

    def change_and_approve():
        approval = until(guard.approvals)[0]
        paths.append("/")
        guard.approve(approval["id"], user="bo")

    threading.Thread(target=change_and_approve).start()
    with pytest.raises(gavel.Invalid, match="changed"):
        remove(paths)
    assert "outcome not_run" in audit(guard)
    assert remove(["notes"]) == ["notes"], "the approval and the limit are unspent"


def test_a_shell_line_is_decided_by_its_steps(make_guard):
    guard = make_guard('allow shell.run where runs "git status"')
    run = guard.tool("shell.run", command="line")(lambda line: line)
    assert run("git status && git status")
    with pytest.raises(gavel.Denied, match="rm"):
        run("git status && rm x")


def test_mistakes_in_the_decorator_are_found_at_once(make_guard):
    guard = make_guard("allow a")

    def generator():
        yield

    for mistake, cause in [
        (lambda: guard.tool(print), "name of an action"),
        (lambda: guard.tool("a")(generator), "generator"),
        (lambda: guard.tool("a")(functools.cache(cycle)), "below every other decorator"),
        (lambda: guard.tool("a")(staticmethod(cycle)), "below every other decorator"),
        (lambda: guard.tool("a", ignore=["ctx"])(lambda context: None), "'ctx'"),
        (lambda: guard.tool("a", command="cmd")(lambda line: None), "'cmd'"),
    ]:
        with pytest.raises(gavel.ConfigError, match=cause):
            mistake()
