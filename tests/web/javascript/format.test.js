import assert from "node:assert/strict"
import test from "node:test"
import {formatCell, formatChange, formatTime, formatTimestamp, serializeTime, shortenName} from "../../../src/paretoshop/web/static/lib/format.js"

test("numbers are rounded, and text is kept", () => {
  assert.deepEqual([12_345.6, 0.123456, "001", null].map(formatCell), ["12,346", "0.1235", "001", ""])
})

test("a long name keeps its end", () => {
  assert.deepEqual([7, 5, 3].map((maxLength) => shortenName("WO-7105", maxLength)), ["WO-7105", "…7105", ""])
})

test("a change has a sign, and rounding noise is no change", () => {
  assert.deepEqual([formatChange(5, 3), formatChange(3, 5), formatChange(0.1 + 0.2, 0.3), formatChange(1)], ["+2", "−2", "", ""])
})

test("a chart time does not depend on the browser's time zone", () => {
  process.env.TZ = "America/New_York"
  const time = Date.UTC(2027, 2, 14, 2, 30)  // skipped by the clock change there
  assert.equal(formatTime(time, true), "Sun 2027-03-14 02:30")
  assert.equal(serializeTime(time, true), "2027-03-14T02:30:00.000")
})

test("only an ISO date is shortened", () => {
  assert.deepEqual(["2027-03-01T06:00:59+01:00", 12.5].map(formatTimestamp), ["2027-03-01 06:00", "12.5"])
})
