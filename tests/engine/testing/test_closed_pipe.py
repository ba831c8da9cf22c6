import subprocess
import sys


def test_the_run_ends_quietly_and_in_order(probe, pytestconfig):
    script = """
        def Update(self): Debug.Log("more")
        def OnDestroy(self): Debug.Log("unheard"); print("so is this"); Debug.LogWarning("destroyed")
    """
    command = [sys.executable, pytestconfig.rootpath / "run_scene.py", probe(script), "--headless"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "more\n"
            run.stdout.close()
            assert (run.wait(60), run.stderr.read()) == (141, "warning: destroyed\n")
        finally:
            run.kill()
