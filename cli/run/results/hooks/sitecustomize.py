"""Records unittest's results for Paqad. Python loads this at start-up, from PYTHONPATH."""
import os
import sys

_HERE: str = os.path.dirname(os.path.abspath(__file__))


def _is_nested() -> bool:
    """A suite that a test starts may fail on purpose, so it is not recorded."""
    return bool(os.environ.get("PAQAD_IN_SUITE") or os.environ.get("PYTEST_CURRENT_TEST"))


def _row(test: object, status: str, message: str = "") -> dict:
    test = getattr(test, "test_case", test)
    group, _, name = test.id().rpartition(".")
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    if type(test).__module__.startswith(("unittest", "doctest")):
        file = None
        if status == "failed" and type(test).__name__ != "DocTestCase":
            # A module that cannot be imported, or a fixture that raises.
            group, name, status = "", test.id().rpartition("_FailedTest.")[2], "not_loaded"
    # A traceback ends with the exception, which is all that is not indented.
    lines = [line for line in message.splitlines() if line and not line.startswith((" ", "Traceback"))]
    return dict(file=file, group=group, name=name, case="", status=status, message="\n".join(lines))


def _save(started: list, result: object) -> None:
    import json

    rows = {test.id(): _row(test, "passed") for test in started}
    for test, _ in result.skipped + result.expectedFailures:
        rows[test.id()] = _row(test, "skipped")
    surprises = [(test, "unexpected success") for test in result.unexpectedSuccesses]
    for test, message in result.failures + result.errors + surprises:
        rows[getattr(test, "test_case", test).id()] = _row(test, "failed", message)
    with open(os.path.join(_HERE, "..", "unittest-%d.jsonl" % os.getpid()), "a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows.values())


def _watch(unittest: object) -> None:
    run, start_test = unittest.TextTestRunner.run, unittest.TestResult.startTest
    started: list = []

    def note_start(result: object, test: object) -> None:
        started.append((result, test))
        start_test(result, test)

    def run_and_save(runner: object, test: object) -> object:
        if _is_nested():
            return run(runner, test)
        os.environ["PAQAD_IN_SUITE"] = "1"
        unittest.TestResult.startTest, unittest.TextTestRunner.run = note_start, run
        try:
            result = run(runner, test)
        finally:
            unittest.TestResult.startTest, unittest.TextTestRunner.run = start_test, run_and_save
            os.environ.pop("PAQAD_IN_SUITE", None)
        try:
            _save([test for owner, test in started if owner is result], result)
        except Exception:  # The suite's own outcome must stand.
            pass
        return result

    unittest.TextTestRunner.run = run_and_save


class _UnittestFinder:
    """Waits until unittest is imported, so that other programs pay nothing."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "unittest":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name)
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_watch(module: object) -> None:
                execute(module)
                if hasattr(module, "TextTestRunner"):
                    _watch(module)

            spec.loader.exec_module = execute_and_watch
        return spec


def _point_at_the_copy(original: str, copy: str) -> None:
    """An editable install in an environment outside the project would import the original's code."""

    def moved(path: str) -> str:
        is_inside = (path + os.sep).startswith(original + os.sep) and "site-packages" not in path
        return copy + path[len(original):] if is_inside else path

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):
            module.MAPPING.update({key: moved(path) for key, path in module.MAPPING.items()})


sys.path[:] = [path for path in sys.path if path != _HERE]
sys.meta_path.insert(0, _UnittestFinder())
# pytest's report has this in its name, so that two runs in one check keep both.
os.environ["PAQAD_PROCESS"] = ".nested" if _is_nested() else "-%d" % os.getpid()
if os.environ.get("PAQAD_COPY"):
    _point_at_the_copy(os.environ["PAQAD_ORIGINAL"], os.environ["PAQAD_COPY"])

# This file hides any other of its name, which must still run.
_own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    pass
finally:
    sys.modules.setdefault("sitecustomize", _own)
