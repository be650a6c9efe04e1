import pytest
from csv_shops import read_csv_shop

import paretoshop

# Under FIFO, A takes 30 + 20 minutes. B waits for the saw until 30, and ends at 40.
LOG = "job,machine,start (min),end (min) / A,Saw,0,30 / A,Drill,60,80 / B,Saw,30,40"


def read_log(log=LOG, jobs="job,release (min) / A,0 / B,10"):
    return read_csv_shop(machines=None, settings=None, jobs=jobs, log=log)


def test_simulated_flow_times_stand_beside_the_logged_ones():
    comparison = paretoshop.simulate(read_log(), ("LWIQ", "FIFO")).log_comparison
    assert (comparison.logged.tolist(), comparison.simulated["1"].tolist()) == ([80, 30], [50, 30])
    assert "is 40 minutes, 27% below the logged 55 minutes" in comparison.summary
    assert "delays that the tables lack" in comparison.summary


def test_warmup_jobs_are_not_compared():
    comparison = paretoshop.simulate(read_log(), ("LWIQ", "FIFO"), warmup=1).log_comparison
    assert comparison.jobs == ("B",)
    assert "close to the log" in comparison.summary


def test_the_comparison_is_written_and_reported(tmp_path):
    output_directory = paretoshop.write(paretoshop.simulate(read_log(), ("LWIQ", "FIFO")), tmp_path / "out")
    lines = (output_directory / "flow_times.csv").read_text().splitlines()
    assert lines == ["job,logged,simulated with pair 1", "A,80,50", "B,30,30"]
    assert "27% below the logged" in (output_directory / "report.html").read_text()


def test_learning_from_a_log_without_due_dates_compares_the_held_out_jobs():
    # The saw works first in, first out, on batches of four jobs that are released together.
    jobs = ["job,release (min)"]
    rows = ["job,machine,start (min),end (min)"]
    for batch in range(20):
        for index, (start, end) in enumerate([(0, 9), (9, 16), (16, 19), (19, 20)]):
            jobs.append(f"J{batch}-{index},{19 * batch}")
            rows.append(f"J{batch}-{index},Saw,{20 * batch + start},{20 * batch + end}")
    result = paretoshop.learn(read_log(" / ".join(rows), " / ".join(jobs)), population=8, generations=1)
    comparison = result.log_comparison
    assert result.objectives == ("Fmax", "Fmean")
    assert len(comparison.jobs) == 20
    assert comparison.simulated["LWIQ + FIFO"].tolist() == comparison.logged.tolist()
    assert comparison.simulated[result.recommended.id].mean() == pytest.approx(result.recommended.values["Fmean"])
    assert "only the sequencing rule has an effect" in result.notes[-1]
