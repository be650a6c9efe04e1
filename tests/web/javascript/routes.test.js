import assert from "node:assert/strict"
import test from "node:test"
import {formatRoute, parseRoute} from "../../../src/paretoshop/web/static/lib/routes.js"

test("a query with any text survives a round trip", () => {
  const query = {job: "A/1?&#=%+ é"}
  assert.deepEqual(parseRoute(formatRoute("plants/1", {...query, step: undefined})), {segments: ["plants", "1"], query})
})

test("a link of release 0.2 opens its run", () => {
  assert.deepEqual(parseRoute("#20270105-190454-d217e32f").segments, ["runs", "20270105-190454-d217e32f"])
})

test("a token is never a segment", () => {
  assert.deepEqual(parseRoute("#token=abc"), {segments: [], query: {}, token: "abc"})
})

test("a segment cannot leave its API path", () => {
  assert.deepEqual(parseRoute("#/runs/../shops").segments, ["not-found"])
})
