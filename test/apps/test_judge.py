# SPDX-License-Identifier: GPL-2.0-or-later
"""Each check of judge.py and each figure of observe.py can fail."""

import dataclasses
import unittest

import judge
import observe


def load(*threads, foreign=()):
    found = [observe.Thread(i, rank, frozenset(cores)) for i, (rank, cores) in enumerate(threads)]
    return dataclasses.asdict(observe.load_of(found, frozenset(foreign)))


APART = load(("0", {2}), ("1", {3}))


def run(seen=APART, **changes):
    usual = {"name": "job", "status": 0, "output": "result 1\n", "may_fail": False, "cores": 2}
    return usual | {"is_uncontained": False, "surely": seen, "at_most": seen} | changes


class Verdicts(unittest.TestCase):
    def assert_fails(self, plain, snug, cause):
        verdict, line = judge.judge(plain, snug)
        self.assertEqual(verdict, "failed")
        self.assertIn(cause, line)

    def test_the_same_run_passes(self):
        self.assertEqual(judge.judge(run(), run())[0], "passed")

    def test_status_and_result(self):
        self.assert_fails(run(), run(status=1), "exit status 1")
        self.assert_fails(run(may_fail=True), run(status=1, may_fail=True), "exit status 1")
        self.assert_fails(run(status=1), run(status=1), "exit status 1")
        self.assert_fails(run(), run(output="result 2\n"), "against ['result 1']")
        self.assert_fails(run(output=""), run(output=""), "no result")
        self.assert_fails(run(load()), run(load()), "no busy thread")

    def test_crowding(self):
        self.assert_fails(run(), run(load(*[(None, {2, 3})] * 3)), "1.5 busy threads")
        self.assert_fails(run(), run(load((None, {2}), (None, {2}))), "2 busy threads")
        self.assert_fails(run(), run(load(("0", {2, 3}), ("1", {2, 3}))), "two ranks share")

    def test_another_jobs_cores(self):
        outside = load(("0", {0}), ("1", {1}), foreign={0, 1})
        piled = load(("0", {2}), ("1", {2}))
        self.assert_fails(run(outside), run(outside), "another job's cores")
        self.assertEqual(judge.judge(run(outside), run(outside, is_uncontained=True))[0], "passed")
        self.assert_fails(run(outside), run(piled), "2 busy threads")
        self.assertEqual(judge.judge(run(outside), run(piled, cores=1))[0], "passed")


if __name__ == "__main__":
    unittest.main()
