"""Threads, tasks and processes."""

import asyncio
import contextlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import gavel

OWN_NAME = "allow a where args.name = $user"
WAITING = [gavel.Channel("default", wait=timedelta(seconds=60))]


@contextlib.contextmanager
def locked(store):
    """Yields a function that ends another process's write lock on the store."""
    hold = (
        "import sqlite3, sys; store = sqlite3.connect(sys.argv[1], timeout=60);"
        "store.execute('BEGIN IMMEDIATE'); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, store], **pipes) as holder:
        assert holder.stdout.readline()
        yield holder.stdin.close


def test_each_thread_has_its_own_caller(make_guard):
    echo = make_guard(OWN_NAME).tool("a")(lambda name: name)

    def act(name):
        with gavel.caller(user=name):
            return {echo(name) for _ in range(50)}

    names = [f"user{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(act, names)) == [{name} for name in names]


def test_each_task_has_its_own_caller(make_guard):
    @make_guard(OWN_NAME).tool("a")
    async def echo(name):
        return name

    async def act(name):
        with gavel.caller(user=name):
            await asyncio.sleep(0)
            return await echo(name)

    async def main(names):
        assert await asyncio.gather(*map(act, names)) == names

    asyncio.run(main([f"user{number}" for number in range(100)]))


def test_a_caller_ends_with_its_block_and_is_not_inherited(make_guard):
    tool = make_guard("allow a where any roles = admin").tool("a")(lambda: True)
    with gavel.caller(user="ana", roles=["admin"]):
        with gavel.caller(user="bo"), pytest.raises(gavel.Denied):
            tool()
        assert tool()
    with pytest.raises(gavel.Denied):
        tool()
    with pytest.raises(TypeError), gavel.caller(roles="admin"):
        pass


def test_a_caller_is_neither_a_decorator_nor_shared_between_blocks():
    block = gavel.caller(user="ana")
    assert not callable(block)
    with block, pytest.raises(gavel.ConfigError), block:
        pass


def test_an_abandoned_generator_does_not_leave_its_caller_behind(make_guard):
    tool = make_guard("allow a where user = admin").tool("a")(lambda: None)

    async def stream():
        with gavel.caller(user="admin"):
            yield

    async def main():
        generator = stream()
        await anext(generator)
        with pytest.raises(ValueError):
            await asyncio.ensure_future(generator.aclose())
        with pytest.raises(gavel.Denied):
            tool()

    asyncio.run(main())


def count_payments(guard):
    pay = guard.tool("pay")(lambda: 1)

    def attempt(_):
        try:
            return pay()
        except gavel.Limited:
            return 0

    with ThreadPoolExecutor(8) as threads:
        return sum(threads.map(attempt, range(100)))


def test_threads_pass_no_limit(make_guard):
    assert count_payments(make_guard("allow pay\nlimit pay to 37 per day")) == 37


def test_threads_pass_no_limit_on_postgresql(make_guard, cli):
    store = os.environ["GAVEL_TEST_POSTGRES"]
    guard = make_guard("allow pay\nlimit pay to 37 per day", store=store)
    assert count_payments(guard) == 37
    guard.close()
    cli("audit", "verify", "--store", store)


def test_other_threads_run_while_a_call_waits_for_the_store(make_guard):
    tool = make_guard("allow a", store="gavel.db").tool("a")(lambda: "ran")
    with locked("gavel.db") as unlock, ThreadPoolExecutor(1) as threads:
        call = threads.submit(tool)
        with pytest.raises(TimeoutError):
            call.result(0.3)
        unlock()
        assert call.result(60) == "ran"


def test_the_event_loop_runs_while_a_call_waits_for_the_store(make_guard):
    @make_guard("allow a", store="gavel.db").tool("a")
    async def tool():
        return "ran"

    async def main(unlock):
        call = asyncio.create_task(tool())
        await asyncio.sleep(0.3)
        assert not call.done()
        unlock()
        return await call

    with locked("gavel.db") as unlock:
        assert asyncio.run(main(unlock)) == "ran"


def test_a_call_that_is_cancelled_while_it_waits_spends_nothing(make_guard):
    guard = make_guard("allow a\nlimit a to 1 per day", store="gavel.db")

    @guard.tool("a")
    async def tool(name):
        return name

    with locked("gavel.db"), pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(tool("first"), 0.2))
    guard.flush()
    assert asyncio.run(tool("second")) == "second"


def test_many_calls_wait_for_approval_on_one_thread(make_guard):
    guard = make_guard("ask a", channels=WAITING)

    @guard.tool("a")
    async def echo(number):
        return number

    async def main():
        calls = asyncio.gather(*map(echo, range(15)))
        while len(waiting := guard.approvals()) < 15:
            assert not calls.done(), calls.result()
            await asyncio.sleep(0.01)
        for approval in waiting:
            guard.approve(approval["id"], user="bo")
        return await calls

    assert asyncio.run(main()) == list(range(15))


def test_ctrl_c_ends_a_wait(script):
    done = script("""
import datetime, os, signal, threading, gavel
channel = gavel.Channel("default", wait=datetime.timedelta(hours=1))
tool = gavel.Guard(gavel.Policy("ask a"), channels=[channel]).tool("a")(lambda: print("ran"))
# A background job starts with the signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    tool()
except KeyboardInterrupt:
    print("interrupted")
""")
    assert (done.stdout, done.stderr) == ("interrupted\n", "")


def test_a_forked_process_is_told_why_it_cannot_call(script):
    done = script("""
import os, gavel
tool = gavel.Guard(gavel.Policy("allow a")).tool("a")(lambda: print("ran"))
if os.fork():
    assert os.wait()[1] == 0
    tool()
else:
    try:
        tool()
    except gavel.ConfigError as error:
        print(error)
""")
    assert done.stdout.startswith("this process was forked")
    assert done.stdout.count("ran\n") == 1


def test_a_forked_worker_with_its_own_guard_records_its_outcomes(script, cli):
    script("""
import multiprocessing, gavel
def work():
    global tool
    tool = gavel.Guard(gavel.Policy("allow a")).tool("a")(lambda: None)
    tool()
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
""")
    assert '"status":"ok"' in cli("audit", "export")


def test_a_log_handler_may_make_a_call_that_waits(script):
    done = script("""
import datetime, logging, threading, gavel
channel = gavel.Channel("default", wait=datetime.timedelta(seconds=0.3))
guard = gavel.Guard(gavel.Policy("ask alert\\ndeny a"), channels=[channel])
alert, handled = guard.tool("alert")(lambda: None), threading.Event()
class Handler(logging.Handler):
    def emit(self, record):
        if not handled.is_set():
            try:
                alert()
            except gavel.Pending:
                handled.set()
logging.basicConfig(level="INFO", handlers=[Handler()])
try:
    guard.tool("a")(lambda: None)()
except gavel.Denied:
    print(handled.wait(30))
""")
    assert done.stdout == "True\n"
