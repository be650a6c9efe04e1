import assert from "node:assert/strict"
import test from "node:test"
import {buildRunRequest, describeStatus} from "../../../src/paretoshop/web/static/lib/run_requests.js"

test("blank fields are left out, and zero is kept", () => {
  const form = {objective1: "cost", objective2: "cost", objective3: "", now: "0", freeze: "", time: "", max_moves: "0"}
  assert.deepEqual(buildRunRequest("update", "1", form), {command: "update", shop: "1", objectives: ["cost"], now: "0", max_moves: 0})
})

test("the spread is a percentage, and a cleared check box is false", () => {
  assert.equal(buildRunRequest("risk", "1", {spread: "25"}).spread, 0.25)
  assert.equal(buildRunRequest("update", "1", {has_pins: "yes"}).keep_pins, false)
})

test("the status is the stage only while a run is active", () => {
  const runs = [{status: "running", stage: "Searching"}, {status: "done", stage: "Searching"}, {status: "failed", unconfirmed_jobs: ["x"]}]
  assert.deepEqual(runs.map(describeStatus), ["Searching", "done", "needs an answer"])
})
