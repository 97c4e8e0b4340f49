import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.gate.helpers import only, statuses, tyler, write_target
from tests.gate.mutations import json_values, mutated
from tyler_properties.targets import process, wire
from tyler_properties.targets.calls import Reply

ON_NAN = """
    import os
    def fit(x):
        if np.isnan(x).any():
            {}
        return textbook(x)
"""


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


@pytest.mark.parametrize(
    ("act", "words"),
    [
        ("os.abort()", "died"),
        ("os._exit(0)", "exit status 0"),
        ("while True: pass", "no answer within"),
    ],
)
def test_a_hang_or_a_death_fails_one_property_and_the_run_goes_on(act, words):
    target = write_target(ON_NAN.format(act))
    Path("mine.csv").write_text("1.5,0\n1,1\n1,2\n")
    result = tyler(
        "check",
        target,
        *only("non-finite-input", "own-data"),
        "--data",
        "mine.csv",
        "--timeout",
        2,
        "--json",
        "-",
    )
    assert result.exit_code == 1
    assert statuses(result) == {
        "conventions": "passed",
        "non-finite-input": "failed",
        "own-data": "passed",
    }
    assert words in result.stderr


def test_restarts_are_capped():
    target = write_target("import os\nfit = lambda x: textbook(x) if len(x) == 60 else os._exit(1)")
    result = tyler("check", target, "--json", "-")
    assert list(statuses(result).values()).count("failed") == 4
    assert "hung or died 4 times" in result.stderr


def test_prints_and_reads_cannot_reach_the_protocol():
    target = write_target("""
        import os, sys
        print("loading")
        def fit(x):
            sys.stdin.read()
            os.write(1, b'{"id": 1, "error": "\\xff\\x1b[2J"}' + b"." * 5000)
            return textbook(x)
    """)
    result = tyler("check", target, *only("closed-form"), "--json", "-")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["passed"]
    assert "loading" in result.stderr
    assert "\x1b" not in result.stderr
    assert len(result.stderr) < 25_000


@pytest.mark.parametrize(
    ("body", "target", "words"),
    [
        ("import not_a_module", "target.py:fit", "No module named 'not_a_module'"),
        ("def fit(:", "target.py:fit", "SyntaxError"),
        ("raise SystemExit(3)", "target.py:fit", "SystemExit"),
        ("import os; os._exit(5)", "target.py:fit", "exit status 5"),
        ("fit = 3", "target.py:fit", "not a function"),
        ("", "target.py:fit", "no attribute 'fit'"),
        ("", "", "target is empty"),
        ("", "absent.py:fit", "there is no file"),
        ("", "target.py", "file.py:function"),
        ("", "cmd:absent-program", "cannot run absent-program"),
    ],
)
def test_a_target_that_cannot_load_gets_exit_2_and_the_reason(body, target, words):
    write_target(body)
    result = tyler("check", target)
    assert result.exit_code == 2
    assert words in result.stderr


def test_a_slow_start_has_its_own_limit():
    result = tyler("check", write_target("while True: pass"), "--start-timeout", 0.5)
    assert (result.exit_code, "did not start" in result.stderr) == (2, True)


def test_a_missing_peer_or_interpreter_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "robustat_py", None)
    assert "pip install robustat-py" in tyler("check", "robustat").stderr
    monkeypatch.setenv("PATH", "")
    Path("f.m").touch()
    for target, words in (("f.m", "apt-get install octave"), ("icsnp", "r-base-core")):
        result = tyler("check", target)
        assert (result.exit_code, words in result.stderr) == (2, True)


def test_modules_packages_and_names_that_shadow_ours():
    write_target("", "my package/solver.py")
    Path("my package").rename("package")
    Path("package/__init__.py").touch()
    Path("package/api.py").write_text("from .solver import textbook as fit")
    write_target("fit = textbook", "a folder/json.py")
    for name in ("properties.py", "certificates.py", "numbers.py"):
        Path(name).write_text("raise RuntimeError('this is not ours')")
    for target in ("package.api:fit", "package/api.py:fit", "a folder/json.py:fit"):
        assert tyler("check", target, *only("closed-form")).exit_code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_process_and_no_file(interruption):
    target = write_target("""
        import os, subprocess, time
        def fit(x):
            child = subprocess.Popen(["sleep", "100"])
            open("draft", "w").write(f"{os.getpid()} {child.pid}")
            os.rename("draft", "pids")
            time.sleep(100)
    """)
    # A test run in the background inherits an ignored SIGINT.
    code = "import signal; signal.signal(2, signal.default_int_handler)\n"
    code += "from tyler_cli.main import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", code, "check", target, "--json", "r.json"]
    ) as gate:
        while not Path("pids").exists() and gate.poll() is None:
            time.sleep(0.05)
        os.kill(gate.pid, interruption)
    assert gate.returncode == 130
    assert not any(map(is_running, Path("pids").read_text().split()))
    assert not Path("r.json").exists()


def worker(hello, answer="None"):
    Path("worker.py").write_text(f"""
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    echo = {{"id": 0, "protocol": 1, "result": request["args"]}}
    print({hello} if request["op"] == "hello" else {answer}, flush=True)
""")
    return tyler("check", "--cmd", shlex.join([sys.executable, "worker.py"]))


@pytest.mark.parametrize(
    ("hello", "answer", "words"),
    [
        ("json.dumps(echo).replace('0.30000000000000004', '0.3')", "None", "loses digits"),
        ("json.dumps({**echo, 'protocol': 2})", "None", '"protocol": 1'),
        ("json.dumps({**echo, 'result': []})", "None", "must hold the arrays"),
        ("json.dumps(echo)", "'{\"id\": 1, oops'", "not JSON"),
        ("json.dumps(echo)", "json.dumps({'id': 7, 'result': []})", "another id"),
        ("json.dumps(echo)", "json.dumps({'id': 1})", '"result"'),
        ("json.dumps(echo)", "json.dumps({'id': 1, 'result': [[1.0]]})", '"shape"'),
        ("json.dumps(echo)", "'x' * 2**21", "more than 1 MiB"),
    ],
)
def test_a_breach_of_the_protocol_is_named(hello, answer, words, monkeypatch):
    monkeypatch.setattr(process, "REPLY_LIMIT", 2**20)
    result = worker(hello, answer)
    assert result.exit_code == 2
    assert words in result.stderr


@given(
    arrays.arrays(
        st.sampled_from(["float64", "complex128", "float32"]), arrays.array_shapes(min_dims=0)
    )
)
def test_arrays_cross_the_wire_intact(array):
    echoed = wire.decode_array(json.loads(json.dumps(wire.encode_array(array), allow_nan=False)))
    assert echoed.dtype == array.dtype
    np.testing.assert_array_equal([echoed.real, echoed.imag], [array.real, array.imag])


@given(mutated(wire.encode_reply(Reply((np.eye(2) + 1j,), warnings=("w",)))) | json_values)
def test_any_reply_decodes_or_raises_a_value_error(message):
    try:
        reply = wire.decode_reply(message if isinstance(message, dict) else {"result": message})
    except ValueError:
        return
    assert all(value.dtype.kind in "fci" for value in reply.values)
