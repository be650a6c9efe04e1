import assert from "node:assert/strict"
import test from "node:test"
import * as timeline from "../../../src/paretoshop/web/static/lib/timeline.js"

const HOUR_MS = 3_600_000
const createOperation = (job, machine, start, end) => ({kind: "job", job, step: 1, machine, start, end, eligible: [0, 2]})
const [first, second, third] = [createOperation("A-10", 0, 0, 4), createOperation("A-1", 0, 5, 6), createOperation("B", 2, 4, 10)]
const chart = {now: 0, machines: [{}, {}, {}], activities: [second, {kind: "setup", machine: 0, start: 4, end: 5}, first, third]}
const rows = timeline.groupByMachine(chart)

test("rows hold only operations, by start", () => {
  assert.deepEqual(rows, [[first, second], [], [third]])
})

test("a viewport stays within the plan", () => {
  const extent = timeline.getExtent(chart)
  assert.deepEqual(timeline.clampViewport({start: 8, span: 4}, extent), {start: 6, span: 4})
  assert.deepEqual(timeline.clampViewport({start: -5, span: 40}, extent), {start: 0, span: 10})
})

test("zooming keeps the center at its position", () => {
  assert.deepEqual(timeline.zoomViewport({start: 0, span: 8}, 0.5, 2), {start: 1, span: 4})
})

test("a long plan opens zoomed in", () => {
  const longChart = {...chart, activities: [...chart.activities, createOperation("C", 1, 9996, 10_000)]}
  assert.deepEqual(timeline.getInitialViewport(longChart, 1200), {start: 0, span: 100})
})

test("only an activity outside the viewport scrolls it", () => {
  assert.deepEqual(timeline.revealActivity({start: 0, span: 8}, second), {start: 0, span: 8})
  assert.deepEqual(timeline.revealActivity({start: 0, span: 4}, second), {start: 4, span: 4})
})

test("ticks are round, and midnight has the date", () => {
  assert.deepEqual(timeline.listTicks({start: 3, span: 10}, 200, false).map(({time}) => time), [5, 10])
  const ticks = timeline.listTicks({start: Date.UTC(2027, 2, 1, 17), span: 12 * HOUR_MS}, 200, true)
  assert.deepEqual(ticks.map(({label}) => label), ["Mon 18:00", "Tue 03-02"])
})

test("a dragged time is rounded to a step that the pointer resolves", () => {
  assert.equal(timeline.snapTime(0.2987, {span: 40}, 1000, false), 0.3)
  assert.equal(timeline.snapTime(1.3 * HOUR_MS, {span: 100 * HOUR_MS}, 1000, true), 1.25 * HOUR_MS)
})

test("bars are clipped to the viewport, and narrow ones are separate", () => {
  const {bars, narrowBars} = timeline.layOutBars([first, second, third, createOperation("C", 1, 11, 12)], {start: 2, span: 6}, 12)
  assert.deepEqual(bars, [{activity: first, x: 0, width: 4}, {activity: third, x: 4, width: 8}])
  assert.deepEqual(narrowBars, [{activity: second, x: 6, width: 2}])
})

test("a search prefers the exact name", () => {
  assert.equal(timeline.findJob([first, second], " a-1 "), second)
  assert.equal(timeline.findJob([first, second], "10"), first)
  assert.equal(timeline.findJob(chart.activities, ""), undefined)
})

test("arrow keys skip empty machines and stop at the edges", () => {
  assert.equal(timeline.findNeighbor(rows, third, "ArrowUp"), second)
  assert.equal(timeline.findNeighbor(rows, first, "ArrowRight"), second)
  assert.equal(timeline.findNeighbor(rows, third, "ArrowDown"), undefined)
})

test("a swap in either direction moves the later operation to the earlier start", () => {
  const expected = {activity: second, machine: 0, start: 0}
  assert.deepEqual(timeline.getKeyboardMove(rows, first, "ArrowRight"), expected)
  assert.deepEqual(timeline.getKeyboardMove(rows, second, "ArrowLeft"), expected)
  assert.equal(timeline.getKeyboardMove([[{...first, has_begun: true}, second]], second, "ArrowLeft"), null)
})

test("a keyboard move goes to the next eligible machine", () => {
  assert.deepEqual(timeline.getKeyboardMove(rows, second, "ArrowDown"), {activity: second, machine: 2, start: 5})
  assert.equal(timeline.getKeyboardMove(rows, second, "ArrowUp"), null)
})
