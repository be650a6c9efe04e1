import pytest

import paretoshop

pytest.importorskip("numba_cuda", reason="needs the extra gpu")


pytestmark = pytest.mark.gpu


@pytest.mark.slow
def test_a_study_with_a_shared_gpu_gives_the_same_fronts(gpu, tmp_path):
    (design := tmp_path / "study.toml").write_text(
        'command = "learn"\nseeds = 2\nmethods = [{method = "nsgp2"}]\n'
        'cases = [{name = "a", shop = "live.toml", objectives = ["Fmax", "WTmax"]}]\n'
        "[settings]\npopulation = 6\ngenerations = 2\ntest_instances = 2\n"
    )
    (tmp_path / "live.toml").write_text("jobs = 30\nwarmup = 5\nmachines = 4\n")
    for device in ("cpu", "cuda"):
        paretoshop.study(design, tmp_path / device, device=device, workers=2, report=False)
    assert (tmp_path / "cpu/fronts.csv").read_text() == (tmp_path / "cuda/fronts.csv").read_text()
