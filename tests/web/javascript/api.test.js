import assert from "node:assert/strict"
import test from "node:test"
import {callApi, connection, signIn, uploadFile} from "../../../src/paretoshop/web/static/lib/api.js"

function mockResponse(context, status, body) {
  return context.mock.method(globalThis, "fetch", async () => new Response(body, {status}))
}

test("a refusal carries the server's problems", async (context) => {
  mockResponse(context, 422, '{"problems": ["one", "two"]}')
  await assert.rejects(callApi("GET", "runs"), {status: 422, problems: ["one", "two"]})
})

test("a failure without JSON is described by its status", async (context) => {
  mockResponse(context, 500, "Internal Server Error")
  await assert.rejects(callApi("GET", "runs"), /status 500/)
})

test("the connection is lost on a network or gateway error, and restored by any answer", async (context) => {
  const fetchMock = mockResponse(context, 204, null).mock
  for (const implementation of [() => Promise.reject(new TypeError()), () => new Response("", {status: 502})]) {
    fetchMock.mockImplementationOnce(implementation)
    await assert.rejects(callApi("GET", "runs"), {status: 0})
    assert.equal(connection.isReachable, false)
    assert.equal(await callApi("GET", "runs"), null)
    assert.equal(connection.isReachable, true)
  }
})

test("a wrong token is reported without repeating it", async (context) => {
  mockResponse(context, 401, '{"problems": ["send the token"]}')
  for (const token of ["secret", "sécret ✓"]) await assert.rejects(signIn(token), {problems: ["Wrong token."]})
})

test("a file name is escaped, and an empty file is named", async (context) => {
  const fetchMock = mockResponse(context, 204, null).mock
  await uploadFile("shops/1", new File(["x"], "a #1.csv"))
  assert.equal(fetchMock.calls[0].arguments[0], "api/shops/1/files/a%20%231.csv")
  assert.throws(() => uploadFile("shops/1", new File([], "a.csv")), /a\.csv is empty/)
})
