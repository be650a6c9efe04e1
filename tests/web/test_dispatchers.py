from servers import run_server, upload_files

FILES = {"machines.csv": "machine,power\nA,1\nB,5\n", "orders.csv": "job,time,due\nx,4,4\ny,4,4\nz,2,9\n"}
DATED_FILES = {
    "machines.csv": "machine,power,last_service,service_every (h),service_window (h),service_duration (h)\nA,1,,5,2,1",
    "orders.csv": "job,time (h),due,release\nx,2,2021-03-01 10:00,2021-02-01\nz,3,2021-03-02 08:00,\n",
}


def create_dispatcher(client, files):
    """Return the new dispatcher's URL path."""
    request = {"shop": upload_files(client, files)["id"], "routing": "ECT", "sequencing": "EDD"}
    return f"/api/dispatchers/{client.post('/api/dispatchers', json=request).json()['id']}"


def test_acknowledged_events_survive_a_killed_server(tmp_path):
    events = [{"event": "release", "job": "x", "time": 0}, {"event": "arrive", "job": "x", "time": 1}]
    with run_server(tmp_path) as (client, _):
        path = create_dispatcher(client, FILES)
        answers = [client.post(f"{path}/events", json=event).json() for event in events]
    with run_server(tmp_path) as (client, _):
        assert client.get(path).json()["machines"]["A"]["running"] == ["x"]
        assert [client.post(f"{path}/events", json=event).json() for event in events] == answers
        assert client.post(f"{path}/events", json={"event": "finish", "job": "y", "time": 2}).status_code == 422


def test_dispatcher_without_a_start_is_restored_after_a_restart(tmp_path):
    with run_server(tmp_path) as (client, _):
        path = create_dispatcher(client, DATED_FILES)
        state = client.get(path).json()
    assert "machines" in state
    with run_server(tmp_path) as (client, _):
        assert client.get(path).json() == state
