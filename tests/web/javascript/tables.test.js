import assert from "node:assert/strict"
import test from "node:test"
import {filterRows, sortRows} from "../../../src/paretoshop/web/static/lib/tables.js"

const sortCells = (cells, isDescending) => sortRows(cells.map((cell) => [cell]), 0, isDescending).flat()

test("blank cells are last in both directions", () => {
  assert.deepEqual(sortCells([10, null, 9], false), [9, 10, null])
  assert.deepEqual(sortCells([9, null, 10], true), [10, 9, null])
})

test("dates are sorted without their weekday, and names by their numbers", () => {
  assert.deepEqual(sortCells(["Fri 2027-03-05", "Mon 2027-03-01 06:00"]), ["Mon 2027-03-01 06:00", "Fri 2027-03-05"])
  assert.deepEqual(sortCells(["WO-10", "WO-9"]), ["WO-9", "WO-10"])
})

test("a search ignores case and blank cells", () => {
  assert.deepEqual(filterRows([["Lathe", null], ["Mill", 2]], "L "), [["Lathe", null], ["Mill", 2]])
  assert.deepEqual(filterRows([["Lathe", null]], "null"), [])
})
