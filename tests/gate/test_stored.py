"""Files that users saved with a released version must keep working."""

from pathlib import Path

from tests.gate.helpers import only, tyler, write_target

STORED = Path(__file__).parents[1] / "data" / "stored"


def test_a_version_1_replay_file():
    replay = ("--replay", STORED / "replay-v1.json")
    assert (
        tyler("check", write_target("fit = lambda x: textbook(x, ridge=1e-4)"), *replay).exit_code
        == 1
    )
    assert tyler("check", "reference", *replay).exit_code == 0


def test_a_version_1_baseline():
    def diff(ridge):
        target = write_target(f"fit = lambda x: textbook(x, ridge={ridge})")
        return tyler("diff", STORED / "baseline-v1.json", target, *only("closed-form"))

    assert "Fixes" in diff(0).stdout
    assert (diff(1e-4).exit_code, diff(1e-2).exit_code) == (0, 1)
