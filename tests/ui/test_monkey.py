from contextlib import closing

from tests.helpers.monkey_tester import MonkeyTester


def test_random_session_preserves_invariants(launch_app, tmp_path):
    (tmp_path / "files").mkdir()
    with closing(MonkeyTester(launch_app, tmp_path / "files", seed=1)) as monkey:
        for _ in range(600):
            monkey.run_random_action()
    assert monkey.action_counts["predictions compared"] > 3
    assert monkey.data_loss_checker.check_count > 300
