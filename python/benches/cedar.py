"""Times a decision from a dict in gavel and in cedarpy, on the same rules, in one process.

cedarpy is in its fastest form: its policies are parsed once, and only the action's own are given.
"""

import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import cedarpy

import gavel

RULES_FOR_EACH_ACTION = 2
REQUESTS = 2000
ROUNDS = 7

Request = dict[str, Any]


def gavel_rules(action: int) -> str:
    return (
        f"allow shop.t{action} where args.amount <= {action + 50}\n"
        f'deny shop.t{action} where args.region = "r{action % 5}"\n'
    )


def cedar_rules(action: int) -> str:
    scope = f'(principal, action == Action::"shop.t{action}", resource)'
    return (
        f"permit {scope} when {{ context.amount <= {action + 50} }};\n"
        f'forbid {scope} when {{ context.region == "r{action % 5}" }};\n'
    )


def nanoseconds(decide: Callable[[Request], bool], requests: list[Request]) -> float:
    start = time.perf_counter_ns()
    for request in requests:
        decide(request)
    return (time.perf_counter_ns() - start) / len(requests)


def compare(actions: int) -> None:
    seeded = random.Random(actions)
    ours: list[Request] = []
    theirs: list[Request] = []
    for _ in range(REQUESTS):
        number = seeded.randrange(actions)
        name = f"shop.t{number}"
        args = {"amount": number + seeded.randrange(100), "region": f"r{seeded.randrange(5)}"}
        ours.append({"action": name, "user": "ana", "args": args})
        who = {"principal": {"type": "User", "id": "ana"}, "resource": {"type": "Shop", "id": "a"}}
        theirs.append({**who, "action": {"type": "Action", "id": name}, "context": args})

    policy = gavel.Policy("".join(map(gavel_rules, range(actions))))
    slices = {f"shop.t{it}": cedarpy.PolicySet.from_str(cedar_rules(it)) for it in range(actions)}
    entities = cedarpy.Entities.from_json_str("[]")

    def by_gavel(request: Request) -> bool:
        return policy.decide(request).allowed

    def by_cedar(request: Request) -> bool:
        return cedarpy.is_authorized(request, slices[request["action"]["id"]], entities).allowed

    verdicts = list(map(by_gavel, ours))
    if verdicts != list(map(by_cedar, theirs)) or len(set(verdicts)) != 2:
        raise SystemExit("the engines disagree, or every verdict is the same")
    rounds = [(nanoseconds(by_gavel, ours), nanoseconds(by_cedar, theirs)) for _ in range(ROUNDS)]
    fast, slow = map(statistics.median, zip(*rounds, strict=True))
    rules = actions * RULES_FOR_EACH_ACTION
    print(f"| {rules:,} | {fast / 1000:.2f} µs | {slow / 1000:.1f} µs | {slow / fast:.0f}× |")


if __name__ == "__main__":
    print("| Rules | gavel | cedarpy | cedarpy ÷ gavel |\n|--:|--:|--:|--:|")
    for actions in (5, 50, 500):
        compare(actions)
