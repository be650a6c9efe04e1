def test_openapi_description_lists_the_routes(client):
    assert {"/api/runs", "/api/dispatchers/{dispatcher}/events"} <= set(client.get("/openapi.json").json()["paths"])
